"""Reads a published wheel's requirements, and merges them with the project's own.

If setup.py tests the platform or the Python version, a wheel lists only the requirements of the
machine that built it. Those of other machines must therefore come from the project.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bazelwheel.migrate import project_fields

_EXTRA_MARKER = re.compile(r'(?:(.*) and )?extra == "([^"]+)"|extra == "([^"]+)" and (.*)')
# Each key is a pattern for the platform tag, and each value has that system's marker variables.
_SYSTEMS = {
    "linux": {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"},
    "macosx": {"os_name": "posix", "platform_system": "Darwin", "sys_platform": "darwin"},
    "^win": {"os_name": "nt", "platform_system": "Windows", "sys_platform": "win32"},
}
_PROCESSORS = ("aarch64", "arm64", "i686", "ppc64le", "s390x", "x86_64")
_PYTHON_MINORS = range(6, 16)


def by_extra(metadata: dict[str, Any]) -> dict[str, list[str]]:
    """Returns a wheel's requirements grouped by extra, with the unconditional ones under ""."""
    extras = metadata.get("provides_extra", ())
    found: dict[str, list[str]] = {"": [], **{canonicalize_name(extra): [] for extra in extras}}
    for text in metadata.get("requires_dist", ()):
        extra, requirement = _split_extra(text)
        found.setdefault(canonicalize_name(extra), []).append(requirement)
    return found


def _split_extra(text: str) -> tuple[str, str]:
    """Returns a requirement's extra, or "", and the requirement without its `extra ==` marker."""
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return "", text  # pyproject.drop_invalid() reports it later.
    match = _EXTRA_MARKER.fullmatch(str(requirement.marker))
    rest = (match[1] or match[4] or "") if match else ""
    # With an `or` outside parentheses, the extra applies to only a part of the marker.
    if not match or " or " in re.sub(r"\(.*\)", "", rest):
        return "", str(requirement)
    requirement.marker = None
    return match[2] or match[3], project_fields.with_marker(str(requirement), rest)


def merge(own: Sequence[str], published: Sequence[str], wheel: Path) -> list[str]:
    """Returns the wheel's requirements, plus the project's own that the wheel cannot show.

    A requirement of the project's that has a marker is kept if the wheel lists it without the
    marker, or if the marker may have been false on the machine that built the wheel.
    """
    found, from_wheel = list(published), _parse_valid(published)
    listed = {(canonicalize_name(each.name), each.marker) for each in from_wheel.values()}
    for text, requirement in _parse_valid(own).items():
        marker = requirement.marker
        if not marker or (canonicalize_name(requirement.name), marker) in listed:
            continue
        bare = Requirement(text)
        bare.marker = None
        unmarked = [each for each in from_wheel if from_wheel[each] == bare]
        if unmarked or not all(map(marker.evaluate, _possible_build_machines(wheel))):
            found = [each for each in found if each not in unmarked] + [text]
    return found


def dropped(own: Sequence[str], kept: Sequence[str]) -> list[str]:
    """Returns the requirements in `own` that are not in `kept`."""
    remaining = set(_parse_valid(kept).values())
    return [text for text, requirement in _parse_valid(own).items() if requirement not in remaining]


def _parse_valid(texts: Sequence[str]) -> dict[str, Requirement]:
    found = {}
    for text in texts:
        try:
            found[text] = Requirement(text)
        except InvalidRequirement:
            continue  # pyproject.drop_invalid() reports it later.
    return found


def _possible_build_machines(wheel: Path) -> Iterator[dict[str, str]]:
    """Yields the marker variables of each machine that fits the tags in the wheel's name."""
    abi, platform = f"-{wheel.stem}".split("-")[-2:]
    systems = [_SYSTEMS[word] for word in _SYSTEMS if re.search(word, platform)]
    processors = [each for each in _PROCESSORS if each in platform]
    for system, processor, minor in itertools.product(
        systems or _SYSTEMS.values(),
        processors or _PROCESSORS,
        re.findall(r"^cp3(\d+)", abi) or _PYTHON_MINORS,
    ):
        yield system | {
            "platform_machine": processor,
            "python_full_version": f"3.{minor}.0",
            "python_version": f"3.{minor}",
        }
