"""Reads pyproject.toml and other small text files, with a size limit and clear errors."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError

MAX_BYTES = 1 << 20
README_TYPES = {".md": "text/markdown", ".rst": "text/x-rst"}


def read(pyproject: Path) -> dict[str, Any]:
    """Reads and parses a TOML file."""
    return parse(_read_past_limit(pyproject, MAX_BYTES), pyproject)


def read_text(file: Path, limit: int = MAX_BYTES) -> str:
    """Reads a text file of at most `limit` bytes, and decodes it as `decode` does."""
    return decode(_read_past_limit(file, limit), file, limit)


def decode(data: bytes, subject: object, limit: int = MAX_BYTES) -> str:
    """Decodes the content of a text file, and turns every line ending into a newline.

    It accepts UTF-8, and also the byte-order mark and the UTF-16 that some editors and PowerShell
    write. `subject` names the file in errors.
    """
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
    """Parses the content of a TOML file. `subject` names the file in errors."""
    try:
        return tomllib.loads(decode(data, subject))
    except tomllib.TOMLDecodeError as error:
        raise BazelwheelError(subject, str(error), "Correct the TOML there.") from error
    except RecursionError as error:
        remedy = "Use fewer levels of arrays and inline tables."
        raise BazelwheelError(subject, "is nested too deeply", remedy) from error


def lines(text: str) -> list[str]:
    """Returns the lines of a list such as requirements.txt, without comments and blank lines.

    A comment starts at a # that is not inside a word, and a final backslash continues a line.
    """
    joined = text.replace("\\\n", "")
    stripped = (re.sub(r"(^|\s)#.*", "", line).strip() for line in joined.splitlines())
    return [line for line in stripped if line]


def _read_past_limit(file: Path, limit: int) -> bytes:
    """Reads at most one byte more than the limit, which is enough to tell that it is exceeded."""
    with file.open("rb") as stream:
        return stream.read(limit + 1)
