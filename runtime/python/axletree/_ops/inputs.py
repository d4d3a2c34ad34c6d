"""Converting what callers pass where the type is already declared."""

from axletree._base.dtypes import INEXACT
from axletree._core import DType
from axletree._interop.lists import from_nested
from axletree._ops.creation import asarray
from axletree._tensors.dispatch import constant
from axletree._tensors.tensor import Tensor, TensorLike, tensor_of
from axletree.errors import InvalidArgumentError


def as_input(op: str, value: object, dtype: DType) -> Tensor:
    """Python numbers take the type. An array keeps its own, and is copied since it may be kept."""
    if isinstance(value, TensorLike):
        return tensor_of(op, value)
    if not isinstance(value, int | float | complex | list | tuple):
        return asarray(value, copy=True)
    if dtype not in INEXACT:
        natural = from_nested(op, value, None)
        if natural.dtype is dtype:
            return constant(natural)
        if natural.dtype in INEXACT and 0 not in (natural.shape or ()):
            raise InvalidArgumentError(f"{op}: expected {dtype.name}, got Python floats")
    return constant(from_nested(op, value, dtype))
