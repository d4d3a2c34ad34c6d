"""Bringing two operands to one type, which the core requires."""

from typing import TypeAlias

from axletree._core import DType, Handle
from axletree._dtypes import FLOATS, INTEGERS, cast
from axletree._lists import from_elements
from axletree.errors import InvalidArgumentError

Scalar: TypeAlias = bool | int | float


def promote(op: str, x: Handle | Scalar, y: Handle | Scalar) -> tuple[Handle, Handle]:
    if isinstance(x, Handle):
        if isinstance(y, Handle):
            dtype = _common_dtype(op, x.dtype, y.dtype)
            return cast(x, dtype), cast(y, dtype)
        return _with_scalar(op, x, y)
    if isinstance(y, Handle):
        tensor, scalar = _with_scalar(op, y, x)
        return scalar, tensor
    raise TypeError(f"{op}: at least one operand must be a tensor")


def _common_dtype(op: str, x: DType, y: DType) -> DType:
    if x is y:
        return x
    if x in FLOATS and y in FLOATS:
        return DType.float64
    if x in INTEGERS and y in INTEGERS:
        return DType.int64
    raise InvalidArgumentError(f"{op}: cannot mix {x.name} and {y.name}; convert one with astype")


def _with_scalar(op: str, tensor: Handle, scalar: Scalar) -> tuple[Handle, Handle]:
    """Give the scalar the tensor's type, unless that would drop a fraction."""
    dtype = tensor.dtype
    if dtype is DType.bool and not isinstance(scalar, bool):
        raise InvalidArgumentError(f"{op}: cannot mix bool and {type(scalar).__name__}")
    if dtype in INTEGERS and isinstance(scalar, float):
        dtype = DType.float64
    return cast(tensor, dtype), from_elements(op, [scalar], (), dtype)
