"""Comparisons, logic and operations on bits, element by element."""

from axletree._base.dtypes import COMPLEXES
from axletree._core import DType
from axletree._ops.arithmetic import imag, real
from axletree._tensors.dispatch import apply
from axletree._tensors.operands import binary, inexact, promote, unary
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of


def equal(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 == x2`."""
    return binary("equal", x1, x2)


def not_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 != x2`."""
    return binary("not_equal", x1, x2)


def less(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 < x2`."""
    return binary("less", x1, x2)


def less_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 <= x2`."""
    return binary("less_equal", x1, x2)


def greater(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 > x2`."""
    return binary("greater", x1, x2)


def greater_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 >= x2`."""
    return binary("greater_equal", x1, x2)


def logical_and(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 & x2`, for bools."""
    return binary("logical_and", x1, x2)


def logical_or(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 | x2`, for bools."""
    return binary("logical_or", x1, x2)


def logical_xor(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 ^ x2`, for bools."""
    return binary("logical_xor", x1, x2)


def logical_not(x: TensorLike, /) -> Tensor:
    """Return `~x`, for bools."""
    return unary("logical_not", x)


def isnan(x: TensorLike, /) -> Tensor:
    """Say which elements are NaN."""
    tensor = tensor_of("isnan", x)
    return not_equal(tensor, tensor)


def isinf(x: TensorLike, /) -> Tensor:
    """Say which elements are infinite, in either part if they are complex."""
    tensor = inexact(tensor_of("isinf", x))
    if tensor.dtype in COMPLEXES:
        return isinf(real(tensor)) | isinf(imag(tensor))
    return unary("isinf", tensor)


def isfinite(x: TensorLike, /) -> Tensor:
    """Say which elements are neither infinite nor NaN."""
    tensor = inexact(tensor_of("isfinite", x))
    if tensor.dtype in COMPLEXES:
        return isfinite(real(tensor)) & isfinite(imag(tensor))
    return unary("isfinite", tensor)


def signbit(x: TensorLike, /) -> Tensor:
    """Say which elements have a minus sign, as -0.0 does."""
    return unary("signbit", inexact(tensor_of("signbit", x)))


def bitwise_and(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 & x2`, for integers or bools."""
    return _by_bits("bitwise_and", "logical_and", x1, x2)


def bitwise_or(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 | x2`, for integers or bools."""
    return _by_bits("bitwise_or", "logical_or", x1, x2)


def bitwise_xor(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 ^ x2`, for integers or bools."""
    return _by_bits("bitwise_xor", "logical_xor", x1, x2)


def bitwise_left_shift(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 << x2`. A shift by the width or more shifts every bit out."""
    return binary("bitwise_left_shift", x1, x2)


def bitwise_right_shift(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 >> x2`. A shift by the width or more shifts every bit out."""
    return binary("bitwise_right_shift", x1, x2)


def bitwise_invert(x: TensorLike, /) -> Tensor:
    """Return `~x`, for integers or bools."""
    tensor = tensor_of("bitwise_invert", x)
    return unary("logical_not" if tensor.dtype is DType.bool else "bitwise_invert", tensor)


def _by_bits(op: str, op_for_bools: str, x1: Operand, x2: Operand) -> Tensor:
    operands = promote(op, x1, x2)
    return apply(op_for_bools if operands[0].dtype is DType.bool else op, operands)
