"""Arithmetic and equality. Operands broadcast, and one of two may be a Python scalar."""

from axletree._tensor import Operand, Tensor, binary, unary


def negative(x: Tensor, /) -> Tensor:
    """Return `-x`."""
    return unary("negative", x)


def abs(x: Tensor, /) -> Tensor:
    """Return the magnitude of each element."""
    return unary("abs", x)


def add(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 + x2`."""
    return binary("add", x1, x2)


def subtract(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 - x2`."""
    return binary("subtract", x1, x2)


def multiply(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 * x2`."""
    return binary("multiply", x1, x2)


def divide(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 / x2`. Integers give float64."""
    return binary("divide", x1, x2)


def floor_divide(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 // x2`. An integer divisor of zero is an error."""
    return binary("floor_divide", x1, x2)


def remainder(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 % x2`, which has the sign of `x2`. An integer divisor of zero is an error."""
    return binary("remainder", x1, x2)


def pow(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 ** x2`. A negative power of an integer is an error."""
    return binary("pow", x1, x2)


def equal(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 == x2`, element by element."""
    return binary("equal", x1, x2)


def not_equal(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `x1 != x2`, element by element."""
    return binary("not_equal", x1, x2)
