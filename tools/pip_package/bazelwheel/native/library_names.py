"""What the name of a shared library says, on whichever platform spells names that way."""

import posixpath
import re

from bazelwheel.native import registry

# A tool that copies ("grafts") a library into a wheel adds a hash to the library's name.
_GRAFT_HASH = re.compile(r"(-[0-9a-f]{8})+(?=\.\w+$)")
_NAMINGS = [platform.naming for platform in registry.PLATFORMS]


def is_loadable_name(path: str) -> bool:
    """Returns whether the path is named like a shared library or an extension module."""
    return any(naming.varying_suffix.search(path) for naming in _NAMINGS)


def stable_name(path: str, hash_marker: str) -> str:
    """Removes the parts of a binary's name that vary between builds, and keeps any other path.

    Those parts are the Python ABI and the library's version. `hash_marker` takes the place of a
    graft's hash, so "-*" turns "libx-0123abcd.so.1" into "libx-*.so".
    """
    for naming in _NAMINGS:
        if found := naming.varying_suffix.search(path):
            return _GRAFT_HASH.sub(hash_marker, path[: found.start()] + found["suffix"])
    return path


def short_library_name(library: str) -> str:
    """Returns a library's name without its prefix and suffix: "torch" for "libtorch.so.2"."""
    return posixpath.basename(library).removeprefix("lib").partition(".")[0]


def is_c_library(path: str) -> bool:
    """Returns whether the path is that of a system's C library."""
    return any(naming.c_library.match(posixpath.basename(path)) for naming in _NAMINGS)


def is_driver_library(library: str) -> bool:
    """Returns whether the library comes with a GPU driver, so that no wheel may ship it."""
    return any(naming.driver.match(library) for naming in _NAMINGS)


def sanitizer_of_library(library: str) -> str | None:
    """Returns a name such as "asan" if this is a sanitizer's own library, and else None."""
    matches = (naming.sanitizer.match(library) for naming in _NAMINGS)
    return next((match[1] for match in matches if match), None)


def libraries_quoted_in(source: bytes) -> set[str]:
    """Returns the library names in the strings of a Python file, each up to its first dot."""
    return {name.decode() for naming in _NAMINGS for name in naming.quoted.findall(source)}
