"""Adds lines to the start of a package's __init__.py, which help its modules find libraries."""

import codecs
import collections
import contextlib
import functools
import io
import posixpath
import tokenize
from collections.abc import Callable, Mapping, Sequence

_SEARCH = """\
def _add_dll_folders():  # bazelwheel added this, so that Windows finds the wheel's DLLs.
    import os
    for name in {folders!a}:
        folder = os.path.abspath(os.path.join(os.path.dirname(__file__), name))
        if os.path.isdir(folder):
            os.add_dll_directory(folder)
_add_dll_folders()
del _add_dll_folders
"""
# A library that fails to load is passed over, since the import that needs it will say why.
_LOAD = """\
def _load_libraries():  # bazelwheel added this, for libraries that pip installed in another folder.
    import os, sys
    paths = {paths!a}
    here = os.path.join(os.path.dirname(__file__), {top!a})
    if all(os.path.isfile(os.path.join(here, path)) for path in paths):
        return
    import contextlib, ctypes
    for path in paths:
        places = (os.path.join(each, path) for each in [here, *sys.path] if isinstance(each, str))
        for file in filter(os.path.isfile, places):
            with contextlib.suppress(OSError):
                ctypes.CDLL(os.path.abspath(file))
                break
_load_libraries()
del _load_libraries
"""
_NOT_CODE = (tokenize.COMMENT, tokenize.ENCODING, tokenize.NL)


def edits(
    searching: Mapping[str, Sequence[str]], loading: Mapping[str, Sequence[str]]
) -> dict[str, Callable[[bytes], bytes]]:
    """Returns the change to make to each __init__.py, by its path in the wheel.

    `searching` has the folders that each tells Windows of, and `loading` the libraries that it
    loads. Both are relative to site-packages.
    """
    lines: dict[str, str] = collections.defaultdict(str)
    for file, folders in searching.items():
        lines[file] += _SEARCH.format(folders=[_relative(each, file) for each in folders])
    for file, paths in loading.items():
        lines[file] += _LOAD.format(paths=list(paths), top=_relative("", file))
    return {file: functools.partial(_with_first, text) for file, text in lines.items()}


def _relative(folder: str, file: str) -> str:
    return posixpath.relpath(f"/{folder}", posixpath.dirname(f"/{file}"))


def _with_first(code: str, source: bytes) -> bytes:
    mark = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
    lines = source.removeprefix(mark).splitlines(keepends=True)
    count = _lines_that_must_come_first(lines)
    before, after = b"".join(lines[:count]), b"".join(lines[count:])
    separator = b"\n" if before and not before.endswith((b"\n", b"\r")) else b""
    return mark + before + separator + code.encode() + after


def _lines_that_must_come_first(lines: Sequence[bytes]) -> int:
    """Counts the lines of leading comments, of the docstring and of imports from __future__.

    Only the start of the file is read, so the rest may have the syntax of a newer Python.
    """
    # Python ends a line at a lone carriage return, and its tokenize module does not.
    text = b"".join(line.rstrip(b"\r\n") + b"\n" for line in lines)
    statement: list[tokenize.TokenInfo] = []
    is_first = True
    with contextlib.suppress(SyntaxError, tokenize.TokenError, UnicodeError):
        for token in tokenize.tokenize(io.BytesIO(text).readline):
            if token.type == tokenize.NEWLINE:
                if not (_is_future_import(statement) or (is_first and _is_docstring(statement))):
                    break
                statement, is_first = [], False
            elif token.type not in _NOT_CODE:
                statement.append(token)
    return statement[0].start[0] - 1 if statement else len(lines)


def _is_future_import(statement: Sequence[tokenize.TokenInfo]) -> bool:
    return [token.string for token in statement[:2]] == ["from", "__future__"]


def _is_docstring(statement: Sequence[tokenize.TokenInfo]) -> bool:
    return all(token.type == tokenize.STRING or token.string in "()" for token in statement)
