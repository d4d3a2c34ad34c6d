"""Lets each binary find its DLLs, although a PE file has no search path.

Windows looks in the folder of the module or program that is being loaded, and in the folders that
Python code has added. So the package that holds a module adds the folders as it is imported. A
program, or a module that is in no package, gets copies of its DLLs beside it.
"""

import collections
import posixpath
from collections.abc import Collection, Sequence

from bazelwheel.errors import raise_all
from bazelwheel.native.model import Arrangement, Fault, NativeFile, listed
from bazelwheel.wheel import paths


def arrange(shipped: Sequence[NativeFile], packages: Collection[str]) -> Arrangement:
    """Decides on the folders to add and the copies to make. See `Platform.arrange`."""
    result = Arrangement()
    needed = {library for file in shipped for library in file.providers.values()}
    copies: dict[NativeFile, set[str]] = collections.defaultdict(set)
    used_where_it_is = {file for file in shipped if file.entry.role == "placed"}
    # Python code may load any placed DLL by itself, even one that another binary needs.
    for root in (file for file in shipped if file not in needed or file.entry.role == "placed"):
        loaded = root.with_libraries()
        folders = {folder for file in loaded for folder in file.folders} - {root.folder}
        package = None if root.binary.is_program else root.outermost_package(packages)
        if package:
            raise_all([root.cannot_reach(each) for each in folders if paths.scheme_of(f"{each}/")])
            used_where_it_is.update(loaded)
            _add_folders(result, f"{package}/__init__.py", folders)
            continue
        own = [file for file in loaded if file.entry.role != "base"]
        for library in own:
            copies[library].add(posixpath.join(root.folder, library.name))
        if outside := sorted(folders - {file.folder for file in own}):
            result.warnings.append(_cannot_search(root, outside))
    for library, places in copies.items():
        if library not in used_where_it_is and library.path not in places:
            library.path = max(
                places
            )  # The folder .data, which a plugin cannot reach, sorts first.
        result.copies[library] = sorted(places - {library.path})
    return result


def _add_folders(result: Arrangement, file: str, folders: set[str]) -> None:
    if folders:
        known = result.searching_packages.get(file, ())
        result.searching_packages[file] = sorted(folders.union(known))


def _cannot_search(root: NativeFile, folders: Sequence[str]) -> Fault:
    return Fault(
        root,
        f"needs another wheel's DLLs in {listed(folders)}, where Windows does not look",
        "Put a module in a package with an __init__.py, and start a program with those folders on"
        " PATH.",
    )
