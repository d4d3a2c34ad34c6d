"""From all the files that may be binaries, to the wheel's tags and each file's treatment."""

import dataclasses
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.elf import facts
from bazelwheel.errors import raise_all
from bazelwheel.linking import audit, foreign, search_path
from bazelwheel.linking.binary import Binary
from bazelwheel.linking.resolve import Resolver, collapse_chains, must_load_first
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
    preload: str | None
    """The path of a sanitizer that must be loaded before Python starts."""


def plan(
    entries: Sequence[Entry], base: Sequence[Entry], settings: LinkSettings, abi: str, python: str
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
    collapse_chains([binary for binary in binaries.values() if binary.path])
    platforms = _link(list(binaries.values()), in_base, libs, settings)

    shipped = {entry: binary for entry, binary in binaries.items() if binary.path}
    modules = {str(each.path): each.entry.abi for each in shipped.values() if each.facts.is_module}
    data = {
        entry: final for entry, final in located.items() if final.path and entry not in binaries
    }
    return Plan(
        entries=data | {entry: _final_entry(binary) for entry, binary in shipped.items()},
        tags=Tags(*python_and_abi(modules, abi, python), platforms),
        notes=list(_graft_notes(list(binaries.values()), in_base)),
        borrowed=sorted(
            {folder for binary in shipped.values() for folder in binary.folders}
            - {binary.folder for binary in shipped.values()}
        ),
        outside=sorted(
            {name for binary in shipped.values() for name in (*binary.excluded, *binary.from_base)}
        ),
        preload=next((each.path for each in shipped.values() if must_load_first(each.name)), None),
    )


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


def _link(
    binaries: Sequence[Binary], in_base: Sequence[Binary], libs: str, settings: LinkSettings
) -> tuple[str, ...]:
    """Returns the platform tags."""
    placed = [binary for binary in binaries if binary.path]
    if not placed:
        return Tags().platforms
    policies = audit.allowed_policies(placed, settings.manylinux)
    errors = Resolver(
        [*binaries, *in_base], libs, settings.exclude_libs, policies[-1]
    ).resolve_all()
    shipped = [binary for binary in binaries if binary.path]
    raise_all([*errors, *audit.loading_faults(shipped)])
    return audit.oldest_policy(shipped, policies).tags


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
        if binary.new_soname:
            yield f"grafted {origin} as {binary.path}"
        elif binary.entry.role == "graft" and not any(map(binary.equals, shipped)):
            yield (
                f"warning: no binary links to {origin}, so it was not grafted\n"
                "  If it is loaded by name at run time, ship it through `files`."
            )
