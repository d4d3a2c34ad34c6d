"""Unzips wheels side by side, with those that they depend on, as a requirements file pins them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import PathDistribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import pypi
from bazelwheel.provision.cache import Progress
from bazelwheel.target import Target

_SYSTEMS = {
    "linux": {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"},
    "macos": {"os_name": "posix", "platform_system": "Darwin", "sys_platform": "darwin"},
    "windows": {"os_name": "nt", "platform_system": "Windows", "sys_platform": "win32"},
}
_MACHINES = {"macosx_arm64": "arm64", "win_amd64": "AMD64"}
_MAKE_LOCK = "Write the file with `uv pip compile --universal --generate-hashes`."


def unpack(
    wanted: Sequence[str], lock: Path, folder: Path, target: Target, progress: Progress
) -> None:
    """Unzips the wheels of the `wanted` requirements into `folder`, and all that they need."""
    environment = _marker_environment(target)
    pins = dict(_pins(lock, environment))
    pending, seen = [_parse(text, text) for text in wanted], set()
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        version, hashes = pins.get(name, ("", []))
        if not (hashes and requirement.specifier.contains(version, prereleases=True)):
            cause = f"does not pin {name}{requirement.specifier} with a hash for {target.name}"
            raise BazelwheelError(lock, cause, _MAKE_LOCK)
        if (name, "") not in seen:
            pypi.unpack(f"{name}=={version}", hashes, folder, target, progress)
        for extra in sorted(each for each in {"", *requirement.extras} if (name, each) not in seen):
            seen.add((name, extra))
            pending += _dependencies(folder, name, {**environment, "extra": extra})


def _marker_environment(target: Target) -> dict[str, str]:
    version = target.python.removesuffix("t")
    return _SYSTEMS[target.system] | {
        "platform_machine": _MACHINES.get(target.name, target.architecture),
        "python_full_version": f"{version}.0",
        "python_version": version,
    }


def _pins(
    lock: Path, environment: Mapping[str, str]
) -> Iterator[tuple[str, tuple[str, list[str]]]]:
    """Yields the name, the version and the hashes of each line that applies to the target."""
    text = re.sub(r"(^|\s)#.*", "", lock.read_text("utf-8-sig", "replace")).replace("\\\n", " ")
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("-"):
            continue
        requirement = _parse(line.partition("--hash")[0], lock)
        versions = [each.version for each in requirement.specifier if each.operator == "=="]
        if versions and _applies(requirement, environment):
            hashes = re.findall(r"--hash[= ]sha256:(\w+)", line)
            yield canonicalize_name(requirement.name), (versions[0], hashes)


def _dependencies(folder: Path, name: str, environment: Mapping[str, str]) -> list[Requirement]:
    found = map(PathDistribution, folder.glob("*.dist-info"))
    texts = next(each for each in found if canonicalize_name(each.name) == name).requires
    requirements = (_parse(text, name) for text in texts or ())
    return [each for each in requirements if _applies(each, environment)]


def _applies(requirement: Requirement, environment: Mapping[str, str]) -> bool:
    return not requirement.marker or requirement.marker.evaluate(dict(environment))


def _parse(text: str, subject: object) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        cause = f"{text.strip()!r} is not a requirement"
        raise BazelwheelError(subject, cause, "Write it as pip would accept it.") from error
