"""Arithmetic. Operands broadcast, and one of two may be a Python scalar."""

from axletree._base.dtypes import COMPLEXES, FLOATS, HALVES, INTEGERS, level_of, real_dtype
from axletree._ops.creation import zeros_like
from axletree._ops.inspection import iinfo
from axletree._tensors.dispatch import apply, cast, identity
from axletree._tensors.operands import binary, inexact_binary, unary
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of


def negative(x: TensorLike, /) -> Tensor:
    """Return `-x`."""
    return unary("negative", x)


def sign(x: TensorLike, /) -> Tensor:
    """Return -1, 0 or 1 for each element, or a complex number divided by its magnitude."""
    tensor = tensor_of("sign", x)
    if tensor.dtype not in COMPLEXES:
        return unary("sign", tensor)
    length = abs(tensor)
    direction = apply("complex", (real(tensor) / length, imag(tensor) / length))
    return apply("where", (length == 0, zeros_like(direction), direction))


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
    return inexact_binary("divide", x1, x2)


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
    """Bring each element into a range, of which either end may be open.

    The result has the type of `x`, unless that is an integer type and a bound is a float.
    """
    result = tensor = tensor_of("clip", x)
    if type(min) in (int, float) and type(max) in (int, float) and tensor.dtype in FLOATS - HALVES:
        return unary("clip", tensor, (("low", min), ("high", max)))
    for limit, bound in ((maximum, min), (minimum, max)):
        if type(bound) is int and tensor.dtype in INTEGERS:
            info = iinfo(tensor.dtype)
            bound = sorted([info.min, bound, info.max])[1]
        result = result if bound is None else limit(result, bound)
    if result is tensor:
        return identity(tensor)
    if result.dtype is tensor.dtype or level_of(result.dtype) != level_of(tensor.dtype):
        return result
    if tensor.dtype in INTEGERS:  # A bound of a wider type must not wrap around.
        result = clip(result, iinfo(tensor.dtype).min, iinfo(tensor.dtype).max)
    return cast(result, tensor.dtype)


def positive(x: TensorLike, /) -> Tensor:
    """Return `+x`."""
    return identity(tensor_of("positive", x))


def reciprocal(x: TensorLike, /) -> Tensor:
    """Return `1 / x`."""
    return divide(1, tensor_of("reciprocal", x))


def real(x: TensorLike, /) -> Tensor:
    """Return the real part."""
    tensor = tensor_of("real", x)
    return cast(tensor, real_dtype(tensor.dtype)) if tensor.dtype in COMPLEXES else identity(tensor)


def imag(x: TensorLike, /) -> Tensor:
    """Return the imaginary part."""
    tensor = tensor_of("imag", x)
    return unary("imag", tensor) if tensor.dtype in COMPLEXES else zeros_like(tensor)


def conj(x: TensorLike, /) -> Tensor:
    """Return the complex conjugate."""
    tensor = tensor_of("conj", x)
    return unary("conj", tensor) if tensor.dtype in COMPLEXES else identity(tensor)
