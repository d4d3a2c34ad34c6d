"""Choosing among elements."""

from axletree._creation import asarray
from axletree._manipulation import expand_dims, reshape
from axletree._shapes import as_int
from axletree._tensor import Operand, Tensor, TensorLike, apply, promote, tensor_of


def where(condition: TensorLike, x1: Operand, x2: Operand, /) -> Tensor:
    """Take from `x1` where the condition holds, and from `x2` elsewhere. All three broadcast."""
    if isinstance(x1, int | float) and isinstance(x2, int | float):
        x1 = asarray(x1)
    return apply("where", (tensor_of("where", condition), *promote("where", x1, x2)))


def argmax(x: TensorLike, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Return the first index of the greatest element, in the flattened tensor if `axis` is None."""
    return _find("argmax", x, axis, keepdims)


def argmin(x: TensorLike, /, *, axis: int | None = None, keepdims: bool = False) -> Tensor:
    """Return the first index of the least element, in the flattened tensor if `axis` is None."""
    return _find("argmin", x, axis, keepdims)


def _find(op: str, x: TensorLike, axis: int | None, keepdims: bool) -> Tensor:
    tensor = tensor_of(op, x)
    if axis is None:
        index = apply(op, (reshape(tensor, (-1,)),), (("axis", 0),))
        return reshape(index, (1,) * tensor.ndim) if keepdims else index
    index = apply(op, (tensor,), (("axis", as_int(op, "axis", axis)),))
    return expand_dims(index, axis) if keepdims else index
