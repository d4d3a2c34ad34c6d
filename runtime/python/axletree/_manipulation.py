"""Changing the shape of tensors, joining them, and taking parts."""

import functools
from collections.abc import Sequence
from typing import Any, SupportsIndex

from axletree._promotion import common_dtype
from axletree._shapes import Ints, UnknownLength, as_int, as_ints
from axletree._tensor import Tensor, TensorLike, apply, as_indices, cast, tensor_of, unary
from axletree.errors import InvalidArgumentError

_KEEP_LENGTH = -2


def reshape(x: TensorLike, /, shape: SupportsIndex | Sequence[SupportsIndex | None]) -> Tensor:
    """Give the elements another shape, without copying them.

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
    return unary("reshape", x, (("shape", lengths),))


def expand_dims(x: TensorLike, /, axis: Ints = 0) -> Tensor:
    """Insert axes of length 1. `axis` counts the axes of the result."""
    return unary("expand_dims", x, (("axes", as_ints("expand_dims", "axis", axis)),))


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
        parts, axis = [reshape(part, (-1,)) for part in parts], 0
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


def _of_one_type(op: str, arrays: Sequence[TensorLike]) -> list[Tensor]:
    tensors = [tensor_of(op, x) for x in arrays]
    if not tensors:
        raise InvalidArgumentError(f"{op}: there must be at least one tensor")
    dtype = functools.reduce(functools.partial(common_dtype, op), [x.dtype for x in tensors])
    return [cast(x, dtype) for x in tensors]
