"""Shapes and axes, as callers write them, and shapes that are known only in part."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from axletree import _core
from axletree._base.dtypes import check_dtype
from axletree._core import DType
from axletree.errors import InvalidArgumentError

Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Lengths: TypeAlias = tuple[int | None, ...] | None
ShapeLike: TypeAlias = "PartialShape | Iterable[SupportsIndex | None] | None"


def as_ints(op: str, name: str, value: Ints) -> tuple[int, ...]:
    """Turn one integer, or a tuple or list of them, into what the core can take."""
    if type(value) is int and value.bit_length() < 64:
        return (value,)
    members = value if isinstance(value, tuple | list) else (value,)
    try:
        ints = tuple(map(operator.index, members))
    except TypeError:
        raise TypeError(f"{op}: {name} must be an int or a tuple of ints, got {value!r}") from None
    if any(number.bit_length() > 63 for number in ints):
        raise InvalidArgumentError(f"{op}: {name} has a number that overflows 64 bits")
    return ints


def as_int(op: str, name: str, value: SupportsIndex) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{op}: {name} must be an int, got {value!r}")
    return as_ints(op, name, value)[0]


class AxisError(InvalidArgumentError, IndexError):
    """The array API standard asks for an IndexError where an axis does not exist."""


def axis_index(op: str, axis: SupportsIndex, rank: int) -> int:
    """Return an axis, which counts from the end if it is negative, as an index."""
    number = as_int(op, "axis", axis)
    if not -rank <= number < rank:
        raise AxisError(f"{op}: a tensor with {rank} axes has no axis {number}")
    return number % rank


class UnknownLength:
    """A length in the shape of a traced tensor, or without an `axis` a number computed from one.

    In arithmetic it behaves as a Python number would, and a comparison gives a traced bool. It is
    not None, because a slice would take that for an open end.
    """

    __slots__ = ("axis", "tensor")

    def __init__(self, tensor: Any, axis: int | None = None) -> None:
        self.tensor, self.axis = tensor, axis

    def __index__(self) -> int:
        raise InvalidArgumentError(
            "this length is unknown while tracing; declare it in the signature"
        )

    def __bool__(self) -> bool:
        raise InvalidArgumentError("this length is unknown while tracing; branch with ax.cond")

    def __hash__(self) -> int:
        # In a set or a dict, it would silently match nothing.
        return self.__bool__()

    def __repr__(self) -> str:
        return "?"


class PartialShape:
    """A list of lengths, in which None or -1 is unknown. Without one, even the rank is unknown.

    `==` asks whether two are identical, which is stricter than being compatible.
    """

    __slots__ = ("_lengths",)
    _lengths: Lengths

    def __init__(self, lengths: ShapeLike = None, /) -> None:
        if lengths is None or isinstance(lengths, PartialShape):
            self._lengths = None if lengths is None else lengths._lengths
            return
        given = [-1 if n is None or isinstance(n, UnknownLength) else n for n in lengths]
        ints = as_ints("PartialShape", "lengths", given)
        if any(length < -1 for length in ints):
            raise InvalidArgumentError(f"PartialShape: {list(ints)} has a length below -1")
        if math.prod(length for length in ints if length > 0).bit_length() > 63:
            raise InvalidArgumentError(f"PartialShape: the size of {list(ints)} overflows 64 bits")
        self._lengths = tuple(None if length < 0 else length for length in ints)

    @property
    def lengths(self) -> Lengths:
        return self._lengths

    @property
    def rank(self) -> int | None:
        return None if self._lengths is None else len(self._lengths)

    @property
    def is_complete(self) -> bool:
        return self._lengths is not None and None not in self._lengths

    @property
    def size(self) -> int:
        """The number of elements, or -1 unless the shape is complete."""
        return math.prod(self.to_tuple()) if self.is_complete else -1

    def to_tuple(self) -> tuple[int, ...]:
        """Return the lengths of a complete shape."""
        if not self.is_complete:
            raise InvalidArgumentError(f"shape {self} is not fully known")
        return tuple(length or 0 for length in self._lengths or ())

    def is_compatible(self, other: ShapeLike, /) -> bool:
        """Say whether some tensor could have both shapes."""
        return self._merged(PartialShape(other)) is not None

    @staticmethod
    def are_compatible(first: Sequence[ShapeLike], second: Sequence[ShapeLike], /) -> bool:
        """Say whether two lists of shapes are equally long, and compatible pair by pair."""
        pairs = zip(first, second, strict=False)
        return len(first) == len(second) and all(PartialShape(a).is_compatible(b) for a, b in pairs)

    def merge(self, other: ShapeLike, /) -> PartialShape:
        """Return all that either shape knows."""
        other = PartialShape(other)
        if (merged := self._merged(other)) is None:
            raise InvalidArgumentError(f"merge: shapes {self} and {other} conflict")
        return merged

    def _merged(self, other: PartialShape) -> PartialShape | None:
        if self == other:
            return self
        try:
            return PartialShape(_core.merge_shapes(self._lengths, other._lengths))
        except InvalidArgumentError:
            return None

    def concatenate(self, other: ShapeLike, /) -> PartialShape:
        """Return the axes of this shape and then those of the other."""
        mine, theirs = self._lengths, PartialShape(other)._lengths
        return PartialShape(None if mine is None or theirs is None else mine + theirs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PartialShape) and self._lengths == other._lengths

    def __hash__(self) -> int:
        return hash(self._lengths)

    def __str__(self) -> str:
        if self._lengths is None:
            return "<unknown>"
        return "[" + ",".join("?" if n is None else str(n) for n in self._lengths) + "]"

    def __repr__(self) -> str:
        return f"PartialShape({self._lengths})"


class TensorSpec:
    """What is known of a tensor before it has a value."""

    __slots__ = ("dtype", "name", "shape")

    def __init__(self, shape: ShapeLike, dtype: DType, name: str = "") -> None:
        self.shape = PartialShape(shape)
        self.dtype = check_dtype("TensorSpec", dtype)
        self.name = name

    def __repr__(self) -> str:
        return f"TensorSpec({self.shape.lengths}, {self.dtype.name}, {self.name!r})"


def any_spec(shape: ShapeLike, dtype: DType, name: str = "") -> TensorSpec:
    """Describe any tensor of the core, even a resource."""
    spec = TensorSpec(shape, DType.bool, name)
    spec.dtype = dtype
    return spec


class UnevenError(InvalidArgumentError):
    """The parts of a parallel tensor differ in shape. `common` is what they agree on."""

    def __init__(self, message: str, common: Lengths = None) -> None:
        super().__init__(message)
        self.common = common
