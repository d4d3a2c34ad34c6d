"""Functions of real numbers, element by element. Integers give float64, except when rounded."""

from axletree._dtypes import INTEGERS
from axletree._tensor import Tensor, TensorLike, apply, cast_integers_to_float, tensor_of


def exp(x: TensorLike, /) -> Tensor:
    """Return e to the power of each element."""
    return _real("exp", x)


def expm1(x: TensorLike, /) -> Tensor:
    """Return `exp(x) - 1`, accurately near zero."""
    return _real("expm1", x)


def log(x: TensorLike, /) -> Tensor:
    """Return the natural logarithm."""
    return _real("log", x)


def log1p(x: TensorLike, /) -> Tensor:
    """Return `log(1 + x)`, accurately near zero."""
    return _real("log1p", x)


def log2(x: TensorLike, /) -> Tensor:
    """Return the logarithm to base 2."""
    return _real("log2", x)


def log10(x: TensorLike, /) -> Tensor:
    """Return the logarithm to base 10."""
    return _real("log10", x)


def sqrt(x: TensorLike, /) -> Tensor:
    """Return the square root."""
    return _real("sqrt", x)


def sin(x: TensorLike, /) -> Tensor:
    """Return the sine of angles in radians."""
    return _real("sin", x)


def cos(x: TensorLike, /) -> Tensor:
    """Return the cosine of angles in radians."""
    return _real("cos", x)


def tan(x: TensorLike, /) -> Tensor:
    """Return the tangent of angles in radians."""
    return _real("tan", x)


def asin(x: TensorLike, /) -> Tensor:
    """Return the inverse sine, in radians."""
    return _real("asin", x)


def acos(x: TensorLike, /) -> Tensor:
    """Return the inverse cosine, in radians."""
    return _real("acos", x)


def atan(x: TensorLike, /) -> Tensor:
    """Return the inverse tangent, in radians."""
    return _real("atan", x)


def sinh(x: TensorLike, /) -> Tensor:
    """Return the hyperbolic sine."""
    return _real("sinh", x)


def cosh(x: TensorLike, /) -> Tensor:
    """Return the hyperbolic cosine."""
    return _real("cosh", x)


def tanh(x: TensorLike, /) -> Tensor:
    """Return the hyperbolic tangent."""
    return _real("tanh", x)


def erf(x: TensorLike, /) -> Tensor:
    """Return the error function."""
    return _real("erf", x)


def floor(x: TensorLike, /) -> Tensor:
    """Round down."""
    return _whole("floor", x)


def ceil(x: TensorLike, /) -> Tensor:
    """Round up."""
    return _whole("ceil", x)


def trunc(x: TensorLike, /) -> Tensor:
    """Round towards zero."""
    return _whole("trunc", x)


def round(x: TensorLike, /) -> Tensor:
    """Round to the nearest whole number, and halves to an even one."""
    return _whole("round", x)


def _real(op: str, x: TensorLike) -> Tensor:
    return apply(op, (cast_integers_to_float(tensor_of(op, x)),))


def _whole(op: str, x: TensorLike) -> Tensor:
    tensor = tensor_of(op, x)
    return tensor if tensor.dtype in INTEGERS else apply(op, (tensor,))
