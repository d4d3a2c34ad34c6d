"""auditwheel's policies for manylinux and musllinux. No other module imports auditwheel."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence

# A linker records this version to say that a binary has packed relocations (DT_RELR).
PACKED_RELOCATIONS = "GLIBC_ABI_DT_RELR"
# musl's symbols have no versions, so a binary does not show which musl it needs. Every distribution
# that is still supported has 1.2.
MUSL_TAG = "musllinux_1_2"


@dataclasses.dataclass(frozen=True)
class Policy:
    """What every distribution with a given C library is known to have."""

    glibc_minor: int
    """The N of glibc 2.N, or of musl 1.N."""
    tags: tuple[str, ...]
    """The platform tag, followed by its older spellings such as manylinux2014_x86_64."""
    libraries: frozenset[str]
    versions: Mapping[str, frozenset[str]]
    """The allowed symbol versions by their family, such as "GLIBC": {"2.17", ...}."""
    forbidden_symbols: Mapping[str, frozenset[str]]
    """For each library, the symbols that some of those distributions lack."""

    def supplies(self, library: str) -> bool:
        """Returns whether every such distribution has the library."""
        return library in self.libraries or is_loader(library)

    def allows(self, version: str) -> bool:
        """Returns whether a binary may need that symbol version, such as "GLIBC_2.17"."""
        family, _, number = version.partition("_")
        return family not in self.versions or number in self.versions[family]


def is_loader(library: str) -> bool:
    """Whether that name is glibc's dynamic loader, which no policy needs to list."""
    return library.startswith(("ld-linux", "ld64.so."))


def policies(architecture: str) -> tuple[Policy, ...]:
    """Returns the policies with the oldest glibc first. An unknown architecture has none."""
    return _policies(architecture, None)


def musl_policy(architecture: str) -> Policy | None:
    """Returns the policy of MUSL_TAG. Those of older tags allow the same."""
    return next(iter(_policies(architecture, MUSL_TAG)), None)


@functools.cache
def _policies(architecture: str, musl_tag: str | None) -> tuple[Policy, ...]:
    # auditwheel is slow to import, and the steps that only compress files do not need it.
    # These modules also work on Windows and macOS, as long as nothing asks them about the host.
    from auditwheel.architecture import Architecture
    from auditwheel.libc import Libc
    from auditwheel.policy import WheelPolicies

    try:
        libc = Libc.MUSL if musl_tag else Libc.GLIBC
        found = WheelPolicies(libc=libc, arch=Architecture(architecture), musl_policy=musl_tag)
    except (AssertionError, KeyError, ValueError):
        return ()
    return tuple(
        Policy(
            glibc_minor=int(policy.name.split("_")[2]),
            tags=(policy.name, *policy.aliases),
            libraries=policy.whitelist,
            versions=policy.symbol_versions,
            forbidden_symbols=policy.blacklist,
        )
        for policy in sorted(found, reverse=True)
        if policy != found.linux
    )


def restricted_symbols(architecture: str, libraries: Iterable[str]) -> set[str]:
    """Returns the symbols of these libraries that at least one policy forbids."""
    by_library = _restricted_by_library(architecture)
    return {symbol for library in set(libraries) for symbol in by_library.get(library, ())}


@functools.cache
def _restricted_by_library(architecture: str) -> Mapping[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for policy in policies(architecture):
        for library, symbols in policy.forbidden_symbols.items():
            found[library] = symbols.union(found.get(library, ()))
    return found


def loader_folders(is_musl: bool, chosen: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """Returns the folders that variables name, and this machine's usual ones or else `chosen`."""
    # This module is slow to import, and only `repair` searches the machine.
    from auditwheel import lddtree
    from auditwheel.libc import Libc

    replaced = None if chosen is None else lddtree.ld_paths_from_arg(":".join(chosen))
    folders = replaced or lddtree.load_ld_paths(Libc.MUSL if is_musl else Libc.GLIBC)
    return folders["env"], folders["conf"]
