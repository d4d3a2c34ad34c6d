"""What programs can ask about element types and about this library."""

import functools
import math
from typing import NamedTuple

from axletree._base.dtypes import (
    COMPLEXES,
    FLOATS,
    HALVES,
    INEXACT,
    INTEGERS,
    SIGNED,
    TYPES,
    UNSIGNED,
    Scalar,
    check_dtype,
    common_dtype,
    dtype_with_scalar,
    level_of,
    natural_dtype,
    real_dtype,
)
from axletree._core import MAX_RANK, DType
from axletree._tensors.placement import list_devices
from axletree._tensors.tensor import TensorLike
from axletree.errors import InvalidArgumentError

_KINDS = {
    "bool": frozenset([DType.bool]),
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": INTEGERS,
    "real floating": FLOATS,
    "complex floating": COMPLEXES,
    "numeric": INTEGERS | INEXACT,
}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: DType | TensorLike, /) -> FloatInfo:
    """Describe a floating-point type, or the parts of a complex one."""
    dtype = real_dtype(_dtype_among("finfo", type, INEXACT))
    _, size, digits = TYPES[dtype]
    top = 2 ** (8 * size - digits - 1) - 1  # The greatest exponent.
    eps = 2.0 ** (1 - digits)
    most = math.ldexp(2 - eps, top)
    return FloatInfo(8 * size, eps, most, -most, math.ldexp(1, 1 - top), dtype)


def iinfo(type: DType | TensorLike, /) -> IntegerInfo:
    """Describe an integer type."""
    dtype = _dtype_among("iinfo", type, INTEGERS)
    _, size, digits = TYPES[dtype]
    return IntegerInfo(8 * size, 2**digits - 1, -(2**digits) if dtype in SIGNED else 0, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Say whether a type fits another, a kind such as "integral", or one of a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, member) for member in kind)
    if isinstance(kind, str) and kind not in _KINDS:
        raise InvalidArgumentError(f"isdtype: the kind {kind!r} is not one of {list(_KINDS)}")
    check_dtype("isdtype", dtype)
    return dtype in _KINDS[kind] if isinstance(kind, str) else dtype is check_dtype("isdtype", kind)


def result_type(*arrays_and_dtypes: TensorLike | DType | Scalar) -> DType:
    """Return the type that these are promoted to together."""
    scalars = [x for x in arrays_and_dtypes if isinstance(x, Scalar)]
    dtypes = [
        _dtype_among("result_type", x) for x in arrays_and_dtypes if not isinstance(x, Scalar)
    ]
    if not dtypes:
        raise InvalidArgumentError("result_type: there must be at least one tensor or dtype")
    # The highest family goes first, because two integers alone can need float64.
    common = functools.reduce(common_dtype, sorted(dtypes, key=level_of, reverse=True))
    return functools.reduce(dtype_with_scalar, [natural_dtype(type(x)) for x in scalars], common)


def can_cast(from_: DType | TensorLike, to: DType, /) -> bool:
    """Say whether promotion leads from one type to the other, and keeps every value."""
    dtype = _dtype_among("can_cast", from_)
    is_above = common_dtype(dtype, check_dtype("can_cast", to)) is to
    return is_above and TYPES[to].digits >= TYPES[dtype].digits


def _dtype_among(op: str, x: object, allowed: frozenset[DType] = frozenset(DType)) -> DType:
    dtype = x.dtype if isinstance(x, TensorLike) else check_dtype(op, x)
    if dtype not in allowed:
        raise InvalidArgumentError(f"{op}: it does not describe {dtype.name}")
    return dtype


class NamespaceInfo:
    """What `__array_namespace_info__` returns. Every device has the same types."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> str:
        return self.devices()[0]

    def devices(self) -> tuple[str, ...]:
        return tuple(info.name for info in list_devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        return {
            "real floating": DType.float64,
            "complex floating": DType.complex128,
            "integral": DType.int64,
            "indexing": DType.int64,
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard asks for only its own types, so those of 16 bits are left out."""
        standard = [dtype for dtype in DType if dtype not in HALVES]
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}
