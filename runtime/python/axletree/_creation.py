"""Making tensors, and changing their type."""

import math
from collections.abc import Callable
from typing import Any

from axletree._arrays import from_array, from_producer
from axletree._core import DType
from axletree._devices import on_device
from axletree._dtypes import check_dtype
from axletree._lists import from_nested
from axletree._promotion import Scalar
from axletree._shapes import Ints, as_ints
from axletree._tensor import Tensor, TensorLike, apply, cast, constant, tensor_of
from axletree.errors import Error, InvalidArgumentError


def asarray(
    obj: object,
    /,
    *,
    dtype: DType | None = None,
    device: str | None = None,
    copy: bool | None = None,
) -> Tensor:
    """Convert a scalar, nested lists, or any array with DLPack or the buffer protocol.

    Memory is shared where possible. `copy=True` forbids that, and `copy=False` requires it.
    """
    if device is not None:
        return asarray(obj, dtype=dtype, copy=copy).to_device(device)
    if dtype is not None:
        check_dtype("asarray", dtype)
    if isinstance(obj, bool | int | float | list | tuple):
        if copy is False:
            raise InvalidArgumentError(f"asarray: copy=False, but a {type(obj).__name__} needs one")
        return constant(from_nested("asarray", obj, dtype))
    if isinstance(obj, TensorLike):
        tensor = astype(obj, obj.dtype, copy=bool(copy))
    else:
        tensor = constant(from_array("asarray", obj, copy))
    if copy is False and dtype is not None and dtype is not tensor.dtype:
        raise InvalidArgumentError(
            f"asarray: copy=False, but going from {tensor.dtype.name} to {dtype.name} needs one"
        )
    return cast(tensor, dtype or tensor.dtype)


def from_dlpack(x: Any, /, *, copy: bool | None = None) -> Tensor:
    """Import another library's array. One that is dense, row-major and aligned is not copied."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__ method")
    return constant(from_producer(x, copy))


def full(
    shape: Ints, fill_value: Scalar, *, dtype: DType | None = None, device: str | None = None
) -> Tensor:
    """Return a tensor with one value throughout, by default of that value's type."""
    return _filled("full", shape, fill_value, dtype, device)


def zeros(shape: Ints, *, dtype: DType | None = None, device: str | None = None) -> Tensor:
    """Return a tensor of zeros, by default of float64."""
    return _filled("zeros", shape, 0.0, dtype, device)


def ones(shape: Ints, *, dtype: DType | None = None, device: str | None = None) -> Tensor:
    """Return a tensor of ones, by default of float64."""
    return _filled("ones", shape, 1.0, dtype, device)


def full_like(x: TensorLike, /, fill_value: Scalar, *, dtype: DType | None = None) -> Tensor:
    """Return a tensor with one value throughout, in the shape and by default the type of `x`."""
    like = tensor_of("full_like", x)
    return apply("broadcast_like", (_fill("full_like", fill_value, dtype or like.dtype), like))


def zeros_like(x: TensorLike, /, *, dtype: DType | None = None) -> Tensor:
    """Return zeros in the shape of `x`."""
    return full_like(x, 0, dtype=dtype)


def ones_like(x: TensorLike, /, *, dtype: DType | None = None) -> Tensor:
    """Return ones in the shape of `x`."""
    return full_like(x, 1, dtype=dtype)


def arange(
    start: float, /, stop: float | None = None, step: float = 1, *, dtype: DType | None = None
) -> Tensor:
    """Return the numbers from `start` to below `stop`, or from 0 to below the one given."""
    if stop is None:
        start, stop = 0, start
    if step == 0 or not abs(stop - start) < abs(step) * 2**63 < math.inf:
        raise InvalidArgumentError(f"arange: cannot count from {start} to {stop} by {step}")
    is_whole = all(hasattr(number, "__index__") for number in (start, stop, step))
    count = -((start - stop) // step) if is_whole else math.ceil((stop - start) / step)
    shape = as_ints("arange", "the length", max(int(count), 0))
    counted = apply("iota", (), (("dtype", DType.int64), ("shape", shape)))
    number: Callable[[float], float] = int if is_whole else float
    if (start, step, is_whole) != (0, 1, True):
        counted = counted * number(step) + number(start)
    return counted if dtype is None else cast(counted, check_dtype("arange", dtype))


def astype(x: TensorLike, dtype: DType, /, *, copy: bool = True) -> Tensor:
    """Convert the elements. Floats become integers by truncating and saturating; NaN gives 0."""
    tensor = tensor_of("astype", x)
    if check_dtype("astype", dtype) is tensor.dtype and not copy:
        return tensor
    return apply("astype", (tensor,), (("dtype", dtype),))


def _fill(op: str, value: Scalar, dtype: DType | None) -> Tensor:
    if isinstance(value, list | tuple):
        raise TypeError(f"{op}: expected a bool, int or float, got {type(value).__name__}")
    return constant(from_nested(op, value, None if dtype is None else check_dtype(op, dtype)))


def _filled(op: str, shape: Ints, value: Scalar, dtype: DType | None, device: str | None) -> Tensor:
    attrs = (("shape", as_ints(op, "shape", shape)),)
    try:
        with on_device(device):
            return apply("broadcast_to", (_fill(op, value, dtype),), attrs)
    except Error as error:  # Name the function that the user called.
        raise type(error)(str(error).replace("broadcast_to", op, 1)) from None
