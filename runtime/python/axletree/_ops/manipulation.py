"""Changing the shape of tensors, joining them, and taking parts."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

from axletree._base.shapes import Ints, UnknownLength, as_int, as_ints, axis_index
from axletree._core import DType
from axletree._ops.inspection import result_type
from axletree._tensors.dispatch import apply, cast, identity, positions_along
from axletree._tensors.operands import as_indices, unary
from axletree._tensors.tensor import Tensor, TensorLike, rank_of, tensor_of
from axletree.errors import InvalidArgumentError

_KEEP_LENGTH = -2


def reshape(
    x: TensorLike,
    /,
    shape: SupportsIndex | Sequence[SupportsIndex | None],
    *,
    copy: bool | None = None,
) -> Tensor:
    """Give the elements another shape, without copying them unless `copy` is true.

    One length may be -1, for what is left over. None keeps the length of the same axis of `x`,
    even one that is unknown while tracing.
    """
    wanted: list[Any] = list(shape) if isinstance(shape, tuple | list) else [shape]
    for axis, length in enumerate(wanted):
        if isinstance(length, UnknownLength):
            if length.tensor is not x or length.axis != axis:
                raise InvalidArgumentError(
                    f"reshape: length {axis} is unknown, and is that of another tensor or axis; "
                    "write None to keep this axis, or -1"
                )
            wanted[axis] = None
    lengths = as_ints("reshape", "shape", [_KEEP_LENGTH if n is None else n for n in wanted])
    if any(n < -1 and given is not None for n, given in zip(lengths, wanted, strict=True)):
        raise InvalidArgumentError(f"reshape: shape {wanted} has a length below -1")
    result = unary("reshape", x, (("shape", lengths),))
    return apply("astype", (result,), (("dtype", result.dtype),)) if copy else result


def flat(x: Tensor) -> Tensor:
    return apply("reshape", (x,), (("shape", (-1,)),))


def reshape_like(x: Tensor, like: Tensor) -> Tensor:
    return apply("reshape_like", (x, like))


def numbered(x: Tensor) -> Tensor:
    """Return the position of each element in flat order, in the shape of `x`."""
    return reshape_like(positions_along(flat(x), 0), x)


def expand_dims(x: TensorLike, /, axis: Ints = 0) -> Tensor:
    """Insert axes of length 1. `axis` counts the axes of the result."""
    tensor, axes = tensor_of("expand_dims", x), as_ints("expand_dims", "axis", axis)
    if (rank := rank_of(tensor)) >= 0:
        for each in axes:
            axis_index("expand_dims", each, rank + len(axes))
    return unary("expand_dims", tensor, (("axes", axes),))


def squeeze(x: TensorLike, /, axis: Ints) -> Tensor:
    """Remove axes of length 1."""
    return unary("squeeze", x, (("axes", as_ints("squeeze", "axis", axis)),))


def permute_dims(x: TensorLike, /, axes: Ints) -> Tensor:
    """Put the axes in the given order."""
    return unary("permute_dims", x, (("axes", as_ints("permute_dims", "axes", axes)),))


def broadcast_to(x: TensorLike, /, shape: Ints) -> Tensor:
    """Repeat `x` along new leading axes, and along axes of length 1."""
    return unary("broadcast_to", x, (("shape", as_ints("broadcast_to", "shape", shape)),))


def concat(arrays: Sequence[TensorLike], /, *, axis: int | None = 0) -> Tensor:
    """Join tensors end to end along an axis. With `axis=None` they are flattened first."""
    parts = _of_one_type("concat", arrays)
    if axis is None:
        parts, axis = [flat(part) for part in parts], 0
    attrs = ("T", parts[0].dtype), ("N", len(parts)), ("axis", as_int("concat", "axis", axis))
    return apply("concat", parts, attrs)


def stack(arrays: Sequence[TensorLike], /, *, axis: int = 0) -> Tensor:
    """Join tensors of one shape along a new axis."""
    return concat([expand_dims(part, axis) for part in _of_one_type("stack", arrays)], axis=axis)


def take(x: TensorLike, indices: TensorLike, /, *, axis: int | None = None) -> Tensor:
    """Gather along an axis, whose place the axes of `indices` take. A vector needs no `axis`."""
    tensor = tensor_of("take", x)
    if axis is None and tensor.ndim != 1:
        raise InvalidArgumentError(f"take: a tensor of shape {tensor.shape} needs an axis")
    attrs = (("axis", as_int("take", "axis", axis or 0)),)
    return apply("take", (tensor, as_indices("take", indices)), attrs)


def unstack(x: TensorLike, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """Split along an axis, which the parts lack."""
    return tuple(moveaxis(x, axis, 0))


def moveaxis(x: TensorLike, source: Ints, destination: Ints, /) -> Tensor:
    """Move some axes to new places. The others keep their order."""
    tensor = tensor_of("moveaxis", x)
    old, new = (
        [axis_index("moveaxis", axis, tensor.ndim) for axis in as_ints("moveaxis", "axes", axes)]
        for axes in (source, destination)
    )
    if not len(old) == len(new) == len(set(new)):
        raise InvalidArgumentError(f"moveaxis: axes {source} cannot move to {destination}")
    order = [axis for axis in range(tensor.ndim) if axis not in old]
    for place, axis in sorted(zip(new, old, strict=True)):
        order.insert(place, axis)
    return identity(tensor) if order == list(range(tensor.ndim)) else permute_dims(tensor, order)


def broadcast_arrays(*arrays: TensorLike) -> tuple[Tensor, ...]:
    """Repeat each tensor to the shape that all of them broadcast to."""
    tensors = [tensor_of("broadcast_arrays", x) for x in arrays]
    masks = [cast(x, DType.bool) for x in tensors]
    like = functools.reduce(operator.or_, masks) if masks else None
    return tuple(apply("broadcast_like", (x, like)) for x in tensors if like is not None)


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """Return the shape that all of these broadcast to."""
    backwards = [as_ints("broadcast_shapes", "a shape", shape)[::-1] for shape in shapes]
    axes = [set(lengths) - {1} for lengths in itertools.zip_longest(*backwards, fillvalue=1)]
    if any(len(lengths) > 1 for lengths in axes):
        raise InvalidArgumentError(f"broadcast_shapes: shapes {shapes} do not broadcast")
    return tuple(min(lengths, default=1) for lengths in reversed(axes))


def _of_one_type(op: str, arrays: Sequence[TensorLike]) -> list[Tensor]:
    tensors = [tensor_of(op, x) for x in arrays]
    if not tensors:
        raise InvalidArgumentError(f"{op}: there must be at least one tensor")
    dtype = result_type(*{x.dtype for x in tensors})
    return [cast(x, dtype) for x in tensors]
