"""Binaries in `data_files`, which are installed outside site-packages.

How the folders of the install schemes lie to each other differs between Pythons and installers, so
no search path can lead from one to another.
"""

import posixpath
from collections.abc import Sequence

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.linking.binary import Binary
from bazelwheel.wheel import paths


def relocate(binaries: Sequence[Binary], name: str) -> dict[str, str]:
    """Moves each script that needs libraries from site-packages there, as auditwheel does.

    Returns the new path of each, by the old one, at which a launcher has to take its place.
    """
    launchers = {}
    for binary in binaries:
        path = str(binary.path)
        if paths.scheme_of(path) == "scripts" and "" in map(paths.scheme_of, _folders(binary)):
            binary.path = launchers[path] = f"{name}.scripts/{posixpath.basename(path)}"
    raise_all(
        [
            _unreachable(binary, folder)
            for binary in binaries
            for folder in _folders(binary)
            if paths.scheme_of(folder) != paths.scheme_of(str(binary.path))
        ]
    )
    return launchers


def _folders(binary: Binary) -> list[str]:
    return [f"{folder}/" for folder in binary.folders]


def _unreachable(binary: Binary, folder: str) -> BazelwheelError:
    return BazelwheelError(
        binary,
        f"needs a library in {folder}, and no search path can lead there once it is installed",
        "Put both in a package with `files`, or both in one scheme of `data_files`.",
    )
