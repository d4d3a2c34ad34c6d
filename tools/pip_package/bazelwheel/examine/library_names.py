"""What the name of a shared library says on Linux. No other module in `examine` knows that."""

import posixpath
import re

_LIBRARY_SUFFIX = re.compile(r"\.so(\.\d+)*$")
_VARYING_SUFFIX = re.compile(r"(\.cpython-[\w-]+|\.abi3)?\.so(\.\d+)*$")
# A tool that copies ("grafts") a library into a wheel adds a hash to the library's name.
_GRAFT_HASH = re.compile(r"(-[0-9a-f]{8})+(?=\.so$)")
_DRIVER = re.compile(r"lib(cuda|nvidia-[\w-]+|nvcuvid|OpenCL|EGL|OpenGL|vulkan|ze_loader)\.so")
# These are GCC's and Clang's names for a sanitizer's library, with or without a graft's hash.
_SANITIZER = re.compile(r"lib(?:clang_rt\.)?(asan|hwasan|lsan|msan|tsan|ubsan)[-_.]")
_QUOTED_NAME = re.compile(rb"""["'/](lib[\w+-]{1,100})(?=\.so|\.?["'{*%])""")


def is_loadable_name(path: str) -> bool:
    """Returns whether the path is named like a shared library or an extension module."""
    return bool(_LIBRARY_SUFFIX.search(path))


def stable_name(path: str, hash_marker: str) -> str:
    """Removes the parts of a binary's name that vary between builds, and keeps any other path.

    Those parts are the Python ABI and the library's version. `hash_marker` takes the place of a
    graft's hash, so "-*" turns "libx-0123abcd.so.1" into "libx-*.so".
    """
    return _GRAFT_HASH.sub(hash_marker, _VARYING_SUFFIX.sub(".so", path))


def short_library_name(library: str) -> str:
    """Returns a library's name without its prefix and suffix: "torch" for "libtorch.so.2"."""
    return posixpath.basename(library).removeprefix("lib").partition(".")[0]


def is_driver_library(library: str) -> bool:
    """Returns whether the library comes with a GPU driver, so that no wheel may ship it."""
    return bool(_DRIVER.match(library))


def sanitizer_of_library(library: str) -> str | None:
    """Returns a name such as "asan" if this is a sanitizer's own library, and else None."""
    match = _SANITIZER.match(library)
    return match[1] if match else None


def libraries_quoted_in(source: bytes) -> set[str]:
    """Returns the library names in the strings of a Python file, each up to its first dot."""
    return {name.decode() for name in _QUOTED_NAME.findall(source)}
