"""Reductions over one axis, several, or (with `axis=None`) all."""

from axletree._context import execute
from axletree._core import DType, Handle
from axletree._dtypes import FLOATS, cast, cast_integers_to_float, check_dtype
from axletree._shapes import Ints, as_ints
from axletree._tensor import Tensor, handle_of


def sum(
    x: Tensor, /, *, axis: Ints | None = None, dtype: DType | None = None, keepdims: bool = False
) -> Tensor:
    """Add the elements up. Integers and bools give int64 unless `dtype` says otherwise."""
    return _reduce("sum", _widen("sum", x, dtype), axis, keepdims)


def prod(
    x: Tensor, /, *, axis: Ints | None = None, dtype: DType | None = None, keepdims: bool = False
) -> Tensor:
    """Multiply the elements. Integers and bools give int64 unless `dtype` says otherwise."""
    return _reduce("prod", _widen("prod", x, dtype), axis, keepdims)


def mean(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Average the elements. Integers give float64, and no elements give NaN."""
    return _reduce("mean", cast_integers_to_float(handle_of("mean", x)), axis, keepdims)


def max(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the greatest element, or NaN if there is one. An empty axis is an error."""
    return _reduce("max", handle_of("max", x), axis, keepdims)


def min(x: Tensor, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the least element, or NaN if there is one. An empty axis is an error."""
    return _reduce("min", handle_of("min", x), axis, keepdims)


def _widen(op: str, x: Tensor, dtype: DType | None) -> Handle:
    handle = handle_of(op, x)
    if dtype is None:
        return handle if x.dtype in FLOATS else cast(handle, DType.int64)
    return cast(handle, check_dtype(op, dtype))


def _reduce(op: str, x: Handle, axis: Ints | None, keepdims: bool) -> Tensor:
    axes = tuple(range(len(x.shape))) if axis is None else as_ints(op, "axis", axis)
    return Tensor(execute(op, (x,), (("axes", axes), ("keepdims", bool(keepdims)))))
