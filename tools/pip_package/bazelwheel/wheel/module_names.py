"""Interprets the file names of extension modules the way that Python's import system does."""

import posixpath
import re

EXTENSIONS = (".so", ".pyd")
"""The file extensions that an extension module can have."""

_SUFFIX = re.compile(
    r"\.(?:cp(?:ython-)?(?P<version>3\d+[a-z]*)-(?P<platform>[\w-]+)|(?P<stable>abi3t?))"
    r"\.(?:so|pyd)$"
)
# Wheels are tagged only for regular and free-threaded Pythons, so this takes no other ABI flag.
# The platform part has no bearing on the ABI, so it may be anything.
_TAGGABLE_SUFFIX = re.compile(r"\.cp(?:ython-)?(?P<version>3\d+t?)-[^/]*\.(?:so|pyd)$")
_LIBRARY = re.compile(r"(.*/)?lib[^./]*\.so")


def name_of(installed: str) -> str | None:
    """Returns the dotted name that would import the file at that path in site-packages.

    Returns None if the path cannot be that of an extension module.
    """
    if not installed.endswith(EXTENSIONS):
        return None
    folder, file = posixpath.split(installed)
    parts = [*filter(None, folder.split("/")), file.partition(".")[0]]
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    return ".".join(parts) if parts and all(map(str.isidentifier, parts)) else None


def is_named_like_library(path: str) -> bool:
    """Returns whether a file with a module's suffix is named like a library, as libx.so is."""
    return bool(_LIBRARY.fullmatch(path))


def entry_points(module: str) -> set[str]:
    """Returns the names of the functions that Python may call to load it (PEP 489 and PEP 793)."""
    name = module.rpartition(".")[2]
    suffix = f"_{name}" if name.isascii() else f"U_{name.encode('punycode').decode()}"
    return {prefix + suffix.replace("-", "_") for prefix in ("PyInit", "PyModExport")}


def has_abi_suffix(path: str) -> bool:
    """Returns whether the suffix names a Python ABI, as `.abi3.so` does.

    Only a module has such a suffix, whereas any library may end with a plain `.so`.
    """
    return bool(_SUFFIX.search(path))


def is_for_one_python(path: str) -> bool:
    """Returns whether the suffix names one version of CPython."""
    return bool((suffix := _SUFFIX.search(path)) and suffix["version"])


def suits_python(path: str, python: str, abi: str) -> bool:
    """Returns whether every Python that matches these wheel tags accepts the file's suffix."""
    suffix = _SUFFIX.search(path)
    if not suffix:
        return True
    if suffix["stable"]:
        return suffix["stable"] == "abi3t" or not abi.endswith("t")
    return f"cp{suffix['version']}" == (python if abi == "none" else abi)


def abi_in_suffix(path: str) -> str | None:
    """Returns the ABI tag of the one CPython that a module's suffix names, such as "cp312"."""
    suffix = _TAGGABLE_SUFFIX.search(path)
    return f"cp{suffix['version']}" if suffix else None


def platform_in_suffix(path: str) -> str | None:
    """Returns the part of a module's suffix that names a platform, such as "x86_64-linux-gnu"."""
    suffix = _SUFFIX.search(path)
    return suffix["platform"] if suffix else None
