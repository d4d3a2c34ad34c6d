"""Search paths that hold in site-packages."""

import posixpath
import re
from collections.abc import Iterable

_ORIGIN = re.compile(r"\$(?:ORIGIN|\{ORIGIN\})(?:/(.*))?")
_BUILD_TREE = re.compile(r"(^|/)_solib_|\.runfiles(/|$)")


def reached(entries: Iterable[str], folder: str) -> dict[str, str]:
    """The entries that still mean something for a binary in `folder`, and where each leads."""
    return resolved((entry for entry in entries if not _BUILD_TREE.search(entry)), folder)


def resolved(entries: Iterable[str], folder: str) -> dict[str, str]:
    """Where each entry that starts with $ORIGIN leads."""
    matches = map(_ORIGIN.fullmatch, entries)
    return {match[0]: _resolve(folder, match[1] or "") for match in matches if match}


def rewrite(entries: Iterable[str], folder: str, needed: Iterable[str]) -> list[str]:
    """Keeps the user's own $ORIGIN entries, and adds one for each `needed` folder they miss."""
    kept = reached(entries, folder)
    missing = [target for target in dict.fromkeys(needed) if target not in kept.values()]
    return [*kept, *(_entry(folder, target) for target in missing)]


def _resolve(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative.lstrip("/")))
    return "" if path == "." else path


def _entry(folder: str, target: str) -> str:
    relative = posixpath.relpath(f"/{target}", f"/{folder}")
    return "$ORIGIN" if relative == "." else f"$ORIGIN/{relative}"
