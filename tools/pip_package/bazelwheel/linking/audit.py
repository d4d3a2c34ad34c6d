"""Finds the oldest manylinux that the binaries run on, and what would stop them loading."""

from collections.abc import Iterator, Sequence

from bazelwheel.elf import policy, symbols
from bazelwheel.elf.policy import Policy
from bazelwheel.elf.reader import open_elf
from bazelwheel.errors import BazelwheelError, ManyErrors
from bazelwheel.linking.binary import Binary

_SYMBOLS_SHOWN = 5


def allowed_policies(binaries: Sequence[Binary], ceiling: str | None) -> Sequence[Policy]:
    """The policies up to the `manylinux` setting, for the first binary's architecture."""
    architecture = binaries[0].facts.architecture
    policies = policy.policies(architecture)
    if ceiling is None:
        return policies
    allowed = [each for each in policies if _minor(each.glibc) <= _minor(ceiling)]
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


def _minor(glibc: str) -> int:
    return int(glibc.partition("_")[2])


def _breaches(binary: Binary, candidate: Policy) -> Iterator[str]:
    """The libraries, symbol versions and symbols that `binary` needs and `candidate` lacks."""
    yield from (name for name in binary.from_system if not candidate.supplies(name))
    for library, version in binary.facts.versions:
        is_elsewhere = library in binary.excluded or policy.is_loader(library)
        if not is_elsewhere and not candidate.allows(version):
            yield version
    forbidden = [
        symbol
        for name in binary.from_system
        for symbol in candidate.forbidden_symbols.get(name, ())
    ]
    if forbidden:
        with open_elf(binary.source) as elf:
            found = symbols.imported_among(elf, forbidden)
        yield from sorted(found)


def _explain(binary: Binary, newest: Policy, breach: str) -> BazelwheelError:
    with open_elf(binary.source) as elf:
        names = symbols.needing_version(elf, breach)
    shown = ", ".join(names[:_SYMBOLS_SHOWN]) + (", ..." if len(names) > _SYMBOLS_SHOWN else "")
    return BazelwheelError(
        binary,
        f"needs {breach}{f' (for {shown})' if shown else ''}, which manylinux_{newest.glibc} lacks",
        f"{_remedy(breach)}, or raise `manylinux` in [tool.bazelwheel].",
    )


def _remedy(breach: str) -> str:
    if breach.startswith("GLIBC_"):
        return "Build it for an older glibc (--@bazelwheel//tools/pip_package/config:glibc=2.17)"
    if breach.startswith(("CXXABI_", "GCC_", "GLIBCXX_")):
        return "Link the compiler's libraries statically, as bazelwheel's toolchain does libstdc++"
    return "Ship the library that has it with `graft`"
