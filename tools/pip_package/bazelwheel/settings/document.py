"""Reads pyproject.toml, and the small text files that it names."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError

MAX_BYTES = 1 << 20


def read_text(file: Path) -> str:
    """Takes a byte-order mark as editors and PowerShell write it, and any line ending."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BazelwheelError(file, "is larger than 1 MiB", "Check that it is the right file.")
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BazelwheelError(file, f"line {line} is not UTF-8", "Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read(pyproject: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(pyproject))
    except tomllib.TOMLDecodeError as error:
        raise BazelwheelError(pyproject, str(error), "Correct the TOML there.") from error
    except RecursionError as error:
        raise BazelwheelError(pyproject, "is nested too deeply", "Flatten it.") from error
