"""Keeps other people's text from acting as markup, in a terminal or in Markdown."""

import re
from collections.abc import Collection

_NAMES_SHOWN = 4


def plain(text: str) -> str:
    """On one line, with nothing that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def code(text: str) -> str:
    """A Markdown code span, in which links, mentions and HTML are all inert. Not for tables."""
    text = plain(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"`{text}`"


def size(count: int) -> str:
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if abs(count) >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count} B"


def some(names: Collection[str]) -> str:
    """Joins the first few names in alphabetical order, and counts the rest."""
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + more
