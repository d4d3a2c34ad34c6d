"""Joins a published wheel's requirements with those that the project has for other machines.

A setup.py that tests the platform leaves in each wheel only what holds where that was built.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

_SYSTEMS = {
    "linux": {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"},
    "macosx": {"os_name": "posix", "platform_system": "Darwin", "sys_platform": "darwin"},
    "^win": {"os_name": "nt", "platform_system": "Windows", "sys_platform": "win32"},
}
_PROCESSORS = ("aarch64", "arm64", "i686", "ppc64le", "s390x", "x86_64")
_MINORS = range(6, 16)


def joined(own: Sequence[str], published: Sequence[str], wheel: Path) -> list[str]:
    """The wheel's requirements, with the markers and the additions that it cannot show."""
    found, theirs = list(published), _parsed(published)
    listed = {(canonicalize_name(each.name), each.marker) for each in theirs.values()}
    for text, requirement in _parsed(own).items():
        marker = requirement.marker
        if not marker or (canonicalize_name(requirement.name), marker) in listed:
            continue
        bare = Requirement(text)
        bare.marker = None
        unmarked = [each for each in theirs if theirs[each] == bare]
        if unmarked or not all(map(marker.evaluate, _machines(wheel))):
            found = [each for each in found if each not in unmarked] + [text]
    return found


def dropped(own: Sequence[str], kept: Sequence[str]) -> list[str]:
    remaining = set(_parsed(kept).values())
    return [text for text, requirement in _parsed(own).items() if requirement not in remaining]


def _parsed(texts: Sequence[str]) -> dict[str, Requirement]:
    found = {}
    for text in texts:
        try:
            found[text] = Requirement(text)
        except InvalidRequirement:
            continue  # The check of the finished field reports it.
    return found


def _machines(wheel: Path) -> Iterator[dict[str, str]]:
    """Those on which the wheel may have been built, as far as the tags in its name tell."""
    abi, platform = f"-{wheel.stem}".split("-")[-2:]
    systems = [_SYSTEMS[word] for word in _SYSTEMS if re.search(word, platform)]
    processors = [each for each in _PROCESSORS if each in platform]
    for system, processor, minor in itertools.product(
        systems or _SYSTEMS.values(),
        processors or _PROCESSORS,
        re.findall(r"^cp3(\d+)", abi) or _MINORS,
    ):
        yield system | {
            "platform_machine": processor,
            "python_full_version": f"3.{minor}.0",
            "python_version": f"3.{minor}",
        }
