"""Chooses the few changed symbols of a binary that a reader should see, and counts the others.

A C++ binary exports thousands of instances of other projects' templates, and those change with
every compiler. Mangled names are parsed as in section 5.1 of the Itanium C++ ABI.
"""

import collections
import contextlib
import re
from collections.abc import Collection, Iterator, Sequence

import pycxxfilt

from bazelwheel.examine.diff_files import NameChanges
from bazelwheel.examine.diff_rows import Row

_SYMBOLS_SHOWN, _SCOPES_SHOWN = 10, 6
_STD = "std"
# This skips the markers of vtables, guard variables, thunks, local names and qualifiers. It then
# captures an "N" if the name is nested, and the length or abbreviation of the first name.
_OUTERMOST_NAME = re.compile(
    r"_Z(?:T[VTISHW]|G[VR]|T[hv](?:n?\d+_)+|Z|P|K)*(N?)[rVK]*[RO]?(S[tabsiod]|\d{1,3})"
)
# Each reference to an earlier part of a name can double the demangled length, so a symbol with
# too many of them stays mangled.
_BACK_REFERENCE = re.compile(r"[ST][0-9A-Z]*_|Dp")
_MAX_BACK_REFERENCES, _MAX_MANGLED_LENGTH = 16, 500

_CountsByScope = dict[str, collections.Counter[str]]
"""For each scope, how many of its unlisted symbols were "removed" and how many "added"."""


def symbol_rows(symbols: NameChanges, own_names: Collection[str]) -> list[Row]:
    """Returns rows for the most interesting symbols, followed by counts of the rest.

    A symbol is preferred if its C++ scope, or its C name, begins with one of `own_names`.
    """
    own_prefixes = tuple(filter(None, map(_simplified, own_names)))
    shown: list[Row] = []
    counts: _CountsByScope = collections.defaultdict(collections.Counter)
    for sign, verb, names in (("-", "removed", symbols.removed), ("+", "added", symbols.added)):
        chosen = _most_interesting(names, own_prefixes)
        # A constructor has several symbols that demangle to the same text, which is shown once.
        shown += [Row(sign, text) for text in dict.fromkeys(map(_demangled, chosen))]
        for name in sorted(set(names) - set(chosen)):
            counts[_scope(name)][verb] += 1
    return [*shown, *_count_rows(counts)]


def _most_interesting(symbols: Sequence[str], own_prefixes: tuple[str, ...]) -> list[str]:
    """Prefers the project's own symbols, then C over C++, and then short names."""

    def rank(symbol: str) -> tuple[bool, bool, int, str]:
        name = _simplified(_scope(symbol) or symbol)
        is_own = symbol.startswith("Py") or name.startswith(own_prefixes)
        return not is_own, symbol.startswith("_Z"), len(symbol), symbol

    return sorted((each for each in symbols if _scope(each) != _STD), key=rank)[:_SYMBOLS_SHOWN]


def _count_rows(counts: _CountsByScope) -> Iterator[Row]:
    standard, others = counts.pop(_STD, None), counts.pop("", collections.Counter())
    scopes = sorted(counts, key=lambda scope: (-counts[scope].total(), scope))
    for scope in scopes[:_SCOPES_SHOWN]:
        yield Row("~", f"{scope}::*", f", not listed: {_count_text(counts[scope])}")
    for scope in scopes[_SCOPES_SHOWN:]:
        others += counts[scope]
    if others:
        yield Row("", "", f"others, not listed: {_count_text(others)}")
    if standard:
        yield Row("", "", f"of the C++ standard library, not listed: {_count_text(standard)}")


def _count_text(count: collections.Counter[str]) -> str:
    return " and ".join(f"{count[verb]:,} {verb}" for verb in ("removed", "added") if count[verb])


def _scope(symbol: str) -> str:
    """Returns a symbol's outermost namespace or class, or "" if it has none."""
    if not (match := _OUTERMOST_NAME.match(symbol)):
        return ""
    is_nested, length = match.groups()
    # The only abbreviations are those for the standard library.
    name = symbol[match.end() :][: int(length)] if length.isdigit() else _STD
    if name == _STD or name.startswith(("__gnu_", "__cxxabi")):
        return _STD
    return name if is_nested else ""


def _simplified(name: str) -> str:
    return name.lower().lstrip("_").removeprefix("lib")


def _demangled(symbol: str) -> str:
    is_safe = (
        len(symbol) <= _MAX_MANGLED_LENGTH
        and len(_BACK_REFERENCE.findall(symbol)) <= _MAX_BACK_REFERENCES
    )
    if is_safe and symbol.isascii() and symbol.startswith(("_Z", "_R")):
        with contextlib.suppress(ValueError):
            return pycxxfilt.demangle(symbol) or symbol
    return symbol
