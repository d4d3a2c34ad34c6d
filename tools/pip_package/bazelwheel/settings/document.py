"""Reads pyproject.toml, and the small text files that it names."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError

MAX_BYTES = 1 << 20
README_TYPES = {".md": "text/markdown", ".rst": "text/x-rst"}


def read_text(file: Path, limit: int = MAX_BYTES) -> str:
    return decode(_start(file, limit), file, limit)


def read(pyproject: Path) -> dict[str, Any]:
    return parse(_start(pyproject, MAX_BYTES), pyproject)


def decode(data: bytes, subject: object, limit: int = MAX_BYTES) -> str:
    """Takes a byte-order mark as editors and PowerShell write it, and any line ending."""
    if len(data) > limit:
        cause = f"is larger than {limit / 2**20:.3g} MiB"
        raise BazelwheelError(subject, cause, "Check that it is the right file.")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BazelwheelError(subject, f"line {line} is not UTF-8", "Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse(data: bytes, subject: object) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(data, subject))
    except tomllib.TOMLDecodeError as error:
        raise BazelwheelError(subject, str(error), "Correct the TOML there.") from error
    except RecursionError as error:
        raise BazelwheelError(subject, "is nested too deeply", "Flatten it.") from error


def lines(text: str) -> list[str]:
    """As in a requirements file, a comment starts with a # that is not inside a word."""
    bare = (re.sub(r"(^|\s)#.*", "", line) for line in text.replace("\\\n", "").splitlines())
    return list(filter(None, map(str.strip, bare)))


def _start(file: Path, limit: int) -> bytes:
    with file.open("rb") as stream:
        return stream.read(limit + 1)
