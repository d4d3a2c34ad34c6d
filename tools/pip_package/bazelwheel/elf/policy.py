"""The manylinux policies. This is the only module that knows auditwheel, their authority."""

import dataclasses
import functools
from collections.abc import Mapping

from auditwheel.architecture import Architecture
from auditwheel.libc import Libc
from auditwheel.policy import WheelPolicies

# A linker records this version to say that a binary has packed relocations (DT_RELR).
PACKED_RELOCATIONS = "GLIBC_ABI_DT_RELR"


@dataclasses.dataclass(frozen=True)
class Policy:
    glibc: str
    """As in the tag: "2_17"."""
    tags: tuple[str, ...]
    libraries: frozenset[str]
    versions: Mapping[str, frozenset[str]]
    forbidden_symbols: Mapping[str, frozenset[str]]

    @property
    def glibc_minor(self) -> int:
        return int(self.glibc.partition("_")[2])

    def supplies(self, library: str) -> bool:
        return library in self.libraries or is_loader(library)

    def allows(self, version: str) -> bool:
        family, _, number = version.partition("_")
        return family not in self.versions or number in self.versions[family]


def is_loader(library: str) -> bool:
    return library.startswith(("ld-linux", "ld64.so."))


@functools.cache
def policies(architecture: str) -> tuple[Policy, ...]:
    """Oldest glibc first."""
    found = WheelPolicies(libc=Libc.GLIBC, arch=Architecture(architecture))
    return tuple(
        Policy(
            glibc="_".join(policy.name.split("_")[1:3]),
            tags=(policy.name, *policy.aliases),
            libraries=policy.whitelist,
            versions=policy.symbol_versions,
            forbidden_symbols=policy.blacklist,
        )
        for policy in sorted(found, reverse=True)
        if policy != found.linux
    )
