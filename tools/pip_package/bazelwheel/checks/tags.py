"""Tags that the binaries contradict."""

import collections
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from bazelwheel.checks.findings import Finding, finding, some
from bazelwheel.checks.importance import Importance
from bazelwheel.linking import stable_abi, survey
from bazelwheel.linking.survey import Policy, Survey
from bazelwheel.reading.wheel import Wheel
from bazelwheel.wheel import modules

_LEGACY = {"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}
_LINUX = re.compile(r"(manylinux\d+|(?:many|musl)?linux)_(?:\d+_(\d{1,4})_)?(\w+)")
_FOREIGN = (".dll", ".dylib", ".pyd")
_MUSL = re.compile(r"libc\.so|libc\.musl-.*|ld-musl-.*")


class Platform(NamedTuple):
    tag: str
    architecture: str
    glibc: int | None
    """The minor version."""

    @property
    def is_musl(self) -> bool:
        return self.tag.startswith("musl")

    @property
    def policy(self) -> Policy | None:
        return survey.manylinux(self.architecture, self.glibc)

    def supplies(self, library: str) -> bool:
        if self.is_musl:
            return bool(_MUSL.fullmatch(library)) or library == "libz.so.1"
        return not self.policy or self.policy.supplies(library)


def linux_platforms(wheel: Wheel) -> list[Platform]:
    """For each architecture and C library, the tag that promises most."""
    oldest: dict[tuple[str, bool], Platform] = {}
    for match in filter(None, map(_LINUX.fullmatch, sorted({t.platform for t in wheel.tags}))):
        minor = int(match[2]) if match[1] == "manylinux" and match[2] else _LEGACY.get(match[1])
        platform = Platform(match[0], match[3].replace("armv6l", "armv7l"), minor)
        rival = oldest.setdefault((platform.architecture, platform.is_musl), platform)
        if minor and minor < (rival.glibc or minor + 1):
            oldest[platform.architecture, platform.is_musl] = platform
    return list(oldest.values())


def check(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    if any(tag.platform == "any" for tag in wheel.tags):
        yield from _native_in_any(wheel, importance)
    elif wheel.tags:
        yield from _platforms(wheel, importance)
        yield from _false_modules(wheel, importance)
    yield from _suffixes(wheel, importance)
    yield from _stable_abi(wheel, importance)


def _native_in_any(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    others = {member.path for member in wheel.false_modules if member.is_for_another_system}
    # A DLL may be a .NET assembly, which runs anywhere, so it is no proof.
    foreign = sorted(others | {path for path in wheel.by_path if path.endswith(_FOREIGN)})
    systems = {binary.facts.architecture for binary in wheel.binaries.values()}
    systems |= {posixpath.splitext(path)[1].replace("pyd", "dll") for path in foreign}
    # A wheel that has a build for each of several systems chooses among them.
    for path in [*wheel.binaries, *foreign]:
        if path in wheel.binaries:
            matters = importance.belies_tag(path)
        else:
            matters = path in others and not importance.is_optional(path)
        cause = "is a binary, in a wheel for any platform"
        yield finding("tag-any", path, cause, matters and len(systems) == 1)


def _false_modules(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    if not all(_LINUX.fullmatch(tag.platform) for tag in wheel.tags):
        return
    for member in wheel.false_modules:
        breaks = not (importance.has_twin(member.path) or importance.is_optional(member.path))
        code = "tag-architecture" if member.is_for_another_system else "binary-damaged"
        yield finding(code, member.path, "is named as a module, and is no binary for Linux", breaks)


def _platforms(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    platforms = linux_platforms(wheel)
    present = {binary.facts.architecture for binary in wheel.binaries.values()}
    absent = {platform.architecture for platform in platforms} - present
    if not platforms and any(tag.platform.startswith("android") for tag in wheel.tags):
        return
    for path, binary in wheel.binaries.items():
        own = [each for each in platforms if each.architecture == binary.facts.architecture]
        if not own or absent:
            tags = some({tag.platform for tag in wheel.tags} - {platform.tag for platform in own})
            cause = f"is for Linux on {binary.facts.architecture}, and the wheel for {tags}"
            breaks = bool(absent or wheel.modules) and importance.belies_tag(path)
            yield finding("tag-architecture", path, cause, breaks and not importance.has_twin(path))
        for platform in own:
            if lacking := _lacking(binary, platform, wheel):
                cause = f"needs {some(lacking)}, which {platform.tag} does not promise"
                yield finding("tag-glibc", path, cause, importance.belies_tag(path))
            if binary.facts.x86_level > 1:
                cause = f"loads only on x86-64-v{binary.facts.x86_level}"
                yield finding("tag-architecture", path, cause, importance.belies_tag(path))


def _lacking(binary: Survey, platform: Platform, wheel: Wheel) -> set[str]:
    facts, policy = binary.facts, platform.policy
    if platform.is_musl:
        return {"glibc"} if "libc.so.6" in facts.needed else set()
    if not policy or not platform.glibc:
        return set()
    lacking = {"musl"} if any(map(_MUSL.fullmatch, facts.needed)) else set()
    implied = [("libc.so.6", survey.PACKED_RELOCATIONS)] if facts.has_packed_relocations else []
    for library, version in (*facts.versions, *implied):
        number = re.match(r"GLIBC_2\.(\d{1,4})", version)
        # Only some versions of glibc have a policy, and the tag may name any.
        is_promised = int(number[1]) <= platform.glibc if number else policy.allows(version)
        # Red Hat gave its glibc 2.17 for aarch64 a later version, and that policy allows it.
        is_promised |= policy.glibc_minor == platform.glibc and policy.allows(version)
        if policy.supplies(library) and not is_promised and library not in wheel.sonames:
            lacking.add(version)
    return lacking


def _suffixes(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    files = collections.defaultdict(list)
    for path, name in wheel.modules.items():
        files[name].append(path)
    pairs = {(tag.interpreter, tag.abi) for tag in wheel.tags}
    platforms = linux_platforms(wheel)
    for paths in files.values():
        unserved = [
            f"{python}-{abi}"
            for python, abi in pairs
            if not any(modules.suits_python(path, python, abi) for path in paths)
        ]
        unserved += [
            platform.tag
            for platform in platforms
            if not any(
                modules.suits_platform(path, platform.tag, platform.architecture) for path in paths
            )
        ]
        if unserved:
            cause = f"has a suffix that not every Python of {some(unserved)} imports"
            yield finding("tag-abi", paths[0], cause, importance.breaks_import(paths[0]))


def _stable_abi(wheel: Wheel, importance: Importance) -> Iterator[Finding]:
    pythons = [tag.interpreter for tag in wheel.tags if tag.abi == "abi3"]
    minors = [int(each[3:]) for each in pythons if re.fullmatch(r"cp3\d{1,3}", each)]
    if not minors or not wheel.binaries:
        return
    own = {name for binary in wheel.binaries.values() for name in binary.python_exports}
    for path, binary in wheel.binaries.items():
        if outside := stable_abi.outside(path, binary.python_imports - own, min(minors)):
            cause = (
                f"uses {some(outside.values())}, outside the stable ABI of Python 3.{min(minors)}"
            )
            # A library from another wheel may define names that look like CPython's.
            is_certain = not _needs_other_wheels(wheel, binary)
            yield finding("tag-abi3", path, cause, is_certain and importance.breaks_import(path))


def _needs_other_wheels(wheel: Wheel, binary: Survey) -> bool:
    system = Platform("linux", binary.facts.architecture, None)
    others = set(binary.facts.needed) - wheel.sonames
    return not all(system.supplies(name) or _MUSL.fullmatch(name) for name in others)
