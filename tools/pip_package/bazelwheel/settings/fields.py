"""Declares settings as the fields of a dataclass, and reads a TOML table into such a dataclass.

Each field has a parser, which takes the value from TOML and returns the value for the field. For a
bad value a parser only has to raise, because the message comes from the field's declaration.
"""

import dataclasses
import difflib
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from bazelwheel.errors import BazelwheelError, raise_all

_Table = TypeVar("_Table")
# Parsers need not check types, so whatever a value of the wrong type raises means a bad value.
# The last three come from compiling a regular expression.
_BAD_VALUE_ERRORS = (
    AttributeError,
    KeyError,
    TypeError,
    ValueError,
    re.error,
    OverflowError,
    RecursionError,
)
_UNITS = {"b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def setting(parse: Callable[[Any], object], expected: str, doc: str, default: object = None) -> Any:
    """Declares a field of a dataclass as a setting. Its key in TOML has "-" in place of "_".

    `expected` completes the sentence "It must be ..." in the error for a bad value. Both it and
    `doc` go into docs/reference.md.
    """
    metadata = {"parse": parse, "expected": expected, "doc": doc}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)


def parse_table(kind: type[_Table], table: Mapping[str, Any], subject: str) -> _Table:
    """Reads a TOML table into the dataclass `kind`. `subject` names the table in errors.

    All unknown keys and bad values are reported together.
    """
    fields = _fields_by_key(kind)
    values, errors = {}, []
    for key, value in table.items():
        if key not in fields:
            close = difflib.get_close_matches(key, fields, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(fields)}."
            errors.append(BazelwheelError(subject, f"{key!r} is not a setting", remedy))
            continue
        field = fields[key]
        try:
            values[field.name] = field.metadata["parse"](value)
        except _BAD_VALUE_ERRORS:
            remedy = f"It must be {field.metadata['expected']}."
            errors.append(BazelwheelError(subject, f"{key} is {value!r}", remedy))
    raise_all(errors)
    return kind(**values)


def _fields_by_key(kind: Any) -> dict[str, dataclasses.Field[Any]]:
    return {field.name.replace("_", "-"): field for field in dataclasses.fields(kind)}


def matching(pattern: str) -> Callable[[Any], str]:
    """Returns a parser for the strings that match the regular expression as a whole."""

    def parse(value: Any) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError
        return str(value)

    return parse


def size(value: Any) -> int:
    """Parses a size such as "15 MB", "1.5GiB" or 2000 into a number of bytes."""
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]*)", str(value).lower())
    if not match or (unit := match[2] or "b") not in _UNITS:
        raise ValueError
    return int(float(match[1]) * _UNITS[unit])


def strings(value: Any) -> list[str]:
    """Parses a list of strings, none of which may be empty or hold a NUL."""
    if not isinstance(value, list):
        raise ValueError
    return [matching(r"[^\0]+")(each) for each in value]


def boolean(value: Any) -> bool:
    """Parses true or false."""
    if not isinstance(value, bool):
        raise ValueError
    return value
