"""Linear algebra."""

from axletree._creation import arange, zeros_like
from axletree._searching import where
from axletree._tensor import Tensor, TensorLike, binary, tensor_of
from axletree.errors import InvalidArgumentError


def matmul(x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """Return `x1 @ x2`.

    The last two axes are the matrices, and the others broadcast. A vector counts as a row on the
    left and as a column on the right, and the result lacks that axis.
    """
    return binary("matmul", x1, x2)


def matrix_transpose(x: TensorLike, /) -> Tensor:
    """Swap the last two axes."""
    return tensor_of("matrix_transpose", x).mT


def tril(x: TensorLike, /, *, k: int = 0) -> Tensor:
    """Zero what is above diagonal `k` of each matrix."""
    return where(_diagonals("tril", x) <= k, x, zeros_like(x))


def triu(x: TensorLike, /, *, k: int = 0) -> Tensor:
    """Zero what is below diagonal `k` of each matrix."""
    return where(_diagonals("triu", x) >= k, x, zeros_like(x))


def _diagonals(op: str, x: TensorLike) -> Tensor:
    matrix = tensor_of(op, x).shape[-2:]
    if list(map(type, matrix)) != [int, int]:
        raise InvalidArgumentError(f"{op}: shape {x.shape} does not end in two known lengths")
    return arange(matrix[1]) - arange(matrix[0])[:, None]
