"""Mathematical functions, element by element. Integers give float64, except when rounded."""

from axletree._base.dtypes import INTEGERS
from axletree._tensors.dispatch import apply, identity
from axletree._tensors.operands import inexact, inexact_binary
from axletree._tensors.tensor import Operand, Tensor, TensorLike, tensor_of


def exp(x: TensorLike, /) -> Tensor:
    """Return e to the power of each element."""
    return _inexact("exp", x)


def expm1(x: TensorLike, /) -> Tensor:
    """Return `exp(x) - 1`, accurately near zero."""
    return _inexact("expm1", x)


def log(x: TensorLike, /) -> Tensor:
    """Return the natural logarithm."""
    return _inexact("log", x)


def log1p(x: TensorLike, /) -> Tensor:
    """Return `log(1 + x)`, accurately near zero."""
    return _inexact("log1p", x)


def log2(x: TensorLike, /) -> Tensor:
    """Return the logarithm to base 2."""
    return _inexact("log2", x)


def log10(x: TensorLike, /) -> Tensor:
    """Return the logarithm to base 10."""
    return _inexact("log10", x)


def sqrt(x: TensorLike, /) -> Tensor:
    """Return the square root."""
    return _inexact("sqrt", x)


def sin(x: TensorLike, /) -> Tensor:
    """Return the sine of angles in radians."""
    return _inexact("sin", x)


def cos(x: TensorLike, /) -> Tensor:
    """Return the cosine of angles in radians."""
    return _inexact("cos", x)


def tan(x: TensorLike, /) -> Tensor:
    """Return the tangent of angles in radians."""
    return _inexact("tan", x)


def asin(x: TensorLike, /) -> Tensor:
    """Return the inverse sine, in radians."""
    return _inexact("asin", x)


def acos(x: TensorLike, /) -> Tensor:
    """Return the inverse cosine, in radians."""
    return _inexact("acos", x)


def atan(x: TensorLike, /) -> Tensor:
    """Return the inverse tangent, in radians."""
    return _inexact("atan", x)


def sinh(x: TensorLike, /) -> Tensor:
    """Return the hyperbolic sine."""
    return _inexact("sinh", x)


def cosh(x: TensorLike, /) -> Tensor:
    """Return the hyperbolic cosine."""
    return _inexact("cosh", x)


def tanh(x: TensorLike, /) -> Tensor:
    """Return the hyperbolic tangent."""
    return _inexact("tanh", x)


def asinh(x: TensorLike, /) -> Tensor:
    """Return the inverse hyperbolic sine."""
    return _inexact("asinh", x)


def acosh(x: TensorLike, /) -> Tensor:
    """Return the inverse hyperbolic cosine."""
    return _inexact("acosh", x)


def atanh(x: TensorLike, /) -> Tensor:
    """Return the inverse hyperbolic tangent."""
    return _inexact("atanh", x)


def atan2(x1: Operand, x2: Operand, /) -> Tensor:
    """Return the angle of the point `(x2, x1)`, in radians."""
    return inexact_binary("atan2", x1, x2)


def hypot(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `sqrt(x1**2 + x2**2)`, without overflow."""
    return inexact_binary("hypot", x1, x2)


def logaddexp(x1: Operand, x2: Operand, /) -> Tensor:
    """Return `log(exp(x1) + exp(x2))`, without overflow."""
    return inexact_binary("logaddexp", x1, x2)


def copysign(x1: Operand, x2: Operand, /) -> Tensor:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return inexact_binary("copysign", x1, x2)


def nextafter(x1: Operand, x2: Operand, /) -> Tensor:
    """Return the float that follows `x1` in the direction of `x2`. It must have 32 or 64 bits."""
    return inexact_binary("nextafter", x1, x2)


def erf(x: TensorLike, /) -> Tensor:
    """Return the error function."""
    return _inexact("erf", x)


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


def _inexact(op: str, x: TensorLike) -> Tensor:
    return apply(op, (inexact(x if type(x) is Tensor else tensor_of(op, x)),))


def _whole(op: str, x: TensorLike) -> Tensor:
    tensor = tensor_of(op, x)
    return identity(tensor) if tensor.dtype in INTEGERS else apply(op, (tensor,))
