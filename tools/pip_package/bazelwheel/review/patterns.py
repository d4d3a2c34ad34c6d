"""Path patterns as CODEOWNERS has them: those of gitignore, without negation and ranges."""

import functools
import re
from collections.abc import Iterable

_WILDCARDS = {"*": "[^/]*", "?": "[^/]"}


def matches(patterns: Iterable[str], path: str) -> bool:
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    names = re.sub(r"(\*\*/)+", "**/", pattern).strip("/").split("/")
    start = "" if "/" in pattern.rstrip("/") or pattern == "/" else "(?:.*/)?"
    body = "".join("(?:.*/)?" if name == "**" else f"{_name(name)}/" for name in names[:-1])
    if names[-1] in ("", "**"):
        return re.compile(f"{start}{body}.+", re.DOTALL)
    # Unlike in gitignore, `docs/*` does not reach into subfolders.
    below = "/.+" if pattern.endswith("/") else "" if names[-1] == "*" else "(?:/.+)?"
    return re.compile(f"{start}{body}{_name(names[-1])}{below}", re.DOTALL)


def _name(text: str) -> str:
    pieces = re.findall(r"\\.|\*+|.", text, re.DOTALL)
    return "".join(_WILDCARDS.get(piece[0]) or re.escape(piece[-1]) for piece in pieces)
