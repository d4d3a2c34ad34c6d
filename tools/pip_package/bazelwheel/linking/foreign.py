"""Binaries for systems that no manylinux tag describes."""

import re
from collections.abc import Iterable
from pathlib import Path

from bazelwheel.errors import UnsupportedError
from bazelwheel.linking.binary import Binary
from bazelwheel.wheel.manifest import Entry

_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
_MUSL = re.compile(r"libc\.so|libc\.musl-.*|ld-musl-.*")


def refuse(binaries: Iterable[Binary], others: Iterable[Entry]) -> None:
    """A program for another system may be mere data, and so may a library beside Linux ones."""
    placed = [binary for binary in binaries if binary.path]
    for binary in placed:
        if any(map(_MUSL.fullmatch, binary.facts.needed)):
            raise _unsupported(binary, "musl")
    suffixes = (".so", ".pyd") if placed else (".so", ".pyd", ".dll", ".dylib")
    for entry in others:
        if (entry.path or "").endswith(suffixes) and (system := _system(Path(entry.source))):
            raise _unsupported(f"{entry.path} ({entry.target})", system)


def _system(file: Path) -> str | None:
    with file.open("rb") as stream:
        start = stream.read(4)
    return "macOS" if start in _MACH_O else "Windows" if start.startswith(b"MZ") else None


def _unsupported(subject: object, system: str) -> UnsupportedError:
    return UnsupportedError(
        f"{subject} is built for {system}, and bazelwheel makes wheels only for Linux with glibc."
    )
