"""What is known of each element type, and the type that two of them are promoted to."""

import enum
import functools
import numbers
from typing import Any, NamedTuple, TypeAlias

from axletree import _core
from axletree._core import DType, ResourceType

# An enum hashes its name in Python code, which would slow every lookup in the tables below.
DType.__hash__ = object.__hash__  # type: ignore[method-assign]

Scalar: TypeAlias = bool | int | float | complex


class Kind(enum.IntEnum):
    BOOL = 1
    SIGNED = 2
    UNSIGNED = 3
    FLOAT = 4
    COMPLEX = 5


class TypeInfo(NamedTuple):
    """A row of the core's table. `size` is in bytes, and `digits` are binary, without the sign."""

    kind: int
    size: int
    digits: int


TYPES = {dtype: TypeInfo(*_core.describe(dtype)) for dtype in DType}


def _of_kind(*kinds: Kind) -> frozenset[DType]:
    return frozenset(dtype for dtype, info in TYPES.items() if info.kind in kinds)


SIGNED = _of_kind(Kind.SIGNED)
UNSIGNED = _of_kind(Kind.UNSIGNED)
INTEGERS = SIGNED | UNSIGNED
FLOATS = _of_kind(Kind.FLOAT)
HALVES = frozenset(dtype for dtype in FLOATS if TYPES[dtype].size == 2)
COMPLEXES = _of_kind(Kind.COMPLEX)
INEXACT = FLOATS | COMPLEXES  # These are the types that have derivatives.
RESOURCE: Any = ResourceType.resource  # It stands where a DType does.


def check_dtype(op: str, dtype: object) -> DType:
    if not isinstance(dtype, DType):
        raise TypeError(f"{op}: expected a dtype such as axletree.float32, got {dtype!r}")
    return dtype


def find_dtype(kind: int, size: int) -> DType | None:
    return next((dtype for dtype, info in TYPES.items() if info[:2] == (kind, size)), None)


def real_dtype(dtype: DType) -> DType:
    """Return the type of a complex number's parts. Any other type stays as it is."""
    part = find_dtype(Kind.FLOAT, TYPES[dtype].size // 2) if dtype in COMPLEXES else None
    return dtype if part is None else part


def widened_dtype(dtype: DType) -> DType:
    return DType.float32 if dtype in HALVES else dtype


def level_of(dtype: DType) -> int:
    """Rank the families of types: bools, then integers, real floats and complex numbers."""
    return Kind.SIGNED if dtype in INTEGERS else TYPES[dtype].kind


def natural_dtype(kind: type) -> DType:
    """Return the type that Python's numbers of this class have when nothing else decides it."""
    if kind is bool:
        return DType.bool
    if issubclass(kind, numbers.Integral):
        return DType.int64
    return DType.float64 if issubclass(kind, numbers.Real) else DType.complex128


@functools.cache
def common_dtype(x: DType, y: DType) -> DType:
    """Return the least type that is at or above both. Two integers may need float64."""
    above = [dtype for dtype in DType if _is_above(dtype, x) and _is_above(dtype, y)]
    least = min(above, key=lambda dtype: (level_of(dtype), TYPES[dtype].size))
    return least if level_of(least) == max(level_of(x), level_of(y)) else DType.float64


@functools.cache
def dtype_with_scalar(dtype: DType, natural: DType) -> DType:
    """A Python number takes the tensor's type, unless it belongs to a higher family."""
    if level_of(natural) <= level_of(dtype):
        return dtype
    return common_dtype(dtype, DType.complex64) if dtype in FLOATS else natural


def _is_above(high: DType, low: DType) -> bool:
    """This order is the promotion lattice. Every float is above every integer, as in PyTorch."""
    if high is low or (level_of(high) > level_of(low) and low not in FLOATS):
        return True
    if level_of(high) < level_of(low) or (high in UNSIGNED and low in SIGNED):
        return False
    return TYPES[high].size > TYPES[low].size and TYPES[high].digits >= TYPES[low].digits
