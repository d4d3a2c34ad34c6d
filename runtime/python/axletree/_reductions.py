"""Reductions over one axis, several, or (with `axis=None`) all."""

from axletree._core import DType
from axletree._dtypes import FLOATS, check_dtype
from axletree._elementwise import maximum
from axletree._manipulation import reshape
from axletree._maths import sqrt
from axletree._shapes import Ints, as_ints
from axletree._tensor import Tensor, TensorLike, apply, cast, cast_integers_to_float, tensor_of


def sum(
    x: TensorLike,
    /,
    *,
    axis: Ints | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Add the elements up. Integers and bools give int64 unless `dtype` says otherwise."""
    return _reduce("sum", _widen("sum", x, dtype), axis, keepdims)


def prod(
    x: TensorLike,
    /,
    *,
    axis: Ints | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Multiply the elements. Integers and bools give int64 unless `dtype` says otherwise."""
    return _reduce("prod", _widen("prod", x, dtype), axis, keepdims)


def mean(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Average the elements. Integers give float64, and no elements give NaN."""
    return _reduce("mean", cast_integers_to_float(tensor_of("mean", x)), axis, keepdims)


def var(
    x: TensorLike, /, *, axis: Ints | None = None, correction: float = 0, keepdims: bool = False
) -> Tensor:
    """Return the variance. A `correction` of 1 gives that of a sample."""
    tensor = cast_integers_to_float(tensor_of("var", x))
    centred = tensor - mean(tensor, axis=axis, keepdims=True)
    count = cast(apply("size", (tensor,), (("axes", _axes("var", tensor, axis)),)), tensor.dtype)
    return sum(centred * centred, axis=axis, keepdims=keepdims) / maximum(count - correction, 0)


def std(
    x: TensorLike, /, *, axis: Ints | None = None, correction: float = 0, keepdims: bool = False
) -> Tensor:
    """Return the square root of the variance."""
    return sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


def max(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the greatest element, or NaN if there is one. An empty axis is an error."""
    return _reduce("max", tensor_of("max", x), axis, keepdims)


def min(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the least element, or NaN if there is one. An empty axis is an error."""
    return _reduce("min", tensor_of("min", x), axis, keepdims)


def any(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Say whether some element is not zero."""
    return sum(cast(tensor_of("any", x), DType.bool), axis=axis, keepdims=keepdims) != 0


def all(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Say whether no element is zero."""
    return sum(~cast(tensor_of("all", x), DType.bool), axis=axis, keepdims=keepdims) == 0


def _widen(op: str, x: TensorLike, dtype: DType | None) -> Tensor:
    tensor = tensor_of(op, x)
    if dtype is None:
        return tensor if tensor.dtype in FLOATS else cast(tensor, DType.int64)
    return cast(tensor, check_dtype(op, dtype))


def _axes(op: str, x: Tensor, axis: Ints | None) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else as_ints(op, "axis", axis)


def _reduce(op: str, x: Tensor, axis: Ints | None, keepdims: bool) -> Tensor:
    if axis is None and not keepdims and x._lengths() is None:
        x = reshape(x, (-1,))
    return apply(op, (x,), (("axes", _axes(op, x, axis)), ("keepdims", bool(keepdims))))
