"""Where binaries go on the systems whose libraries have links and search paths: Linux and macOS."""

import collections
import posixpath
import re
from collections.abc import Iterable, Sequence

from bazelwheel.errors import raise_all
from bazelwheel.native.model import Arrangement, Fault, NativeFile, listed
from bazelwheel.wheel import paths

# Bazel adds entries like these to a search path. They lead nowhere once the wheel is installed.
BUILD_TREE = re.compile(r"(^|/)_solib_|\.runfiles(/|$)")


def folder_at(folder: str, relative: str) -> str:
    """Returns where a relative path leads from `folder`. The top of the wheel is ""."""
    path = posixpath.normpath(posixpath.join(folder, relative.lstrip("/")))
    return "" if path == "." else path


def leading_to(target: str, folder: str, origin: str) -> str:
    """Returns the path of `target` for a binary in `folder`, which its loader calls `origin`."""
    relative = posixpath.relpath(f"/{target}", f"/{folder}")
    return origin if relative == "." else f"{origin}/{relative}"


def drop_aliases(placed: Iterable[NativeFile], stem_end: str) -> list[Fault]:
    """Ships one copy of libx.so, libx.so.1 and libx.so.1.2, under the name that it declares.

    Such names are the same up to `stem_end`. Returns a warning for each library that loses one.
    """
    chains: dict[tuple[str, str], list[NativeFile]] = collections.defaultdict(list)
    for file in placed:
        declared = posixpath.basename(file.binary.library_name or "")
        if declared and file.name.partition(stem_end)[0] == declared.partition(stem_end)[0]:
            chains[file.folder, declared].append(file)
    faults = []
    for (folder, declared), links in chains.items():
        kept = next((link for link in links if link.name == declared), links[0])
        copies = [link for link in links if link is not kept and link.equals(kept)]
        if not copies:
            continue
        dropped = sorted({link.name for link in (kept, *copies)} - {declared})
        for copy in copies:
            kept.names |= copy.names
            copy.path = None
        kept.path = posixpath.join(folder, declared)
        if dropped:
            cause = f"is the only copy that ships, so the wheel has no {listed(dropped)}"
            remedy = (
                "A wheel cannot hold links. List only the name that your code opens: it is then"
                " kept, and the binaries that need the library are pointed to it."
            )
            faults.append(Fault(kept, cause, remedy))
    return faults


def relocate_scripts(files: Sequence[NativeFile], distribution: str) -> Arrangement:
    """Moves each program in the scripts scheme that needs the wheel's libraries to site-packages.

    The distance between two install schemes differs between Pythons and installers, so no search
    path can lead from one to another. auditwheel moves such programs too. A launcher has to stand
    in for each at its old path.
    """
    launchers = {}
    for file in files:
        path = str(file.path)
        schemes = {paths.scheme_of(f"{folder}/") for folder in file.folders}
        if paths.scheme_of(path) == "scripts" and "" in schemes:
            file.path = launchers[path] = f"{distribution}.scripts/{posixpath.basename(path)}"
    raise_all(
        [
            file.cannot_reach(folder)
            for file in files
            for folder in file.folders
            if paths.scheme_of(f"{folder}/") != paths.scheme_of(str(file.path))
        ]
    )
    return Arrangement(launchers)
