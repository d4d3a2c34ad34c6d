"""The audit of a build: it finds the oldest tag for Linux, or explains why no tag fits."""

from collections.abc import Iterator, Mapping, Sequence

from bazelwheel.errors import BazelwheelError, ManyErrors, raise_all
from bazelwheel.native.linux import (
    elf_symbols,
    host_symbols,
    load_faults,
    manylinux,
    sonames,
    systems,
    undefined,
)
from bazelwheel.native.linux.describe import as_elf
from bazelwheel.native.linux.elf import open_elf
from bazelwheel.native.linux.load_graph import Graph
from bazelwheel.native.linux.symbol_tables import SymbolTables
from bazelwheel.native.linux.systems import LinuxSystem
from bazelwheel.native.model import Fault, LinkSettings, NativeFile, listed
from bazelwheel.native.platform import Audit, System
from bazelwheel.wheel.tags import Tags


def fatal_faults(shipped: Sequence[NativeFile], system: System) -> Iterator[Fault]:
    """Finds the binaries that no wheel for that kind of Linux may hold."""
    is_for_musl = system.family == "musllinux"
    for file in shipped:
        binary = as_elf(file.binary)
        if "libc.so.6" in binary.needed if is_for_musl else systems.needs_musl(binary):
            cause = f"is built for {'glibc' if is_for_musl else 'musl'}, in a {system.family} wheel"
            yield Fault(file, cause, "Build all binaries for one C library.")
        if binary.has_executable_stack:
            yield Fault(
                file,
                "asks for an executable stack, and glibc 2.41 and newer will not load it",
                "Link it with -Wl,-z,noexecstack, or run `patchelf --clear-execstack` on it.",
            )
        if binary.x86_level > 1:
            yield Fault(
                file,
                f"loads only on x86-64-v{binary.x86_level}, and manylinux promises any x86-64",
                "Build it for the baseline, and choose faster code at run time.",
                is_about_processor=True,
            )


def audit(
    files: Sequence[NativeFile],
    base: Sequence[NativeFile],
    tags: Tags,
    settings: LinkSettings,
    newest: System,
) -> Audit:
    """Checks that the wheel will load, and then chooses the oldest tag that it will load on."""
    is_for_musl = newest.family == "musllinux"
    if is_for_musl:
        candidates = [systems.with_musl(newest.architecture)]
    else:
        candidates = systems.up_to(newest.architecture, settings.newest_system)
    graph = Graph(files, base, candidates[-1])
    symbols = SymbolTables(graph.shipped)
    faults = [
        *sonames.name_clashes(graph, candidates[-1]),
        *load_faults.loader_faults(graph),
        *undefined.stable_abi_faults(graph, symbols, tags, settings),
    ]
    missing = undefined.find(graph, symbols, tags, settings)
    faults += missing.faults
    faults += _musl_faults(graph, candidates[0]) if is_for_musl else []
    raise_all([fault.error for fault in faults if fault.is_fatal])
    if is_for_musl:
        return Audit((candidates[0].tag,), faults)

    needs = [_Needs(file, missing.from_glibc.get(file, {})) for file in graph.shipped]
    chosen = _oldest_that_fits(needs, candidates)
    assert chosen.policy
    return Audit(
        chosen.policy.tags, [*faults, *_unversioned_symbol_warnings(needs, candidates, chosen)]
    )


def _musl_faults(graph: Graph, system: LinuxSystem) -> Iterator[Fault]:
    remedies = {
        "not-loadable": "Give that library another file name in `files` of build_pip_package.",
        "static-tls": "Compile it with -ftls-model=global-dynamic and no tls_model attribute.",
        "tag-glibc": "Ship the library that has it with `graft`.",
    }
    for file in graph.shipped:
        # A library that has a new name is no longer mistaken for a part of musl.
        cured = filter(systems.PART_OF_MUSL.match, file.renamed)
        shipped = {*file.providers, *file.excluded}.difference(cured)
        for code, cause, _ in system.broken_promises(file.binary, shipped):
            yield Fault(file, cause, remedies[code], is_fatal=True)


