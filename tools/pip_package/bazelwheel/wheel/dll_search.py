"""Adds the lines to a package's __init__.py that tell Windows where the wheel's DLLs are."""

import codecs
import contextlib
import io
import posixpath
import tokenize
from collections.abc import Sequence

_LINES = """\
def _add_dll_folders():  # bazelwheel added this, so that Windows finds the wheel's DLLs.
    import os
    for name in {folders!a}:
        folder = os.path.abspath(os.path.join(os.path.dirname(__file__), name))
        if os.path.isdir(folder):
            os.add_dll_directory(folder)
_add_dll_folders()
del _add_dll_folders
"""
_NOT_CODE = (tokenize.COMMENT, tokenize.ENCODING, tokenize.NL)


def with_search(path: str, folders: Sequence[str], source: bytes) -> bytes:
    """Returns the source of the file at `path`, with those folders of the wheel added first."""
    relative = [posixpath.relpath(f"/{each}", posixpath.dirname(f"/{path}")) for each in folders]
    mark = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
    lines = source.removeprefix(mark).splitlines(keepends=True)
    count = _lines_that_must_come_first(lines)
    before, after = b"".join(lines[:count]), b"".join(lines[count:])
    separator = b"\n" if before and not before.endswith((b"\n", b"\r")) else b""
    return mark + before + separator + _LINES.format(folders=relative).encode() + after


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
