"""Files that an import will find and fail on, and modules that no import will find.

All of these are warnings, since the wheel may load such a file in its own way, or never.
"""

import posixpath
from collections.abc import Iterator, Sequence

from bazelwheel.elf.facts import Facts
from bazelwheel.linking import search_path
from bazelwheel.linking.binary import Binary
from bazelwheel.linking.faults import Fault, listed
from bazelwheel.linking.graph import Graph
from bazelwheel.linking.loading import Refusal
from bazelwheel.linking.resolve import LIBPYTHON
from bazelwheel.wheel import modules
from bazelwheel.wheel.tags import Tags


def faults(graph: Graph, tags: Tags) -> Iterator[Fault]:
    for binary in graph.shipped:
        if binary.is_importable:
            yield from _suffix(binary, tags)
        elif binary not in graph.needed and (why := no_entry_point(str(binary.path), binary.facts)):
            yield Fault(binary, *why)
        if names := list(filter(LIBPYTHON.fullmatch, binary.excluded)):
            yield Fault(
                binary,
                f"links to {listed(names)}, which many Pythons do not have",
                "Take it out of `exclude-libs`. The build then drops that link from a library.",
            )


def impostors(shipped: Sequence[Binary], data: Sequence[str]) -> Iterator[Fault]:
    """Files that are named as a module or a needed library is, and that cannot be loaded."""
    paths = {*data, *(str(binary.path) for binary in shipped if not binary.facts.is_linked)}
    remedy = "If it is a link stored as text or a Git LFS pointer, list the real file."
    for path in sorted(paths):
        if modules.name_of(path) and not modules.is_named_like_library(path):
            yield Fault(path, "is named as a module, and is no shared library for Linux", remedy)
    for binary in shipped:
        own = search_path.reached(binary.facts.search_path, binary.folder).values()
        folders = [*own, *binary.folders]
        for library in binary.providers.values():
            for folder in folders[: folders.index(library.folder)]:
                if (path := posixpath.join(folder, library.name)) in paths:
                    cause = f"is no library, and {binary} finds it before {library.path}"
                    yield Fault(path, cause, remedy)


def _suffix(binary: Binary, tags: Tags) -> Iterator[Fault]:
    platform, architecture = tags.platforms[0], binary.facts.architecture
    suits_python = modules.suits_python(binary.name, tags.python, tags.abi)
    if not (suits_python and modules.suits_platform(binary.name, platform, architecture)):
        yield Fault(
            binary,
            f"has a suffix that not every Python of {tags.python}-{tags.abi}-{platform} imports",
            "Give it the suffix of the Python and the platform that it is built for.",
        )


def no_entry_point(path: str, facts: Facts) -> Refusal | None:
    """Why a binary that cannot be imported from that path looks as if it were meant to be."""
    if not (module := modules.name_of(path)):
        return None
    name, found = posixpath.basename(path), sorted(facts.entry_points)
    # A library may hold modules for others to hand out, unless it is plainly libNAME.so for NAME.
    unprefixed = modules.entry_points(name.removeprefix("lib").partition(".")[0])
    if modules.is_named_like_library(name) and unprefixed.isdisjoint(found):
        return None
    if facts.is_program:
        cause = "is named as a module, and is a program, which Python cannot load"
        return Refusal(cause, "Link it with `linkshared = True`, or use py_extension.")
    if not (found or (facts.is_linked and modules.has_abi_suffix(name))):
        return None
    wanted, instead = min(modules.entry_points(module)), f", but {listed(found)}" if found else ""
    return Refusal(
        f"cannot be imported as {module}, since it does not export {wanted}{instead}",
        "Give the file and the module in its source code the same name.",
    )