class _Needs:
    """What one file needs of the system."""

    def __init__(self, file: NativeFile, unversioned: Mapping[str, int]) -> None:
        """`unversioned` maps the glibc symbols that the file uses without a version to a number.

        That number is the N of the first glibc 2.N that has the symbol.
        """
        self.file, self._unversioned = file, unversioned

    def unmet_on(self, system: LinuxSystem) -> list[str]:
        return [*self.unversioned_unmet_on(system), *self.declared_unmet_on(system)]

    def declared_unmet_on(self, system: LinuxSystem) -> list[str]:
        """Returns the unmet needs in the file's headers, which other tools see as well."""
        libraries = [name for name in self.file.from_system if not system.supplies(name)]
        shipped = {*self.file.providers, *self.file.excluded}
        return [*libraries, *system.lacks(as_elf(self.file.binary), shipped)]

    def unversioned_unmet_on(self, system: LinuxSystem) -> list[str]:
        newest = system.glibc_minor or 0
        return sorted(name for name, minor in self._unversioned.items() if minor > newest)

    def with_first_glibc(self, symbol: str) -> str:
        return f"{symbol} (from glibc 2.{self._unversioned[symbol]})"

    def explain(self, need: str, system: LinuxSystem) -> BazelwheelError:
        if need in self._unversioned:
            shown, remedy = self.with_first_glibc(need), _remedy_for_symbol(need)
        else:
            with open_elf(self.file.source) as elf:
                users = listed(elf_symbols.needing_version(elf, need))
            shown, remedy = f"{need} (for {users})" if users else need, _remedy(need)
        return BazelwheelError(
            self.file,
            f"needs {shown}, which {_short_name(system)} lacks",
            f"{remedy}, or raise `manylinux` in [tool.bazelwheel].",
        )


def _oldest_that_fits(needs: Sequence[_Needs], candidates: Sequence[LinuxSystem]) -> LinuxSystem:
    for system in candidates:
        if not any(each.unmet_on(system) for each in needs):
            return system
    newest = candidates[-1]
    raise ManyErrors(
        [each.explain(need, newest) for each in needs for need in each.unmet_on(newest)]
    )


def _unversioned_symbol_warnings(
    needs: Sequence[_Needs], candidates: Sequence[LinuxSystem], chosen: LinuxSystem
) -> Iterator[Fault]:
    """Warns of unversioned symbols that raise the tag, since other tools cannot show why."""
    if not any(each.unversioned_unmet_on(candidates[0]) for each in needs):
        return
    apparent = next(
        system for system in candidates if not any(each.declared_unmet_on(system) for each in needs)
    )
    for each in needs:
        if names := each.unversioned_unmet_on(apparent):
            yield Fault(
                each.file,
                f"needs {listed([each.with_first_glibc(name) for name in names])},"
                f" so the wheel is {_short_name(chosen)} and not {_short_name(apparent)}",
                f"{_remedy_for_symbol(names[0])}, to keep the older tag.",
            )


def _short_name(system: LinuxSystem) -> str:
    return f"manylinux_2_{system.glibc_minor}"


def _remedy_for_symbol(symbol: str) -> str:
    libraries = set(host_symbols.likely_libraries(symbol)) - host_symbols.INTERPRETER_LIBRARIES
    if libraries:
        return f"Link it to {min(libraries)}, where older systems have {symbol}"
    return f"Do without {symbol}, or declare it weak and test for it at run time"


def _remedy(need: str) -> str:
    if need == manylinux.PACKED_RELOCATIONS:
        return "Link it without packed relocations (-z pack-relative-relocs)"
    if need.startswith("GLIBC_"):
        return "Build it for an older glibc (--@bazelwheel//tools/pip_package/config:glibc=2.17)"
    if need.startswith(("CXXABI_", "GCC_", "GLIBCXX_")):
        return "Link the compiler's libraries statically, as bazelwheel's toolchain does libstdc++"
    return "Ship the library that has it with `graft`"
