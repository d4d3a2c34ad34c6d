"""The pieces of neural networks."""

from axletree._base.dtypes import FLOATS, HALVES
from axletree._base.shapes import as_int
from axletree._ops.manipulation import permute_dims
from axletree._ops.windows import avg_pool1d, avg_pool2d, conv1d, conv2d, max_pool1d, max_pool2d
from axletree._tensors.dispatch import apply
from axletree._tensors.operands import as_indices, promote, unary
from axletree._tensors.scope import current_scope
from axletree._tensors.tensor import Tensor, TensorLike, lengths_of, tensor_of
from axletree.errors import InvalidArgumentError

__all__ = [
    "avg_pool1d",
    "avg_pool2d",
    "conv1d",
    "conv2d",
    "cross_entropy",
    "gelu",
    "layer_norm",
    "linear",
    "log_softmax",
    "max_pool1d",
    "max_pool2d",
    "relu",
    "sigmoid",
    "softmax",
]


def relu(x: TensorLike, /) -> Tensor:
    """Return `maximum(x, 0)`, with a gradient of zero at zero."""
    return unary("relu", x)


def sigmoid(x: TensorLike, /) -> Tensor:
    """Return `1 / (1 + exp(-x))`."""
    return unary("sigmoid", x)


def gelu(x: TensorLike, /) -> Tensor:
    """Return `x * (1 + erf(x / sqrt(2))) / 2`, the exact form."""
    return unary("gelu", x)


def softmax(x: TensorLike, /, *, axis: int = -1) -> Tensor:
    """Return `exp(x)`, scaled to add up to 1 along the axis."""
    return _along("softmax", x, axis)


def log_softmax(x: TensorLike, /, *, axis: int = -1) -> Tensor:
    """Return the logarithm of `softmax`, without overflow."""
    return _along("log_softmax", x, axis)


def linear(x: TensorLike, weight: TensorLike, bias: TensorLike | None = None) -> Tensor:
    """Return `x @ weight.mT + bias`. The weight has a row for each output, as in PyTorch."""
    operands = promote("linear", x, weight)
    if isinstance(bias, TensorLike) and _can_be_one_node(*operands, bias):
        return apply("matmul_with_bias", (*operands, tensor_of("linear", bias)))
    product = apply("matmul", operands, (("transpose_x2", True),))
    return product if bias is None else product + bias


def _can_be_one_node(x: Tensor, weight: Tensor, bias: TensorLike) -> bool:
    """Say whether a graph can add the bias as it multiplies, and still give the very same bits."""
    # Outside a graph, asking for a shape would wait for an asynchronous op.
    if not current_scope().runner.is_tracing or lengths_of(x) is None:
        return False
    match lengths_of(weight):
        case (int(outputs), _) if bias.dtype is weight.dtype and bias.dtype in FLOATS - HALVES:
            return lengths_of(bias) == (outputs,)
    return False


def layer_norm(
    x: TensorLike, scale: TensorLike, bias: TensorLike, *, epsilon: float = 1e-5
) -> Tensor:
    """Give the last axis a mean of 0 and a variance of 1, and then scale and shift it."""
    inputs = [tensor_of("layer_norm", value) for value in (x, scale, bias)]
    return apply("layer_norm", inputs, (("epsilon", float(epsilon)),))


def cross_entropy(logits: TensorLike, labels: TensorLike) -> Tensor:
    """Return the loss of each row of logits, given the index of its right class."""
    op = "cross_entropy"
    return apply(op, (tensor_of(op, logits), as_indices(op, labels)))


def _along(op: str, x: TensorLike, axis: int) -> Tensor:
    tensor = tensor_of(op, x)
    if as_int(op, "axis", axis) == -1 or axis == tensor.ndim - 1:
        return unary(op, tensor)
    order = list(range(tensor.ndim))
    if not -len(order) <= axis < len(order):
        raise InvalidArgumentError(f"{op}: axis {axis} is outside shape {list(tensor.shape)}")
    order[axis], order[-1] = order[-1], order[axis]
    return permute_dims(unary(op, permute_dims(tensor, order)), order)
