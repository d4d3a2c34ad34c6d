"""Scans C, C++ and Cython sources for what Bazel has to be told, chiefly their includes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bazelwheel.migrate import folders

CYTHON_SUFFIXES = (".pxd", ".pxi", ".pyx")
_MAX_BYTES = 16 << 20
_C_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]')
_CYTHON_INCLUDE = re.compile(r"""(?m)^[ \t]*(?:include|cdef +extern +from) +["']<?([^"'>\n]+)""")
_CIMPORT = re.compile(r"(?m)^[ \t]*(?:from +([\w.]+) +)?cimport +\(?([\w., ]*)")
_BARE_ENTRY_POINT = re.compile(r"\bPyObject\s*\*\s*PyInit_")
_DISTUTILS_COMMENT = re.compile(r"(?m)^#\s*distutils\s*:\s*(\w+)\s*=(.*)")


def transitive_includes(sources: Iterable[Path], search_path: Sequence[Path]) -> set[Path]:
    """Returns the sources and every file that they may include, directly or not.

    Preprocessor conditions are ignored, so the result may be larger than what a build reads.
    """
    found, pending = set(), list(sources)
    while pending:
        if (file := pending.pop()) not in found and file.is_file():
            found.add(file)
            for name in _included_names(file):
                places = (
                    folders.normalize(folder / name) for folder in (file.parent, *search_path)
                )
                pending += [place for place in places if _is_file(place)][:1]
    return found


def distutils_settings(pyx: Path) -> dict[str, list[str]]:
    """Returns the Extension arguments in comments such as `# distutils: language = c++`."""
    pairs = _DISTUTILS_COMMENT.findall(_read_source(pyx)) if pyx.is_file() else []
    return {key: re.findall(r"""[^\s,\[\]"']+""", value) for key, value in pairs}


def hides_entry_point(source: Path) -> bool:
    """Returns whether the source declares its PyInit_ function without PyMODINIT_FUNC.

    Such a function is exported only if all symbols are visible by default.
    """
    return source.is_file() and bool(_BARE_ENTRY_POINT.search(_read_source(source)))


def _included_names(file: Path) -> Iterator[str]:
    """Yields the relative paths that a file may include or cimport. Not all of them exist."""
    text = _read_source(file)
    yield from _C_INCLUDE.findall(text)
    if file.suffix not in CYTHON_SUFFIXES:
        return
    yield from [file.with_suffix(".pxd").name, *_CYTHON_INCLUDE.findall(text)]
    for package, imported in _CIMPORT.findall(text):
        level = len(package) - len(package.lstrip("."))
        start = "../" * (level - 1) + package.lstrip(".").replace(".", "/")
        members = (
            each.split()[0].replace(".", "/") for each in imported.split(",") if each.strip()
        )
        for path in [start, *(f"{start or '.'}/{member}" for member in members)]:
            yield from (f"{path}.pxd", f"{path or '.'}/__init__.pxd")


def _read_source(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_MAX_BYTES)


def _is_file(path: Path) -> bool:
    """Returns whether the path is a file, even if it is too long or malformed to look up."""
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False
