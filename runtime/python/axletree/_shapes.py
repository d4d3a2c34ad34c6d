"""Shapes and axes, as callers write them."""

import operator
from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

from axletree.errors import InvalidArgumentError

Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


def as_ints(op: str, name: str, value: Ints) -> tuple[int, ...]:
    """Turn one integer, or a tuple or list of them, into what the core can take."""
    members = value if isinstance(value, tuple | list) else (value,)
    try:
        ints = tuple(map(operator.index, members))
    except TypeError:
        raise TypeError(f"{op}: {name} must be an int or a tuple of ints, got {value!r}") from None
    if any(number.bit_length() > 63 for number in ints):
        raise InvalidArgumentError(f"{op}: {name} has a number that overflows 64 bits")
    return ints
