"""Reductions over one axis, several, or (with `axis=None`) all, and running totals along one."""

from axletree._base.dtypes import COMPLEXES, INEXACT, UNSIGNED, check_dtype, real_dtype
from axletree._base.shapes import Ints, as_int, as_ints
from axletree._core import MAX_RANK, DType
from axletree._ops.arithmetic import maximum, square
from axletree._ops.creation import astype
from axletree._ops.manipulation import concat, flat
from axletree._ops.maths import sqrt
from axletree._ops.rearranging import along
from axletree._tensors.dispatch import apply, cast, count_along, shortcuts
from axletree._tensors.operands import inexact, widened
from axletree._tensors.tensor import Tensor, TensorLike, rank_of, tensor_of
from axletree.errors import InvalidArgumentError

_EVERY_AXIS = [tuple(range(rank)) for rank in range(MAX_RANK + 1)]


def sum(
    x: TensorLike,
    /,
    *,
    axis: Ints | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Add the elements up. Integers and bools give 64 bits unless `dtype` says otherwise."""
    tensor = x if type(x) is Tensor else tensor_of("sum", x)
    if dtype is not None or (own := tensor.dtype) in UNSIGNED:
        return _reduce("sum", _widen("sum", tensor, dtype), axis, keepdims)
    return _reduce("sum" if own in INEXACT else "wide_sum", tensor, axis, keepdims)


def prod(
    x: TensorLike,
    /,
    *,
    axis: Ints | None = None,
    dtype: DType | None = None,
    keepdims: bool = False,
) -> Tensor:
    """Multiply the elements. Integers and bools give 64 bits unless `dtype` says otherwise."""
    return _reduce("prod", _widen("prod", x, dtype), axis, keepdims)


def mean(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Average the elements. Integers give float64, and no elements give NaN."""
    return _reduce("mean", inexact(tensor_of("mean", x)), axis, keepdims)


def var(
    x: TensorLike, /, *, axis: Ints | None = None, correction: float = 0, keepdims: bool = False
) -> Tensor:
    """Return the variance. A `correction` of 1 gives that of a sample."""
    tensor = inexact(tensor_of("var", x))
    return cast(_variance(tensor, axis, correction, keepdims), real_dtype(tensor.dtype))


def std(
    x: TensorLike, /, *, axis: Ints | None = None, correction: float = 0, keepdims: bool = False
) -> Tensor:
    """Return the square root of the variance."""
    tensor = inexact(tensor_of("std", x))
    return cast(sqrt(_variance(tensor, axis, correction, keepdims)), real_dtype(tensor.dtype))


def _variance(x: Tensor, axis: Ints | None, correction: float, keepdims: bool) -> Tensor:
    wide = widened(x)
    centred = wide - mean(wide, axis=axis, keepdims=True)
    squares = square(abs(centred) if x.dtype in COMPLEXES else centred)
    count = cast(count_along(x, _axes("var", x, axis)), squares.dtype)
    return sum(squares, axis=axis, keepdims=keepdims) / maximum(count - correction, 0)


def max(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the greatest element, or NaN if there is one. An empty axis is an error."""
    return _reduce("max", tensor_of("max", x), axis, keepdims)


def min(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the least element, or NaN if there is one. An empty axis is an error."""
    return _reduce("min", tensor_of("min", x), axis, keepdims)


def any(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Say whether some element is not zero."""
    return _reduce("any", cast(tensor_of("any", x), DType.bool), axis, keepdims)


def all(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Say whether no element is zero."""
    return _reduce("all", cast(tensor_of("all", x), DType.bool), axis, keepdims)


def count_nonzero(x: TensorLike, /, *, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Count the elements that are not zero."""
    return _reduce("wide_sum", cast(tensor_of("count_nonzero", x), DType.bool), axis, keepdims)


def cumulative_sum(
    x: TensorLike,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Tensor:
    """Return the running sums along an axis. A vector needs no `axis`."""
    return _scan("cumulative_sum", "sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: TensorLike,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Tensor:
    """Return the running products along an axis. A vector needs no `axis`."""
    return _scan("cumulative_prod", "prod", x, axis, dtype, include_initial)


def diff(
    x: TensorLike,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor:
    """Subtract each element from the next along an axis, `n` times over."""
    if as_int("diff", "n", n) < 0:
        raise InvalidArgumentError(f"diff: n is {n}, expected at least 0")
    tensor = concat([part for part in (prepend, x, append) if part is not None], axis=axis)
    for _ in range(n):
        later, earlier = along(tensor, axis, slice(1, None)), along(tensor, axis, slice(-1))
        tensor = later != earlier if tensor.dtype is DType.bool else later - earlier
    return tensor


def _scan(
    op: str, reduction: str, x: TensorLike, axis: int | None, dtype: DType | None, has_initial: bool
) -> Tensor:
    tensor = _widen(op, x, dtype)
    if axis is None and tensor.ndim != 1:
        raise InvalidArgumentError(f"{op}: a tensor of shape {tensor.shape} needs an axis")
    index = as_int(op, "axis", axis or 0)
    totals = apply(op, (tensor,), (("axis", index),))
    if not has_initial:
        return totals
    initial = _reduce(reduction, along(tensor, index, slice(0)), index, True)
    return concat([initial, totals], axis=index)


def _widen(op: str, x: TensorLike, dtype: DType | None) -> Tensor:
    tensor = tensor_of(op, x)
    if dtype is not None:
        return astype(tensor, check_dtype(op, dtype), copy=False)
    if tensor.dtype in INEXACT:
        return tensor
    return cast(tensor, DType.uint64 if tensor.dtype in UNSIGNED else DType.int64)


def _axes(op: str, x: Tensor, axis: Ints | None) -> tuple[int, ...]:
    return _EVERY_AXIS[x.ndim] if axis is None else as_ints(op, "axis", axis)


@shortcuts.reduce
def _reduce(op: str, x: Tensor, axis: Ints | None, keepdims: bool) -> Tensor:
    if keepdims:
        return apply(op, (x,), (("axes", _axes(op, x, axis)), ("keepdims", True)))
    if axis is not None:
        return apply(op, (x,), (("axes", as_ints(op, "axis", axis)),))
    if (rank := rank_of(x)) < 0:
        x, rank = flat(x), 1
    return apply(op, (x,), (("axes", _EVERY_AXIS[rank]),))
