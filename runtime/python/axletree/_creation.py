"""Making tensors, and changing their type or shape."""

from typing import Any

from axletree._arrays import from_array, from_producer
from axletree._context import execute
from axletree._core import DType, Handle
from axletree._dtypes import check_dtype, copy_as
from axletree._lists import from_nested
from axletree._promotion import Scalar
from axletree._shapes import Ints, as_ints
from axletree._tensor import Tensor, handle_of
from axletree.errors import Error, InvalidArgumentError


def asarray(obj: object, /, *, dtype: DType | None = None, copy: bool | None = None) -> Tensor:
    """Convert a scalar, nested lists, or any array with DLPack or the buffer protocol.

    Memory is shared where possible. `copy=True` forbids that, and `copy=False` requires it.
    """
    if dtype is not None:
        check_dtype("asarray", dtype)
    if isinstance(obj, bool | int | float | list | tuple):
        if copy is False:
            raise InvalidArgumentError(f"asarray: copy=False, but a {type(obj).__name__} needs one")
        return Tensor(from_nested("asarray", obj, dtype))
    if isinstance(obj, Tensor):
        tensor = astype(obj, obj.dtype, copy=bool(copy))
    else:
        tensor = Tensor(from_array("asarray", obj, copy))
    if copy is False and dtype is not None and dtype is not tensor.dtype:
        raise InvalidArgumentError(
            f"asarray: copy=False, but going from {tensor.dtype.name} to {dtype.name} needs one"
        )
    return astype(tensor, dtype or tensor.dtype, copy=False)


def from_dlpack(x: Any, /, *, copy: bool | None = None) -> Tensor:
    """Import another library's array. One that is dense, row-major and aligned is not copied."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__ method")
    return Tensor(from_producer(x, copy))


def full(shape: Ints, fill_value: Scalar, *, dtype: DType | None = None) -> Tensor:
    """Return a tensor with one value throughout, by default of that value's type."""
    return _filled("full", shape, fill_value, dtype)


def zeros(shape: Ints, *, dtype: DType | None = None) -> Tensor:
    """Return a tensor of zeros, by default of float64."""
    return _filled("zeros", shape, 0.0, dtype)


def ones(shape: Ints, *, dtype: DType | None = None) -> Tensor:
    """Return a tensor of ones, by default of float64."""
    return _filled("ones", shape, 1.0, dtype)


def astype(x: Tensor, dtype: DType, /, *, copy: bool = True) -> Tensor:
    """Convert the elements. Floats become integers by truncating and saturating; NaN gives 0."""
    handle = handle_of("astype", x)
    if check_dtype("astype", dtype) is x.dtype and not copy:
        return x
    return Tensor(copy_as(handle, dtype))


def broadcast_to(x: Tensor, /, shape: Ints) -> Tensor:
    """Repeat `x` along new leading axes, and along axes of length 1."""
    return _broadcast("broadcast_to", handle_of("broadcast_to", x), shape)


def _filled(op: str, shape: Ints, value: Scalar, dtype: DType | None) -> Tensor:
    if isinstance(value, list | tuple):
        raise TypeError(f"{op}: expected a bool, int or float, got {type(value).__name__}")
    scalar = from_nested(op, value, None if dtype is None else check_dtype(op, dtype))
    return _broadcast(op, scalar, shape)


def _broadcast(op: str, x: Handle, shape: Ints) -> Tensor:
    lengths = as_ints(op, "shape", shape)
    try:
        return Tensor(execute("broadcast_to", (x,), (("shape", lengths),)))
    except Error as error:  # Name the function that the user called.
        raise type(error)(str(error).replace("broadcast_to", op, 1)) from None
