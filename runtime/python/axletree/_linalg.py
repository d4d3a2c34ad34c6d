"""Linear algebra."""

from axletree._tensor import Tensor, binary


def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
    """Return `x1 @ x2`.

    The last two axes are the matrices, and the others broadcast. A vector counts as a row on the
    left and as a column on the right, and the result lacks that axis.
    """
    return binary("matmul", x1, x2)
