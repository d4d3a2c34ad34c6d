"""Turning operands into tensors of one type, which the core requires."""

import functools
from collections.abc import Callable
from typing import Any

from axletree._base.dtypes import (
    COMPLEXES,
    INEXACT,
    Scalar,
    common_dtype,
    dtype_with_scalar,
    natural_dtype,
    widened_dtype,
)
from axletree._base.native import Attrs
from axletree._base.shapes import UnknownLength
from axletree._core import DType
from axletree._interop.arrays import from_array
from axletree._interop.lists import from_elements, from_nested
from axletree._tensors.dispatch import apply, cast, constant, count_along, shortcuts
from axletree._tensors.scope import PLAIN, current_scope
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of

NUMBERS = (int, float, complex, UnknownLength)

_natural_dtype: Callable[[type], DType] = functools.cache(natural_dtype)


def unary(op: str, x: TensorLike, attrs: Attrs = ()) -> Tensor:
    return apply(op, (x if type(x) is Tensor else tensor_of(op, x),), attrs)


@shortcuts.binary
def binary(op: str, x: Operand, y: Operand) -> Tensor:
    return apply(op, promote(op, x, y))


def inexact_binary(op: str, x: Operand, y: Operand) -> Tensor:
    left, right = promote(op, x, y)
    return apply(op, (left, right) if left._dtype in INEXACT else (inexact(left), inexact(right)))


def inexact(x: Tensor) -> Tensor:
    return x if x._dtype in INEXACT else cast(x, DType.float64)


def widened(x: Tensor) -> Tensor:
    """Turn floats of 16 bits into float32, for work that takes several ops."""
    return cast(x, widened_dtype(x._dtype))


def promote(op: str, x: Operand, y: Operand) -> tuple[Tensor, Tensor]:
    """Bring two operands to one type."""
    if isinstance(y, NUMBERS):
        return _with_number(op, x, y)
    if isinstance(x, NUMBERS):
        return _with_number(op, y, x)[::-1]
    left, right = as_tensor(op, x), as_tensor(op, y)
    dtype = common_dtype(left._dtype, right._dtype)
    return cast(left, dtype), cast(right, dtype)


def _with_number(op: str, x: Any, number: Any) -> tuple[Tensor, Tensor]:
    if type(x) is not Tensor:
        if isinstance(x, int | float | complex):
            raise TypeError(f"{op}: at least one operand must be a tensor")
        x = as_tensor(op, x)
    if type(number) is UnknownLength:
        value = as_tensor(op, number)
        dtype = dtype_with_scalar(x._dtype, value._dtype)
        return cast(x, dtype), cast(value, dtype)
    dtype = dtype_with_scalar(x._dtype, _natural_dtype(type(number)))
    # The two signs of zero are equal as keys, also within a complex number.
    sign = None if number.real and dtype not in COMPLEXES else repr(number)
    value = _scalar(op, number, sign, dtype)
    return cast(x, dtype), value if current_scope() is PLAIN else constant(value._handle)


@functools.lru_cache(maxsize=1024)
def _scalar(op: str, number: Scalar, sign: object, dtype: DType) -> Tensor:
    return Tensor(from_elements(op, [number], (), dtype))


def is_operand(value: object) -> bool:
    return isinstance(value, NUMBERS) or hasattr(value, "__array__")


def as_tensor(op: str, value: object) -> Tensor:
    """Accept the array of another library too, and a length that is unknown while tracing."""
    if isinstance(value, TensorLike):
        return value._read()
    if isinstance(value, UnknownLength):
        tensor = tensor_of(op, value.tensor)
        return tensor if value.axis is None else count_along(tensor, [value.axis])
    if hasattr(value, "__array__"):
        # A tape or an asynchronous op reads it later, when its owner may have changed it.
        return constant(from_array(op, value, copy=None if current_scope() is PLAIN else True))
    return tensor_of(op, value)


def as_indices(op: str, indices: object) -> Tensor:
    if isinstance(indices, list):
        return constant(from_nested(op, indices, None if indices else DType.int64))
    return as_tensor(op, indices)
