"""Putting elements in another order, repeating them, and gathering them one by one."""

import itertools
from collections.abc import Iterable

from axletree._base.dtypes import INTEGERS
from axletree._base.shapes import Ints, as_int, as_ints, axis_index
from axletree._ops.manipulation import broadcast_to, expand_dims, flat, reshape, reshape_like, take
from axletree._tensors.dispatch import count_along, identity, positions_along
from axletree._tensors.operands import as_indices, binary
from axletree._tensors.tensor import Tensor, TensorLike, known_shape, tensor_of
from axletree.errors import InvalidArgumentError


def along(x: Tensor, axis: int, key: object) -> Tensor:
    """Index one axis."""
    return x[(slice(None),) * (axis % x.ndim) + (key,)]


def flip(x: TensorLike, /, *, axis: Ints | None = None) -> Tensor:
    """Reverse the order along some axes, or along all."""
    tensor = tensor_of("flip", x)
    chosen = range(tensor.ndim) if axis is None else as_ints("flip", "axis", axis)
    axes = {axis_index("flip", each, tensor.ndim) for each in chosen}
    return tensor[tuple(slice(None, None, -1 if i in axes else 1) for i in range(tensor.ndim))]


def roll(x: TensorLike, /, shift: Ints, *, axis: Ints | None = None) -> Tensor:
    """Shift the elements along some axes, or in flat order. They wrap around at the ends."""
    tensor = tensor_of("roll", x)
    shifts = as_ints("roll", "shift", shift)
    if axis is None:
        return reshape_like(roll(flat(tensor), sum(shifts), axis=0), tensor)
    axes = [axis_index("roll", each, tensor.ndim) for each in as_ints("roll", "axis", axis)]
    if len(shifts) not in (1, len(axes)):
        raise InvalidArgumentError(f"roll: there are {len(shifts)} shifts for {len(axes)} axes")
    for each, steps in zip(axes, itertools.cycle(shifts)):
        length = binary("maximum", count_along(tensor, [each]), 1)
        sources = (positions_along(tensor, each) - steps % length) % length
        tensor = take(tensor, sources, axis=each)
    return tensor if axes else identity(tensor)


def tile(x: TensorLike, repetitions: Ints, /) -> Tensor:
    """Repeat the whole tensor along each of the last axes."""
    tensor, counts = tensor_of("tile", x), as_ints("tile", "repetitions", repetitions)
    shape = (1,) * (len(counts) - tensor.ndim) + known_shape("tile", tensor)
    counts = (1,) * (len(shape) - len(counts)) + counts
    tensor = reshape(tensor, shape)
    for axis, count in enumerate(counts):
        if count != 1:
            tensor = _repeated(tensor, axis, axis, count)
    return tensor


def repeat(x: TensorLike, repeats: int | TensorLike, /, *, axis: int | None = None) -> Tensor:
    """Repeat each element along an axis, or in flat order. A vector gives each its own count."""
    tensor = flat(tensor_of("repeat", x)) if axis is None else tensor_of("repeat", x)
    index = axis_index("repeat", axis or 0, tensor.ndim)
    if not isinstance(repeats, TensorLike) and getattr(repeats, "ndim", 0) == 0:
        known_shape("repeat", tensor)
        return _repeated(tensor, index, index + 1, as_int("repeat", "repeats", repeats))
    given = as_indices("repeat", repeats)
    counts = broadcast_to(given, tensor.shape[index]).tolist()
    if given.dtype not in INTEGERS or min(counts, default=0) < 0:
        raise InvalidArgumentError("repeat: the counts must be integers that are not negative")
    sources = [place for place, count in enumerate(counts) for _ in range(count)]
    return take(tensor, as_indices("repeat", sources), axis=index)


def _repeated(x: Tensor, axis: int, place: int, count: int) -> Tensor:
    """Add an axis of `count` copies at a place next to `axis`, and merge the two."""
    shape = x.shape
    copies = broadcast_to(expand_dims(x, place), (*shape[:place], count, *shape[place:]))
    return reshape(copies, (*shape[:axis], shape[axis] * count, *shape[axis + 1 :]))


def take_along_axis(x: TensorLike, indices: TensorLike, /, *, axis: int = -1) -> Tensor:
    """Gather along an axis with an index for each element of the result. Other axes broadcast."""
    op = "take_along_axis"
    tensor, chosen = tensor_of(op, x), as_indices(op, indices)
    rank, index = tensor.ndim, axis_index(op, axis, tensor.ndim)
    if chosen.ndim != rank:
        raise InvalidArgumentError(f"{op}: the indices have {chosen.ndim} axes, expected {rank}")
    places = take(offsets_along(tensor, index, range(index + 1, rank)), chosen)
    for other in set(range(rank)) - {index}:
        offsets = offsets_along(tensor, other, range(other + 1, rank))
        places = places + expand_dims(offsets, tuple(range(1, rank - other)))
    return take(flat(tensor), places)


def offsets_along(x: Tensor, axis: int, inner_axes: Iterable[int]) -> Tensor:
    """Return where each position of an axis starts, once it is merged with the inner axes."""
    return positions_along(x, axis) * count_along(x, inner_axes)
