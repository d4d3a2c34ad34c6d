"""Making tensors, and changing their type."""

import cmath
import math
import operator
from typing import Any, Literal

from axletree._base.dtypes import COMPLEXES, FLOATS, INEXACT, INTEGERS, Scalar, check_dtype
from axletree._base.nests import flatten, unflatten
from axletree._base.shapes import Ints, UnknownLength, as_int, as_ints
from axletree._core import DType
from axletree._interop.arrays import from_array, from_producer
from axletree._interop.lists import HoldsArraysError, from_nested
from axletree._ops.inspection import result_type
from axletree._ops.manipulation import broadcast_arrays, reshape, stack
from axletree._tensors.dispatch import apply, cast, constant
from axletree._tensors.operands import as_tensor
from axletree._tensors.placement import on_device, placed
from axletree._tensors.scope import PLAIN, current_scope
from axletree._tensors.tensor import Tensor, TensorLike, handle_of, tensor_of
from axletree.errors import Error, InvalidArgumentError


def asarray(
    obj: object,
    /,
    *,
    dtype: DType | None = None,
    device: str | None = None,
    copy: bool | None = None,
) -> Tensor:
    """Convert a scalar, nested lists of numbers or arrays, or any array with DLPack or a buffer.

    Memory is shared where possible. `copy=True` forbids that, and `copy=False` requires it.
    """
    if dtype is not None:
        check_dtype("asarray", dtype)
    if isinstance(obj, int | float | complex | list | tuple | range):
        if copy is False:
            raise InvalidArgumentError(f"asarray: copy=False, but a {type(obj).__name__} needs one")
        return placed(_from_lists(list(obj) if isinstance(obj, range) else obj, dtype), device)
    if isinstance(obj, TensorLike | UnknownLength):
        tensor = as_tensor("asarray", obj)
        tensor = astype(tensor, tensor.dtype, copy=bool(copy))
    else:
        tensor = constant(from_array("asarray", obj, copy))
    if copy is False and dtype is not None and dtype is not tensor.dtype:
        raise InvalidArgumentError(
            f"asarray: copy=False, but going from {tensor.dtype.name} to {dtype.name} needs one"
        )
    return astype(tensor, dtype or tensor.dtype, copy=False, device=device)


def _from_lists(value: Any, dtype: DType | None) -> Tensor:
    try:
        return constant(from_nested("asarray", value, dtype))
    except HoldsArraysError:
        leaves, structure = flatten(value)
    members = [x if isinstance(x, Scalar) else as_tensor("asarray", x) for x in leaves]
    common = dtype or result_type(*members)
    return _stacked(unflatten(structure, [asarray(x, dtype=common) for x in members]))


def _stacked(nest: Any) -> Tensor:
    return nest if isinstance(nest, Tensor) else stack(list(map(_stacked, nest)))


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    """Import another library's array. One that is dense, row-major and aligned is not copied."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: {type(x).__name__} has no __dlpack__ method")
    return placed(constant(from_producer(x, copy)), device)


def astype(
    x: TensorLike, dtype: DType, /, *, copy: bool = True, device: str | None = None
) -> Tensor:
    """Convert the elements. Floats become integers by truncating and saturating; NaN gives 0."""
    tensor = tensor_of("astype", x)
    if tensor.dtype in COMPLEXES and check_dtype("astype", dtype) in INTEGERS | FLOATS:
        raise TypeError(f"astype: {tensor.dtype.name} cannot become {dtype.name}; use real or abs")
    if check_dtype("astype", dtype) is not tensor.dtype or copy:
        tensor = apply("astype", (tensor,), (("dtype", dtype),))
    return placed(tensor, device)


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


def empty(shape: Ints, *, dtype: DType | None = None, device: str | None = None) -> Tensor:
    """Return a tensor whose elements are yet to be assigned. They are zeros."""
    return _filled("empty", shape, 0.0, dtype, device)


def full_like(
    x: TensorLike, /, fill_value: Scalar, *, dtype: DType | None = None, device: str | None = None
) -> Tensor:
    """Return a tensor with one value throughout, in the shape and by default the type of `x`."""
    like = tensor_of("full_like", x)
    fill = _fill("full_like", fill_value, dtype or like.dtype)
    return placed(apply("broadcast_like", (fill, like)), device or _host_device(like))


def zeros_like(
    x: TensorLike, /, *, dtype: DType | None = None, device: str | None = None
) -> Tensor:
    """Return zeros in the shape of `x`."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: TensorLike, /, *, dtype: DType | None = None, device: str | None = None) -> Tensor:
    """Return ones in the shape of `x`."""
    return full_like(x, 1, dtype=dtype, device=device)


