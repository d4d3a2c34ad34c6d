"""Kinds of element type, and conversion between types."""

from axletree._context import execute
from axletree._core import DType, Handle

FLOATS = (DType.float32, DType.float64)
INTEGERS = (DType.int32, DType.int64)


def check_dtype(op: str, dtype: object) -> DType:
    if not isinstance(dtype, DType):
        raise TypeError(f"{op}: expected a dtype such as axletree.float32, got {dtype!r}")
    return dtype


def cast(x: Handle, dtype: DType) -> Handle:
    return x if x.dtype is dtype else copy_as(x, dtype)


def copy_as(x: Handle, dtype: DType) -> Handle:
    return execute("astype", (x,), (("dtype", dtype),))


def cast_integers_to_float(x: Handle) -> Handle:
    return cast(x, DType.float64) if x.dtype in INTEGERS else x
