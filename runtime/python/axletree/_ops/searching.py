"""Choosing among elements, finding them and sorting them."""

from typing import Literal

from axletree._base.dtypes import Scalar
from axletree._base.shapes import as_int
from axletree._core import DType
from axletree._ops.creation import asarray
from axletree._ops.manipulation import expand_dims, flat, reshape, take
from axletree._ops.rearranging import take_along_axis
from axletree._tensors.dispatch import apply, cast, count_along
from axletree._tensors.operands import promote, unary
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of
from axletree.errors import InvalidArgumentError


def where(condition: TensorLike, x1: Operand, x2: Operand, /) -> Tensor:
    """Take from `x1` where the condition holds, and from `x2` elsewhere. All three broadcast."""
    if isinstance(x1, Scalar) and isinstance(x2, Scalar):
        x1 = asarray(x1)
    return apply("where", (tensor_of("where", condition), *promote("where", x1, x2)))


def argmax(x: TensorLike, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Return the first index of the greatest element, in the flattened tensor if `axis` is None."""
    return _find("argmax", x, axis, keepdims)


def argmin(x: TensorLike, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Return the first index of the least element, in the flattened tensor if `axis` is None."""
    return _find("argmin", x, axis, keepdims)


def nonzero(x: TensorLike, /) -> tuple[Tensor, ...]:
    """Return the indices of the elements that are not zero, with a vector for each axis."""
    tensor = tensor_of("nonzero", x)
    if tensor.ndim == 0:
        raise InvalidArgumentError("nonzero: a tensor of shape () has no indices")
    rest = apply("find_true", (cast(tensor, DType.bool),))
    indices = []
    for axis in reversed(range(1, tensor.ndim)):
        length = count_along(tensor, [axis])
        indices.append(rest % length)
        rest = rest // length
    return rest, *reversed(indices)


def argsort(
    x: TensorLike, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """Return the indices that sort along an axis. NaN is greatest, and ties keep their order."""
    attrs = ("axis", as_int("argsort", "axis", axis)), ("descending", bool(descending))
    return unary("argsort", _ordered(tensor_of("argsort", x)), attrs)


def sort(
    x: TensorLike, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """Sort along an axis. NaN is greatest."""
    tensor = tensor_of("sort", x)
    return take_along_axis(tensor, argsort(tensor, axis=axis, descending=descending), axis=axis)


def searchsorted(
    x1: TensorLike,
    x2: Operand,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: TensorLike | None = None,
) -> Tensor:
    """Return where each element of `x2` would go in the vector `x1`, which `sorter` may sort."""
    if side not in ("left", "right"):
        raise InvalidArgumentError(f"searchsorted: side is {side!r}, expected 'left' or 'right'")
    operands = promote("searchsorted", x1 if sorter is None else take(x1, sorter), x2)
    return apply("searchsorted", list(map(_ordered, operands)), (("right", side == "right"),))


def _ordered(x: Tensor) -> Tensor:
    """The core orders only numbers, so bools become 0 and 1."""
    return cast(x, DType.uint8) if x.dtype is DType.bool else x


def _find(op: str, x: TensorLike, axis: int | None, keepdims: bool) -> Tensor:
    tensor = _ordered(tensor_of(op, x))
    if axis is None:
        index = apply(op, (flat(tensor),), (("axis", 0),))
        return reshape(index, (1,) * tensor.ndim) if keepdims else index
    index = apply(op, (tensor,), (("axis", as_int(op, "axis", axis)),))
    return expand_dims(index, axis) if keepdims else index
