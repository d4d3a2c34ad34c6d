"""Products and other functions of matrices that need no factorization."""

import math
from collections.abc import Sequence

from axletree._base.shapes import Ints, as_ints
from axletree._ops.arithmetic import conj
from axletree._ops.manipulation import moveaxis, permute_dims, reshape
from axletree._ops.searching import where
from axletree._tensors.dispatch import positions_along
from axletree._tensors.operands import binary, promote
from axletree._tensors.tensor import Tensor, TensorLike, known_shape, tensor_of
from axletree.errors import InvalidArgumentError


def matmul(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Return `x1 @ x2`.

    The last two axes are the matrices, and the others broadcast. A vector counts as a row on the
    left and as a column on the right, and the result lacks that axis.
    """
    return binary("matmul", x1, x2)


def matrix_transpose(x: TensorLike, /) -> Tensor:
    """Swap the last two axes."""
    tensor = matrices_of("matrix_transpose", x)
    return permute_dims(tensor, (*range(tensor.ndim - 2), -1, -2))


def vecdot(x1: TensorLike, x2: TensorLike, /, *, axis: int = -1) -> Tensor:
    """Return the dot products along an axis, with `x1` conjugated. The other axes broadcast."""
    left, right = (moveaxis(x, axis, -1) for x in promote("vecdot", x1, x2))
    return (conj(left)[..., None, :] @ right[..., None])[..., 0, 0]


def tensordot(x1: TensorLike, x2: TensorLike, /, *, axes: int | Sequence[Ints] = 2) -> Tensor:
    """Sum the products over pairs of axes. A number pairs `x1`'s last with `x2`'s first."""
    left, right = promote("tensordot", x1, x2)
    if not isinstance(axes, Sequence):
        if axes < 0:
            raise InvalidArgumentError(f"tensordot: axes is {axes}, expected at least 0")
        axes = tuple(range(-axes, 0)), tuple(range(axes))
    mine, theirs = (as_ints("tensordot", "axes", side) for side in axes)
    count = len(mine)
    left = moveaxis(left, mine, tuple(range(-count, 0)))
    right = moveaxis(right, theirs, tuple(range(count)))
    a, b, split = known_shape("tensordot", left), known_shape("tensordot", right), left.ndim - count
    if a[split:] != b[:count]:
        raise InvalidArgumentError(
            f"tensordot: the paired lengths {a[split:]} and {b[:count]} differ"
        )
    rows, inner, columns = math.prod(a[:split]), math.prod(b[:count]), math.prod(b[count:])
    product = reshape(left, (rows, inner)) @ reshape(right, (inner, columns))
    return reshape(product, a[:split] + b[count:])


def matrices_of(op: str, x: TensorLike) -> Tensor:
    tensor = tensor_of(op, x)
    if tensor.ndim < 2:
        raise InvalidArgumentError(f"{op}: shape {tensor.shape} has too few axes")
    return tensor


def tril(x: TensorLike, /, *, k: int = 0) -> Tensor:
    """Zero what is above diagonal `k` of each matrix."""
    return where(diagonal_numbers("tril", x) <= k, x, False)


def triu(x: TensorLike, /, *, k: int = 0) -> Tensor:
    """Zero what is below diagonal `k` of each matrix."""
    return where(diagonal_numbers("triu", x) >= k, x, False)


def diagonal_numbers(op: str, x: TensorLike) -> Tensor:
    """Return a matrix that has, for each element, the number of the diagonal that it is on."""
    tensor = matrices_of(op, x)
    return positions_along(tensor, -1) - positions_along(tensor, -2)[:, None]
