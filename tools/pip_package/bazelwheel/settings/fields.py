"""Reads a TOML table into a dataclass, each of whose fields has its parser and what it expects."""

import dataclasses
import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from bazelwheel.errors import BazelwheelError, raise_all

_Table = TypeVar("_Table")
_TOO_MUCH = (OverflowError, RecursionError)  # Of a regular expression.
_UNITS = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def setting(parse: Callable[[Any], object], expected: str, doc: str, default: object = None) -> Any:
    metadata = {"parse": parse, "expected": expected, "doc": doc}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)


def parse_table(kind: type[_Table], table: Mapping[str, Any], subject: str) -> _Table:
    values: dict[str, Any] = {}
    raise_all(list(_parse_into(values, kind, table, subject)))
    return kind(**values)


def matching(pattern: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError
        return str(value)

    return parse


def size(value: Any) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]*)", str(value).lower())
    if not match or (match[2] or "b") not in _UNITS:
        raise ValueError
    return int(float(match[1]) * _UNITS[match[2] or "b"])


def strings(value: Any) -> list[str]:
    if not isinstance(value, list):
        raise ValueError
    return [matching(r"[^\0]+")(each) for each in value]


def boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError
    return value


def _parse_into(
    values: dict[str, Any], kind: Any, table: Mapping[str, Any], subject: str
) -> Iterator[BazelwheelError]:
    fields = {field.name.replace("_", "-"): field for field in dataclasses.fields(kind)}
    for key, value in table.items():
        if key not in fields:
            close = difflib.get_close_matches(key, fields, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(fields)}."
            yield BazelwheelError(subject, f"{key!r} is not a setting", remedy)
            continue
        field = fields[key]
        try:
            values[field.name] = field.metadata["parse"](value)
        except (AttributeError, KeyError, TypeError, ValueError, re.error, *_TOO_MUCH):
            remedy = f"It must be {field.metadata['expected']}."
            yield BazelwheelError(subject, f"{key} is {value!r}", remedy)
