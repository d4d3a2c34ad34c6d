"""Helpers for renaming a binary and changing a copy of it, whatever its format."""

import hashlib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.native.model import NativeFile, Patches


def stripped(source: Path, command: Sequence[str], scratch: Path) -> Path:
    """Returns a copy in the folder `scratch`, made by a strip tool with its options."""
    run(source, [*command, "-o", str(scratch / "stripped"), str(source)])
    return scratch / "stripped"


def apply(patches: Patches, path: Path) -> None:
    """Writes the patches into the file."""
    with path.open("r+b") as file:
        for offset, replacement in patches.items():
            file.seek(offset)
            file.write(replacement)


def run(subject: Path, command: Sequence[str]) -> None:
    """Runs a tool on a copy of the binary `subject`."""
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise BazelwheelError(
            subject,
            f"{Path(command[0]).name} failed: {result.stderr.strip()}",
            "Check the free disk space, and that it is a complete binary for the right platform.",
        )


def hashed_name(library: NativeFile, name: str, salt: str = "") -> str:
    """Returns the name with a hash of the library's contents and of `salt` before its first dot."""
    with library.source.open("rb") as stream:
        digest = hashlib.file_digest(stream, lambda: hashlib.sha256(salt.encode()))
    stem, dot, rest = name.partition(".")
    return f"{stem}-{digest.hexdigest()[:8]}{dot}{rest}"


def aligned(size: int, unit: int) -> int:
    """Rounds a size up to a multiple of `unit`."""
    return -(-size // unit) * unit
