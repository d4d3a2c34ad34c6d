"""Matches paths against the patterns of CODEOWNERS, which the review policy uses too.

They are the patterns of .gitignore, without negation (`!`) and character ranges (`[a-z]`).
"""

import functools
import re
from collections.abc import Iterable

_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}
_ANY_FOLDERS = "(?:.*/)?"


def matches(patterns: Iterable[str], path: str) -> bool:
    """Returns whether any pattern matches the path, which is relative to the repository's top."""
    return any(_compile(pattern).fullmatch(path) for pattern in patterns)


@functools.cache
def _compile(pattern: str) -> re.Pattern[str]:
    *folders, last = re.sub(r"(\*\*/)+", "**/", pattern).strip("/").split("/")
    # A slash at the start or in the middle ties the pattern to the top of the repository.
    is_anchored = "/" in pattern.rstrip("/") or pattern == "/"
    regex = "" if is_anchored else _ANY_FOLDERS
    regex += "".join(_ANY_FOLDERS if name == "**" else f"{_translate(name)}/" for name in folders)
    if last in ("", "**"):
        regex += ".+"
    elif pattern.endswith("/"):
        regex += f"{_translate(last)}/.+"
    elif last == "*":
        # Unlike in .gitignore, `docs/*` does not match the files in subfolders of docs.
        regex += _translate(last)
    else:
        regex += f"{_translate(last)}(?:/.+)?"
    return re.compile(regex, re.DOTALL)


def _translate(name: str) -> str:
    """Returns the regular expression for one file or folder name of a pattern."""
    # Each piece is an escaped character, a run of stars, or any other single character.
    pieces = re.findall(r"\\.|\*+|.", name, re.DOTALL)
    return "".join(_WILDCARDS.get(piece[0]) or re.escape(piece[-1]) for piece in pieces)
