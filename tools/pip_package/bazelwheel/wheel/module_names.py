"""What the file name of an extension module says, and what Python expects of such a file."""

import posixpath
import re

_SUFFIX = re.compile(r"\.(?:cpython-(3\d+[a-z]*)-([\w-]+)|(abi3t?))\.so$")
_LIBRARY = re.compile(r"(.*/)?lib[^./]*\.so")


def name_of(installed: str) -> str | None:
    """The name under which an import would find that path, if it were an extension module."""
    if not installed.endswith((".so", ".pyd")):
        return None
    folder, file = posixpath.split(installed)
    parts = [*filter(None, folder.split("/")), file.partition(".")[0]]
    parts = parts[:-1] if parts[-1] == "__init__" else parts
    return ".".join(parts) if parts and all(map(str.isidentifier, parts)) else None


def is_named_like_library(path: str) -> bool:
    return bool(_LIBRARY.fullmatch(path))


def entry_points(module: str) -> set[str]:
    """The functions that Python looks for in that module, as PEP 489 and PEP 793 name them."""
    name = module.rpartition(".")[2]
    suffix = f"_{name}" if name.isascii() else f"U_{name.encode('punycode').decode()}"
    return {prefix + suffix.replace("-", "_") for prefix in ("PyInit", "PyModExport")}


def has_abi_suffix(path: str) -> bool:
    """Only a module has such a suffix, whereas any library may end with a plain `.so`."""
    return bool(_SUFFIX.search(path))


def is_for_one_python(path: str) -> bool:
    return bool((suffix := _SUFFIX.search(path)) and suffix[1])


def suits_python(path: str, python: str, abi: str) -> bool:
    """Whether every Python with these tags imports a file with that suffix."""
    suffix = _SUFFIX.search(path)
    if not suffix:
        return True
    if suffix[3]:
        return suffix[3] == "abi3t" or not abi.endswith("t")
    return f"cp{suffix[1]}" == (python if abi == "none" else abi)


def platform_in_suffix(path: str) -> str | None:
    """Gives the part of a module's suffix that names a platform, such as "x86_64-linux-gnu"."""
    suffix = _SUFFIX.search(path)
    return suffix[2] if suffix else None
