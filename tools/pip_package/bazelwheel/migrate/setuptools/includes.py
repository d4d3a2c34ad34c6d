"""Finds the project's files that a source includes. Bazel has to be told of each one."""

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
_BUILD_SETTING = re.compile(r"(?m)^#\s*distutils\s*:\s*(\w+)\s*=(.*)")


def closure(sources: Iterable[Path], search_path: Sequence[Path]) -> set[Path]:
    """The sources and all that they may include, whatever the conditions around it."""
    found, pending = set(), list(sources)
    while pending:
        if (file := pending.pop()) not in found and file.is_file():
            found.add(file)
            for name in _names(file):
                places = (folders.normal(folder / name) for folder in (file.parent, *search_path))
                pending += [place for place in places if _is_file(place)][:1]
    return found


def build_settings(pyx: Path) -> dict[str, list[str]]:
    """Cython takes arguments of an Extension from comments like `# distutils: language = c++`."""
    pairs = _BUILD_SETTING.findall(_text(pyx)) if pyx.is_file() else []
    return {key: re.findall(r"""[^\s,\[\]"']+""", value) for key, value in pairs}


def hides_entry_point(source: Path) -> bool:
    """Without PyMODINIT_FUNC, a module's entry point is exported only if everything is."""
    return source.is_file() and bool(_BARE_ENTRY_POINT.search(_text(source)))


def _names(file: Path) -> Iterator[str]:
    text = _text(file)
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


def _text(file: Path) -> str:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_MAX_BYTES)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False
