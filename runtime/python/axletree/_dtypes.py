"""Kinds of element type."""

from typing import Any

from axletree._core import DType, ResourceType

FLOATS = (DType.float32, DType.float64)
INTEGERS = (DType.int32, DType.int64)
RESOURCE: Any = ResourceType.resource  # It stands where a DType does.


def check_dtype(op: str, dtype: object) -> DType:
    if not isinstance(dtype, DType):
        raise TypeError(f"{op}: expected a dtype such as axletree.float32, got {dtype!r}")
    return dtype
