"""The few exported symbols of a binary that a reader should see, and a count of the others.

A C++ binary exports thousands of instances of other people's templates, and they change with
every compiler. Names are taken apart by the Itanium C++ ABI, section 5.1.
"""

import collections
import contextlib
import re
from collections.abc import Collection, Iterator, Sequence

import pycxxfilt

from bazelwheel.reports.names import Names
from bazelwheel.reports.rows import Row

_SHOWN, _SHOWN_SCOPES = 10, 6
_STANDARD = "std"
# Past the marks of tables, guards, thunks, local names and qualifiers comes the outermost scope.
_SCOPE = re.compile(
    r"_Z(?:T[VTISHW]|G[VR]|T[hv](?:n?\d+_)+|Z|P|K)*(N?)[rVK]*[RO]?(S[tabsiod]|\d{1,3})"
)
# A reference to an earlier part of a name can double its length when it is demangled.
_REFERENCE = re.compile(r"[ST][0-9A-Z]*_|Dp")
_MAX_REFERENCES, _MAX_LENGTH = 16, 500


def rows(symbols: Names, own_names: Collection[str]) -> list[Row]:
    """A symbol comes early if its scope, or its name in C, begins with one of `own_names`."""
    own = tuple(filter(None, (_plain(name) for name in own_names)))
    shown: list[Row] = []
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for sign, verb, names in (("-", "removed", symbols.removed), ("+", "added", symbols.added)):
        chosen = _most_telling(names, own)
        # A constructor has several symbols, which all read the same.
        shown += [Row(sign, text) for text in dict.fromkeys(map(_demangled, chosen))]
        for name in sorted(set(names) - set(chosen)):
            counts[_scope(name)][verb] += 1
    return [*shown, *_summary(counts)]


def _most_telling(names: Sequence[str], own: tuple[str, ...]) -> list[str]:
    def rank(name: str) -> tuple[bool, bool, int, str]:
        is_own = name.startswith("Py") or _plain(_scope(name) or name).startswith(own)
        return not is_own, name.startswith("_Z"), len(name), name

    return sorted((name for name in names if _scope(name) != _STANDARD), key=rank)[:_SHOWN]


def _summary(counts: dict[str, collections.Counter[str]]) -> Iterator[Row]:
    standard, others = counts.pop(_STANDARD, None), counts.pop("", collections.Counter())
    scopes = sorted(counts, key=lambda scope: (-counts[scope].total(), scope))
    for scope in scopes[:_SHOWN_SCOPES]:
        yield Row("~", f"{scope}::*", f", not listed: {_counted(counts[scope])}")
    for scope in scopes[_SHOWN_SCOPES:]:
        others += counts[scope]
    if others:
        yield Row("", "", f"others, not listed: {_counted(others)}")
    if standard:
        yield Row("", "", f"of the C++ standard library, not listed: {_counted(standard)}")


def _counted(count: collections.Counter[str]) -> str:
    return " and ".join(f"{count[verb]:,} {verb}" for verb in ("removed", "added") if count[verb])


def _scope(symbol: str) -> str:
    """Its outermost namespace or class. Empty if it has none."""
    if not (match := _SCOPE.match(symbol)):
        return ""
    is_nested, start = match.groups()
    name = symbol[match.end() :][: int(start)] if start.isdigit() else _STANDARD
    if name == _STANDARD or name.startswith(("__gnu_", "__cxxabi")):
        return _STANDARD
    return name if is_nested else ""


def _plain(name: str) -> str:
    return name.lower().lstrip("_").removeprefix("lib")


def _demangled(symbol: str) -> str:
    is_modest = len(symbol) <= _MAX_LENGTH and len(_REFERENCE.findall(symbol)) <= _MAX_REFERENCES
    if is_modest and symbol.isascii() and symbol.startswith(("_Z", "_R")):
        with contextlib.suppress(ValueError):
            return pycxxfilt.demangle(symbol) or symbol
    return symbol
