"""Formats names and sizes for messages.

Text from a wheel or a pull request is untrusted. `plain` and `code` keep it from acting as an
escape sequence in a terminal, or as markup in Markdown.
"""

import re
from collections.abc import Collection

_NAMES_SHOWN = 4


def plain(text: str) -> str:
    """Returns the text on one line, with each unprintable character escaped as Python would."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def code(text: str) -> str:
    """Returns the text as a Markdown code span, where links, mentions and HTML have no effect.

    Do not put the result in a table, because a `|` ends a cell even inside a code span.
    """
    text = plain(text)
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text.strip() else f"`{text}`"


def size(count: int) -> str:
    """Formats a number of bytes in decimal units, such as "3.2 MB"."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if abs(count) >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count} B"


def some(names: Collection[str]) -> str:
    """Joins the first few names in alphabetical order, and counts the rest."""
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(sorted(names)[:_NAMES_SHOWN]) + more
