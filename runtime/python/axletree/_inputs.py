"""Converting what callers pass where the type is already declared."""

from axletree._core import DType
from axletree._creation import asarray
from axletree._dtypes import FLOATS
from axletree._lists import from_nested
from axletree._tensor import Tensor, TensorLike, constant
from axletree.errors import InvalidArgumentError


def as_input(op: str, value: object, dtype: DType) -> Tensor:
    """Python numbers take the type. An array keeps its own, and is copied since it may be kept."""
    if isinstance(value, TensorLike):
        return value._read()
    if not isinstance(value, int | float | list | tuple):
        return asarray(value, copy=True)
    if dtype not in FLOATS:
        natural = from_nested(op, value, None)
        if natural.dtype is dtype:
            return constant(natural)
        if natural.dtype in FLOATS and 0 not in (natural.shape or ()):
            raise InvalidArgumentError(f"{op}: expected {dtype.name}, got Python floats")
    return constant(from_nested(op, value, dtype))
