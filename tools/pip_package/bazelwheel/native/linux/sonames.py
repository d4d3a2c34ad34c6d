"""Handles several libraries that share one name, of which a process can load only one."""

import collections
from collections.abc import Iterator

from bazelwheel.native.linux.load_graph import Graph
from bazelwheel.native.model import Fault, NativeFile
from bazelwheel.native.platform import System

_RENAME_REMEDY = "Give one of them another file name in `files` of build_pip_package."


def name_clashes(graph: Graph, system: System) -> Iterator[Fault]:
    """Finds libraries that the loader would confuse, and changes a SONAME where that is enough.

    A process that has loaded a library uses it for every later request of its file name or its
    SONAME, whichever folder that request would have led to.
    """
    # Each program has a process of its own.
    loads = (scope for scope in graph.loads if not scope.root.binary.is_program)
    users = {file: None for scope in loads for file in scope.files if graph.ships(file)}
    needed = {library: user for user in users for library in user.providers.values()}
    linked = needed.keys() | set(graph.base)
    by_name = collections.defaultdict(list)
    for file in (*users, *graph.base):
        soname = file.new_library_name or file.binary.library_name
        if relink := file.entry.relink:
            soname = relink.library_name or soname
        for name in {soname, file.name if file in linked else None} - {None}:
            by_name[name].append(file)
    for library in filter(graph.ships, needed):
        _drop_shared_soname(library, by_name, linked)
    for library, user in needed.items():
        for other in by_name[library.name]:
            if other.equals(library):
                continue
            if other not in linked:
                # This may be deliberate: code can first load a variant built for a newer processor.
                cause = f"has the SONAME {library.name}, so once it is loaded, {user} gets it"
                yield Fault(other, f"{cause} in place of {library}", "Give it its own SONAME.")
            elif graph.ships(library) or graph.ships(other):
                first, second = sorted(map(str, (library, other)))
                cause = f"differs from {second}, and a process loads only one {library.name}"
                yield Fault(first, cause, _RENAME_REMEDY, is_fatal=True)
        if graph.ships(library):
            yield from _clashes_with_unshipped(library, user, graph, system)


def _drop_shared_soname(
    library: NativeFile, by_name: dict[str | None, list[NativeFile]], linked: set[NativeFile]
) -> None:
    """Makes the file name the SONAME, if the current SONAME is the name of a different library.

    This is safe because the library's users ask for it by its file name.
    """
    soname = library.new_library_name or library.binary.library_name
    rivals = [other for other in by_name[soname] if other in linked and other.name == soname]
    if soname != library.name and not all(map(library.equals, rivals)):
        library.new_library_name = library.name
        by_name[soname].remove(library)


def _clashes_with_unshipped(
    library: NativeFile, user: NativeFile, graph: Graph, system: System
) -> Iterator[Fault]:
    """Warns if a library has the name of a system library, or of another one in the build graph."""
    if system.supplies(library.name):
        yield Fault(
            library,
            f"has the name of a system library, so {user} gets the machine's if that loads first",
            "Ship it through `graft`, which gives it a name of its own.",
        )
    built_with = [
        other
        for other in graph.unshipped
        if other.entry.role == "library" and library.name in other.names
    ]
    if built_with and not any(map(library.equals, built_with)):
        yield Fault(
            user,
            f"will load {library}, which differs from {built_with[0]} in the build graph",
            f"If it needs that one, ship it too. {_RENAME_REMEDY}",
        )
