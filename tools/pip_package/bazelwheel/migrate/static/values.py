"""What an expression can stand for, besides plain strings, numbers, lists and dictionaries."""

import ast
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any


@dataclasses.dataclass(frozen=True)
class Unknown:
    """A value that only running the file would give."""

    origin: str
    """The expression and its place, for the user to look up."""


@dataclasses.dataclass(frozen=True)
class Foreign(Unknown):
    """Something from a library or another repository, of which only the dotted name is known."""

    name: str


@dataclasses.dataclass
class Record:
    """An object with attributes: a module, a struct or an Extension."""

    fields: dict[str, Any]


class Lazy:
    """An imported name. Its file is read only if the name is used."""

    def __init__(self, find: Callable[[], Any], fallback: Unknown) -> None:
        self._find: Callable[[], Any] | None = find
        self._value: Any = fallback

    def resolve(self) -> Any:
        """A name that leads back to itself is unknown. A package's extension module does so."""
        find, self._find = self._find, None
        if find:
            self._value = find()
        return self._value


def resolved(value: Any) -> Any:
    return value.resolve() if isinstance(value, Lazy) else value


@dataclasses.dataclass(frozen=True)
class Model:
    """Our stand-in for a function, which copes with arguments that are not known."""

    call: Callable[..., Any]


@dataclasses.dataclass(eq=False)
class Scope:
    file: Path
    names: dict[str, Any] = dataclasses.field(default_factory=dict)
    outer: "Scope | None" = None
    doubtful_return: Unknown | None = None
    """The condition under which the function may have returned already."""


@dataclasses.dataclass(frozen=True)
class Function:
    """One that the project defines."""

    node: ast.FunctionDef
    scope: Scope


@dataclasses.dataclass(frozen=True)
class Branches:
    """One call of select()."""

    by_condition: dict[Any, Any]


@dataclasses.dataclass(frozen=True)
class Select:
    """Calls of select() and plain values, joined by + or |."""

    parts: tuple[Any, ...]

    def __add__(self, other: Any) -> "Select":
        return Select((*self.parts, *(other.parts if isinstance(other, Select) else [other])))

    def __radd__(self, other: Any) -> "Select":
        return Select((other, *self.parts))

    __or__, __ror__ = __add__, __radd__


def first_unknown(value: Any) -> Unknown | None:
    """The first part of a value that is not known, at any depth."""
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
    """The known strings of a list, with those of every branch if it has a select()."""
    match value:
        case str():
            return [value]
        case list(parts) | tuple(parts) | Select(parts):
            return [text for part in parts for text in strings_in(part)]
        case Branches(by_condition):
            return strings_in(list(by_condition.values()))
    return []
