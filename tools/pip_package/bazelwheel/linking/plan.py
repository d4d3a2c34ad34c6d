"""From all the files that may be binaries, to the wheel's tags and each file's treatment."""

import dataclasses
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.elf import facts
from bazelwheel.elf.policy import Policy
from bazelwheel.errors import raise_all
from bazelwheel.linking import (
    audit,
    data_folder,
    foreign,
    importing,
    loading,
    names,
    search_path,
    stable_abi,
    undefined,
)
from bazelwheel.linking.binary import Binary
from bazelwheel.linking.faults import Fault
from bazelwheel.linking.graph import Graph
from bazelwheel.linking.python_headers import TargetPython, module_abi
from bazelwheel.linking.resolve import Resolver, must_load_first
from bazelwheel.linking.symbol_tables import SymbolTables
from bazelwheel.wheel.manifest import Entry, Relink
from bazelwheel.wheel.tags import Tags, python_and_abi


@dataclasses.dataclass(frozen=True)
class LinkSettings:
    """Holds no version, so that a new one does not link and compress everything again."""

    name: str
    manylinux: str | None
    exclude_libs: Mapping[str, str]
    allow_undefined: Sequence[str]


@dataclasses.dataclass(frozen=True)
class Plan:
    entries: dict[Entry, Entry]
    """What becomes of each input that ships."""
    tags: Tags
    notes: list[str]
    borrowed: list[str]
    """The folders in which other wheels supply libraries."""
    outside: list[str]
    """The needed libraries that a base has, or that `exclude-libs` keeps out."""
    launchers: dict[str, str]
    """For each script that only starts a program, the path of that program."""
    preload: str | None
    """The path of a sanitizer that must be loaded before Python starts."""


def plan(
    entries: Sequence[Entry],
    base: Sequence[Entry],
    settings: LinkSettings,
    abi: str,
    python: TargetPython,
) -> Plan:
    """`base` has the binaries of the wheel's bases, from their plans."""
    libs = f"{settings.name}.libs"
    located = {entry: _with_default_folder(entry, libs) for entry in entries}
    binaries = {
        entry: Binary.of(located[entry], found)
        for entry in located
        if (found := facts.read(Path(entry.source)))
    }
    foreign.refuse(binaries.values(), (located[each] for each in located if each not in binaries))
    in_base = list(_base_binaries(base))
    for entry, binary in binaries.items():
        if not entry.path and any(map(binary.equals, in_base)):
            binary.path = None
    faults = names.collapse_chains([binary for binary in binaries.values() if binary.path])
    policies = _resolve(list(binaries.values()), in_base, libs, settings)

    shipped = {entry: binary for entry, binary in binaries.items() if binary.path}
    data = {
        entry: final for entry, final in located.items() if final.path and entry not in binaries
    }
    launchers = data_folder.relocate(list(shipped.values()), settings.name)
    tags = _python_tags(list(shipped.values()), list(data.values()), abi, python)
    if shipped:
        graph = Graph(list(binaries.values()), in_base, policies[-1])
        tags, warnings = _audit(graph, policies, tags, settings)
        faults += [*warnings, *importing.faults(graph, tags)]
    faults += importing.impostors(
        list(shipped.values()), [str(each.path) for each in data.values()]
    )
    return Plan(
        entries=data | {entry: _final_entry(binary) for entry, binary in shipped.items()},
        tags=tags,
        notes=[
            *_graft_notes(list(binaries.values()), in_base),
            *dict.fromkeys(f"warning: {fault.error}" for fault in faults),
        ],
        borrowed=sorted(
            {folder for binary in shipped.values() for folder in binary.folders}
            - {binary.folder for binary in shipped.values()}
        ),
        outside=sorted(
            {name for binary in shipped.values() for name in (*binary.excluded, *binary.from_base)}
        ),
        launchers=launchers,
        preload=next((each.path for each in shipped.values() if must_load_first(each.name)), None),
    )


def _python_tags(
    binaries: Sequence[Binary], others: Sequence[Entry], abi: str, python: TargetPython
) -> Tags:
    modules = {
        str(each.path): module_abi(each, abi, python) for each in binaries if each.facts.is_module
    }
    # Byte code that ships in place of its source runs on one version of Python only.
    for entry in others:
        if (
            entry.source.startswith("bazel-out/")
            and entry.source.endswith(".pyc")
            and "__pycache__" not in entry.source
        ):
            modules[str(entry.path)] = python.abi
    interpreter, narrowest = python_and_abi(modules, abi, python.abi)
    return Tags(interpreter, narrowest if binaries else "none")


def _base_binaries(entries: Sequence[Entry]) -> Iterator[Binary]:
    for entry in entries:
        if found := facts.read(Path(entry.source)):
            binary = Binary.of(dataclasses.replace(entry, role="base"), found)
            binary.names.add(binary.source.name)
            yield binary


def _with_default_folder(entry: Entry, libs: str) -> Entry:
    if entry.role != "placed" or entry.path:
        return entry
    return dataclasses.replace(entry, path=f"{libs}/{posixpath.basename(entry.source)}")


def _resolve(
    binaries: Sequence[Binary], in_base: Sequence[Binary], libs: str, settings: LinkSettings
) -> Sequence[Policy]:
    """Ships the libraries that are needed. Returns the policies that the wheel may have, if any."""
    placed = [binary for binary in binaries if binary.path]
    if not placed:
        return ()
    policies = audit.allowed_policies(placed, settings.manylinux)
    errors = Resolver(
        [*binaries, *in_base], libs, settings.exclude_libs, policies[-1]
    ).resolve_all()
    shipped = [binary for binary in binaries if binary.path]
    raise_all([*errors, *audit.loading_faults(shipped)])
    return policies


def _audit(
    graph: Graph, policies: Sequence[Policy], tags: Tags, settings: LinkSettings
) -> tuple[Tags, list[Fault]]:
    """Adds the platform to the tags, and returns what deserves a warning. It raises the rest."""
    symbols = SymbolTables(graph.shipped)
    faults = [
        *names.keep_apart(graph, policies[-1]),
        *loading.faults(graph),
        *stable_abi.faults(graph, symbols, tags, settings.allow_undefined),
        *undefined.faults(graph, symbols, tags, settings.allow_undefined),
    ]
    raise_all([fault.error for fault in faults if fault.is_fatal])
    policy = audit.oldest_policy(graph.shipped, policies)
    faults += audit.hidden_needs(graph.shipped, policies, policy)
    return dataclasses.replace(tags, platforms=policy.tags), faults


def _final_entry(binary: Binary) -> Entry:
    entries = search_path.rewrite(binary.facts.search_path, binary.folder, binary.folders)
    return dataclasses.replace(
        binary.entry,
        path=binary.path,
        executable=binary.entry.executable or binary.facts.is_program,
        relink=Relink(entries, binary.new_soname, binary.renamed)
        if binary.facts.is_linked
        else None,
    )


def _graft_notes(binaries: Sequence[Binary], in_base: Sequence[Binary]) -> Iterator[str]:
    shipped = [binary for binary in (*binaries, *in_base) if binary.path]
    for binary in binaries:
        origin = f"{binary.source.name} ({binary.entry.target})"
        if binary.new_soname and binary.entry.role in ("graft", "toolchain"):
            yield f"grafted {origin} as {binary.path}"
        elif binary.entry.role == "graft" and not any(map(binary.equals, shipped)):
            yield (
                f"warning: no binary links to {origin}, so it was not grafted\n"
                "  If it is loaded by name at run time, ship it through `files`."
            )
