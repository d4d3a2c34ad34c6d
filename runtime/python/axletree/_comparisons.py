"""Comparisons and logic, element by element. Each gives bools."""

import math

from axletree._tensor import Operand, Tensor, TensorLike, binary, tensor_of, unary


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
    """Say which elements are infinite."""
    return abs(tensor_of("isinf", x)) == math.inf


def isfinite(x: TensorLike, /) -> Tensor:
    """Say which elements are neither infinite nor NaN."""
    return abs(tensor_of("isfinite", x)) < math.inf
