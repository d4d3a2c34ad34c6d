"""The interpreter's values, other than plain strings, numbers, lists and dictionaries."""

import ast
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any


@dataclasses.dataclass(frozen=True)
class Unknown:
    """A value that could be found only by running the file."""

    origin: str
    """The expression and its location, worded for a message to the user."""


@dataclasses.dataclass(frozen=True)
class External(Unknown):
    """An object from a library or another repository, of which only the dotted name is known."""

    name: str


@dataclasses.dataclass
class Record:
    """An object with attributes: a module, a struct or an Extension."""

    fields: dict[str, Any]


class Lazy:
    """An imported name, whose file is read only if the name is used."""

    def __init__(self, find: Callable[[], Any], fallback: Unknown) -> None:
        self._find: Callable[[], Any] | None = find
        self._value: Any = fallback

    def resolve(self) -> Any:
        """Returns the value, looking it up on the first call.

        A lookup that leads back to the same name gets the unknown fallback. That happens when a
        package imports its own extension module.
        """
        find, self._find = self._find, None
        if find:
            self._value = find()
        return self._value


@dataclasses.dataclass(frozen=True)
class StandIn:
    """An imitation of a function, which is called even if some of its arguments are unknown."""

    call: Callable[..., Any]
    """The imitation, which takes the list of arguments, the keywords and the caller's Scope."""


@dataclasses.dataclass(eq=False)
class Scope:
    """The variables of a module, a function call or a comprehension."""

    file: Path
    names: dict[str, Any] = dataclasses.field(default_factory=dict)
    outer: "Scope | None" = None
    unknown_return: Unknown | None = None
    """The unknown condition under which the function may already have returned, if any."""


@dataclasses.dataclass(frozen=True)
class Function:
    """A function or macro that the project defines, with the scope that it was defined in."""

    node: ast.FunctionDef
    scope: Scope


@dataclasses.dataclass(frozen=True)
class Branches:
    """The branches of a single select() call."""

    by_condition: dict[Any, Any]


@dataclasses.dataclass(frozen=True)
class Select:
    """A configurable value: select() calls and plain values, joined by `+` or `|`."""

    parts: tuple[Any, ...]

    def __add__(self, other: Any) -> "Select":
        return Select((*self.parts, *(other.parts if isinstance(other, Select) else [other])))

    def __radd__(self, other: Any) -> "Select":
        return Select((other, *self.parts))

    __or__, __ror__ = __add__, __radd__


def first_unknown(value: Any) -> Unknown | None:
    """Returns the first Unknown in a value, at any depth, or None if it is fully known."""
    match value:
        case Unknown():
            return value
        case dict():
            return first_unknown([*value, *value.values()])
        case list() | tuple() | set():
            return next(filter(None, map(first_unknown, value)), None)
        case Select(parts) | Branches(parts):
            return first_unknown(parts)
    return None


def strings_in(value: Any) -> list[str]:
    """Returns the known strings in a string or nested list, with every branch of a select()."""
    match value:
        case str():
            return [value]
        case list(parts) | tuple(parts) | Select(parts):
            return [text for part in parts for text in strings_in(part)]
        case Branches(by_condition):
            return strings_in(list(by_condition.values()))
    return []


def resolved(value: Any) -> Any:
    """Returns the value behind a Lazy, and any other value as it is."""
    return value.resolve() if isinstance(value, Lazy) else value
