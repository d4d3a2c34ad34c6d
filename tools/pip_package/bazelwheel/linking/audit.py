"""Finds the oldest manylinux that the binaries run on, and what would stop them loading."""

from collections.abc import Iterator, Sequence

from bazelwheel.elf import policy, symbols
from bazelwheel.elf.policy import Policy
from bazelwheel.elf.reader import open_elf
from bazelwheel.errors import BazelwheelError, ManyErrors
from bazelwheel.linking import host_symbols
from bazelwheel.linking.binary import Binary
from bazelwheel.linking.faults import Fault, listed


def allowed_policies(binaries: Sequence[Binary], ceiling: str | None) -> Sequence[Policy]:
    """The policies up to the `manylinux` setting, for the first binary's architecture."""
    architecture = binaries[0].facts.architecture
    policies = policy.policies(architecture)
    if ceiling is None:
        return policies
    allowed = [each for each in policies if each.glibc_minor <= int(ceiling.partition("_")[2])]
    if not allowed:
        cause = f"is older than any manylinux for {architecture}"
        raise BazelwheelError(
            f'manylinux = "{ceiling}"', cause, f'Use "{policies[0].glibc}" or newer.'
        )
    return allowed


def loading_faults(binaries: Sequence[Binary]) -> Iterator[BazelwheelError]:
    for binary in binaries:
        facts, first = binary.facts, binaries[0]
        if facts.architecture != first.facts.architecture:
            cause = f"is for {facts.architecture}, and {first} for {first.facts.architecture}"
            yield BazelwheelError(binary, cause, "Build one wheel for each architecture.")
        if facts.executable_stack:
            yield BazelwheelError(
                binary,
                "asks for an executable stack, and glibc 2.41 and newer will not load it",
                "Link it with -Wl,-z,noexecstack, or run `patchelf --clear-execstack` on it.",
            )
        if facts.x86_level > 1:
            yield BazelwheelError(
                binary,
                f"loads only on x86-64-v{facts.x86_level}, and manylinux promises any x86-64",
                "Build it for the baseline, and choose faster code at run time.",
            )


def oldest_policy(binaries: Sequence[Binary], policies: Sequence[Policy]) -> Policy:
    for candidate in policies:
        if not any(any(_breaches(binary, candidate)) for binary in binaries):
            return candidate
    newest = policies[-1]
    raise ManyErrors(
        [
            _explain(binary, newest, breach)
            for binary in binaries
            for breach in _breaches(binary, newest)
        ]
    )


def hidden_needs(
    binaries: Sequence[Binary], policies: Sequence[Policy], chosen: Policy
) -> Iterator[Fault]:
    """Says which unversioned symbols raise the tag, since other tools will not see why it rose."""
    if not any(_unversioned_after(binary, policies[0]) for binary in binaries):
        return
    apparent = next(
        candidate
        for candidate in policies
        if not any(any(_declared_breaches(binary, candidate)) for binary in binaries)
    )
    for binary in binaries:
        if names := _unversioned_after(binary, apparent):
            yield Fault(
                binary,
                f"needs {listed([_since(binary, name) for name in names])},"
                f" so the wheel is manylinux_{chosen.glibc} and not manylinux_{apparent.glibc}",
                f"{_unversioned_remedy(names[0])}, to keep the older tag.",
            )


def _breaches(binary: Binary, candidate: Policy) -> Iterator[str]:
    """The libraries, symbol versions and symbols that `binary` needs and `candidate` lacks."""
    yield from _unversioned_after(binary, candidate)
    yield from _declared_breaches(binary, candidate)


def _declared_breaches(binary: Binary, candidate: Policy) -> Iterator[str]:
    yield from (name for name in binary.from_system if not candidate.supplies(name))
    yield from (version for version in _system_versions(binary) if not candidate.allows(version))
    forbidden = [
        symbol
        for name in binary.from_system
        for symbol in candidate.forbidden_symbols.get(name, ())
    ]
    if forbidden:
        with open_elf(binary.source) as elf:
            found = symbols.imported_among(elf, forbidden)
        yield from sorted(found)


def _system_versions(binary: Binary) -> Iterator[str]:
    """A shipped library brings its own versions, even if they are named like the system's."""
    for library, version in binary.facts.versions:
        if library not in binary.providers and library not in binary.excluded:
            yield version
    if binary.facts.has_packed_relocations:
        yield policy.PACKED_RELOCATIONS


def _unversioned_after(binary: Binary, candidate: Policy) -> list[str]:
    symbols = binary.unversioned_glibc.items()
    return sorted(name for name, minor in symbols if minor > candidate.glibc_minor)


def _explain(binary: Binary, newest: Policy, breach: str) -> BazelwheelError:
    if breach in binary.unversioned_glibc:
        return BazelwheelError(
            binary,
            f"needs {_since(binary, breach)}, which manylinux_{newest.glibc} lacks",
            f"{_unversioned_remedy(breach)}, or raise `manylinux` in [tool.bazelwheel].",
        )
    with open_elf(binary.source) as elf:
        names = symbols.needing_version(elf, breach)
    shown = listed(names)
    return BazelwheelError(
        binary,
        f"needs {breach}{f' (for {shown})' if shown else ''}, which manylinux_{newest.glibc} lacks",
        f"{_remedy(breach)}, or raise `manylinux` in [tool.bazelwheel].",
    )


def _since(binary: Binary, symbol: str) -> str:
    return f"{symbol} (from glibc 2.{binary.unversioned_glibc[symbol]})"


def _unversioned_remedy(symbol: str) -> str:
    libraries = set(host_symbols.likely_libraries(symbol)) - host_symbols.INTERPRETER_LIBRARIES
    if libraries:
        return f"Link it to {min(libraries)}, where older systems have {symbol}"
    return f"Do without {symbol}, or declare it weak and test for it at run time"


def _remedy(breach: str) -> str:
    if breach == policy.PACKED_RELOCATIONS:
        return "Link it without packed relocations (-z pack-relative-relocs)"
    if breach.startswith("GLIBC_"):
        return "Build it for an older glibc (--@bazelwheel//tools/pip_package/config:glibc=2.17)"
    if breach.startswith(("CXXABI_", "GCC_", "GLIBCXX_")):
        return "Link the compiler's libraries statically, as bazelwheel's toolchain does libstdc++"
    return "Ship the library that has it with `graft`"