def empty_like(
    x: TensorLike, /, *, dtype: DType | None = None, device: str | None = None
) -> Tensor:
    """Return a tensor in the shape of `x` whose elements are yet to be assigned."""
    return full_like(x, 0, dtype=dtype, device=device)


def _host_device(like: Tensor) -> str | None:
    """A result follows its model to another CPU, unless a block has made another choice."""
    return like.device if current_scope() is PLAIN and handle_of(like).is_on_host else None


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: str | None = None,
) -> Tensor:
    """Return the numbers from `start` to below `stop`, or from 0 to below the one given."""
    if stop is None:
        start, stop = 0, start
    start, stop, step = map(_as_number, (start, stop, step))
    if step == 0 or not abs(stop - start) < abs(step) * 2**63 < math.inf:
        raise InvalidArgumentError(f"arange: cannot count from {start} to {stop} by {step}")
    is_whole = all(isinstance(number, int) for number in (start, stop, step))
    count = -((start - stop) // step) if is_whole else math.ceil((stop - start) / step)
    shape = as_ints("arange", "the length", max(int(count), 0))
    counted = apply("iota", (), (("dtype", DType.int64), ("shape", shape)))
    if not is_whole or dtype in INEXACT:
        counted = counted * float(step) + float(start)
    elif dtype is DType.uint64:  # Its arithmetic wraps around, so a negative step works too.
        counted = cast(counted, dtype) * (step % 2**64) + start
    elif (start, step) != (0, 1):
        counted = counted * (step if count > 1 else 1) + start
    return astype(counted, dtype or counted.dtype, copy=False, device=device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: str | None = None,
    endpoint: bool = True,
) -> Tensor:
    """Return `num` evenly spaced numbers from `start` to `stop`."""
    if (count := as_int("linspace", "num", num)) < 0:
        raise InvalidArgumentError(f"linspace: num is {count}, expected at least 0")
    start, stop = (_as_number(end) * 1.0 for end in (start, stop))
    parts = max(count - bool(endpoint), 1)
    # Halving is exact, and keeps the distance between two huge numbers from overflowing.
    scale = 1 if cmath.isfinite(stop - start) else 2
    numbers = (arange(count) * ((stop / scale - start / scale) / parts) + start / scale) * scale
    if count > 0:
        numbers[0] = start
    if count > 1 and endpoint:
        numbers[-1] = stop
    return astype(numbers, dtype or numbers.dtype, copy=False, device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: str | None = None,
) -> Tensor:
    """Return a matrix with ones on diagonal `k`, and zeros elsewhere."""
    rows, columns = as_ints("eye", "the lengths", (n_rows, n_rows if n_cols is None else n_cols))
    if min(rows, columns) < 0:
        raise InvalidArgumentError(f"eye: shape {[rows, columns]} has a negative length")
    offset = max(-rows, min(operator.index(k), columns))
    is_one = arange(columns) - offset == arange(rows)[:, None]
    return astype(is_one, dtype or DType.float64, device=device)


def meshgrid(*arrays: TensorLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Tensor, ...]:
    """Return the coordinates of a grid. With "xy", the first two axes are swapped."""
    if indexing not in ("xy", "ij"):
        raise InvalidArgumentError(f"meshgrid: indexing is {indexing!r}, expected 'xy' or 'ij'")
    axes = list(range(len(arrays)))
    places = axes[1::-1] + axes[2:] if indexing == "xy" else axes
    shapes = [[-1 if axis == place else 1 for axis in axes] for place in places]
    return broadcast_arrays(*map(reshape, arrays, shapes))


def _as_number(value: Any) -> Any:
    """Turn a tensor or a NumPy scalar into a Python number, whose arithmetic cannot overflow."""
    if isinstance(value, UnknownLength):
        return operator.index(value)  # This explains that there is no such number yet.
    return value.item() if hasattr(value, "item") else value


def _fill(op: str, value: object, dtype: DType | None) -> Tensor:
    if isinstance(value, list | tuple):
        raise TypeError(f"{op}: expected a number, got {type(value).__name__}")
    if isinstance(value, TensorLike):
        return astype(value, dtype or value.dtype, copy=False)
    return constant(from_nested(op, value, None if dtype is None else check_dtype(op, dtype)))


def _filled(op: str, shape: Ints, value: Scalar, dtype: DType | None, device: str | None) -> Tensor:
    attrs = (("shape", as_ints(op, "shape", shape)),)
    try:
        with on_device(device):
            return apply("broadcast_to", (_fill(op, value, dtype),), attrs)
    except Error as error:  # Name the function that the user called.
        raise type(error)(str(error).replace("broadcast_to", op, 1)) from None
