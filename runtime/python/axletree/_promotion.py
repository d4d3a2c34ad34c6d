"""Choosing one type for two operands, which the core requires."""

from typing import TypeAlias

from axletree._core import DType
from axletree._dtypes import FLOATS, INTEGERS
from axletree.errors import InvalidArgumentError

Scalar: TypeAlias = bool | int | float


def common_dtype(op: str, x: DType, y: DType) -> DType:
    if x is y:
        return x
    if x in FLOATS and y in FLOATS:
        return DType.float64
    if x in INTEGERS and y in INTEGERS:
        return DType.int64
    raise InvalidArgumentError(f"{op}: cannot mix {x.name} and {y.name}; convert one with astype")


def dtype_with_scalar(op: str, dtype: DType, scalar: Scalar) -> DType:
    """Give the scalar the tensor's type, unless that would drop a fraction."""
    if dtype is DType.bool and not isinstance(scalar, bool):
        raise InvalidArgumentError(f"{op}: cannot mix bool and {type(scalar).__name__}")
    return DType.float64 if dtype in INTEGERS and isinstance(scalar, float) else dtype
