"""Arithmetic. Operands broadcast, and one of two may be a Python scalar."""

from axletree._tensor import Operand, Tensor, TensorLike, binary, tensor_of, unary


def negative(x: TensorLike, /) -> Tensor:
    """Return `-x`."""
    return unary("negative", x)


def sign(x: TensorLike, /) -> Tensor:
    """Return -1, 0 or 1 for each element."""
    return unary("sign", x)


def square(x: TensorLike, /) -> Tensor:
    """Return `x * x`."""
    tensor = tensor_of("square", x)
    return tensor * tensor


def abs(x: TensorLike, /) -> Tensor:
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


def maximum(x1: Operand, x2: Operand, /) -> Tensor:
    """Return the greater of each pair, or NaN if either is."""
    return binary("maximum", x1, x2)


def minimum(x1: Operand, x2: Operand, /) -> Tensor:
    """Return the lesser of each pair, or NaN if either is."""
    return binary("minimum", x1, x2)


def clip(x: TensorLike, /, min: "Operand | None" = None, max: "Operand | None" = None) -> Tensor:
    """Bring each element into a range, of which either end may be open."""
    raised = tensor_of("clip", x) if min is None else maximum(x, min)
    return raised if max is None else minimum(raised, max)
