"""What a Linux platform tag promises, and whether a binary asks for more.

`build` tries each manylinux tag with this code to find the oldest that fits, and `check` tries the
tags that a wheel already has. So the two cannot disagree.
"""

import dataclasses
import functools
import re
from collections.abc import Collection, Iterable, Iterator

from bazelwheel.errors import BazelwheelError
from bazelwheel.markup import some
from bazelwheel.native.linux import manylinux
from bazelwheel.native.linux.describe import ElfBinary, as_elf
from bazelwheel.native.linux.host_symbols import MUSL_LIBRARY
from bazelwheel.native.linux.manylinux import Policy
from bazelwheel.native.model import Binary, Defect
from bazelwheel.wheel import module_names

TAG = re.compile(r"(manylinux\d+|(?:many|musl)?linux)_(?:\d+_(\d{1,4})_)?(\w+)")

PART_OF_MUSL = re.compile(r"lib(c|dl|m|pthread|rt|util|xnet)\.")
"""musl's loader answers a request for such a name with itself, and opens no file."""

_GLIBC_OF_LEGACY_TAG = {"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}
_PROCESSOR_IN_SUFFIX = {
    "armv7l": "arm",
    "i686": "i386",
    "ppc64": "powerpc64",
    "ppc64le": "powerpc64le",
}


@dataclasses.dataclass(frozen=True)
class LinuxSystem:
    """Implements `System` for one manylinux, musllinux or plain linux tag."""

    tag: str
    architecture: str
    glibc_minor: int | None
    """The N of glibc 2.N, or None if the tag promises no glibc."""

    @property
    def is_musl(self) -> bool:
        return self.tag.startswith("musl")

    @property
    def tags(self) -> tuple[str, ...]:
        spellings = self.policy.tags if self.policy else ()
        return spellings if self.tag in spellings else (self.tag,)

    @property
    def family(self) -> str:
        return "musllinux" if self.is_musl else "manylinux"

    @property
    def minimum(self) -> tuple[str, tuple[int, ...]] | None:
        return ("glibc", (2, self.glibc_minor)) if self.glibc_minor else None

    @functools.cached_property
    def policy(self) -> Policy | None:
        """The oldest policy that covers its glibc, or else the newest that there is."""
        if self.is_musl:
            return manylinux.musl_policy(self.architecture)
        known = manylinux.policies(self.architecture)
        covering = (
            each
            for each in known
            if self.glibc_minor is not None and each.glibc_minor >= self.glibc_minor
        )
        return next(covering, known[-1] if known else None)

    def supplies(self, library: str) -> bool:
        if self.is_musl:
            is_listed = bool(self.policy and library in self.policy.libraries)
            return is_listed or bool(MUSL_LIBRARY.fullmatch(library))
        return not self.policy or self.policy.supplies(library)

    def accepts(self, binary: Binary) -> bool:
        return isinstance(binary, ElfBinary) and binary.architecture == self.architecture

    def imports(self, module_path: str) -> bool:
        if not module_path.endswith(".so"):
            return False
        if not (found := module_names.platform_in_suffix(module_path)):
            return True
        processor = _PROCESSOR_IN_SUFFIX.get(self.architecture, self.architecture)
        # Before 3.11, Python on musl says "gnu" too.
        library = "gnu" if self.tag.startswith("many") else ""
        return found.startswith(f"{processor}-linux-{library}")

    def broken_promises(self, binary: Binary, shipped: Collection[str]) -> Iterator[Defect]:
        elf = as_elf(binary)
        if lacking := set(self.lacks(elf, shipped)):
            yield Defect("tag-glibc", f"needs {some(lacking)}, which {self.tag} does not promise")
        if self.is_musl and elf.static_tls:
            cause = "has initial-exec thread-local data, which musl refuses in a loaded library"
            yield Defect("static-tls", cause)
        hidden = {name for name in elf.needed if name in shipped and PART_OF_MUSL.match(name)}
        if self.is_musl and hidden:
            yield Defect(
                "not-loadable", f"needs {some(hidden)}, which musl takes for a part of itself"
            )
        if elf.x86_level > 1:
            yield Defect("tag-architecture", f"loads only on x86-64-v{elf.x86_level}")

    def lacks(self, binary: ElfBinary, shipped: Collection[str]) -> Iterator[str]:
        """Yields the C library, versions and symbols that the binary needs and this system lacks.

        A library in `shipped` brings its own versions, even if they are named like the system's.
        """
        if self.is_musl:
            if "libc.so.6" in binary.needed:
                yield "glibc"
            yield from self._forbidden_symbols(binary, shipped)
            return
        if not self.policy or not self.glibc_minor:
            return
        if needs_musl(binary):
            yield "musl"
        for library, version in binary.versions:
            if library not in shipped and self.supplies(library) and not self._has_version(version):
                yield version
        if binary.has_packed_relocations and not self._has_version(manylinux.PACKED_RELOCATIONS):
            yield manylinux.PACKED_RELOCATIONS
        yield from self._forbidden_symbols(binary, shipped)

    def _forbidden_symbols(self, binary: ElfBinary, shipped: Collection[str]) -> Iterator[str]:
        for library, forbidden in self.policy.forbidden_symbols.items() if self.policy else ():
            if library in binary.needed and library not in shipped:
                yield from sorted(forbidden & binary.restricted_imports)

    def _has_version(self, version: str) -> bool:
        assert self.policy
        assert self.glibc_minor
        number = re.match(r"GLIBC_2\.(\d{1,4})", version)
        # Only some versions of glibc have a policy, and a tag may name any.
        if number and self.policy.glibc_minor != self.glibc_minor:
            return int(number[1]) <= self.glibc_minor
        # A policy may allow a later number, as for Red Hat's glibc 2.17 on aarch64.
        return self.policy.allows(version) or bool(number and int(number[1]) <= self.glibc_minor)


def needs_musl(binary: Binary) -> bool:
    """Returns whether the binary links to musl's C library."""
    return any(map(MUSL_LIBRARY.fullmatch, binary.needed))


def with_musl(architecture: str) -> LinuxSystem:
    """Returns the system that a wheel for musl is tagged for."""
    return LinuxSystem(f"{manylinux.MUSL_TAG}_{architecture}", architecture, None)


def from_tags(tags: Iterable[str]) -> list[LinuxSystem]:
    """Returns the oldest system among these tags for each architecture and C library."""
    oldest: dict[tuple[str, bool], LinuxSystem] = {}
    for match in filter(None, map(TAG.fullmatch, tags)):
        kind, number, architecture = match.groups()
        minor = int(number) if kind == "manylinux" and number else _GLIBC_OF_LEGACY_TAG.get(kind)
        system = LinuxSystem(match[0], architecture.replace("armv6l", "armv7l"), minor)
        previous = oldest.setdefault((system.architecture, system.is_musl), system)
        if minor and (not previous.glibc_minor or minor < previous.glibc_minor):
            oldest[system.architecture, system.is_musl] = system
    return list(oldest.values())


def up_to(architecture: str, limit: str | None) -> list[LinuxSystem]:
    """Returns the systems that a wheel may be tagged for, oldest first.

    `limit` is the setting `manylinux`, such as "2_28".
    """
    known = [
        LinuxSystem(policy.tags[0], architecture, policy.glibc_minor)
        for policy in manylinux.policies(architecture)
    ]
    if limit is None:
        return known
    allowed = [each for each in known if (each.glibc_minor or 0) <= int(limit.partition("_")[2])]
    if not allowed:
        cause = f"is older than any manylinux for {architecture}"
        remedy = f'Use "2_{known[0].glibc_minor}" or newer.'
        raise BazelwheelError(f'manylinux = "{limit}"', cause, remedy)
    return allowed
