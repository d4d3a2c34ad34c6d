"""Reading and assigning through square brackets, with the rules of NumPy."""

import functools
import operator
from typing import Any, NamedTuple

from axletree._base.shapes import PartialShape
from axletree._core import DType
from axletree._ops.creation import asarray, zeros_like
from axletree._ops.manipulation import (
    expand_dims,
    flat,
    moveaxis,
    numbered,
    reshape,
    reshape_like,
    squeeze,
    take,
)
from axletree._ops.rearranging import offsets_along
from axletree._tensors.dispatch import (
    apply,
    cast,
    count_along,
    identity,
    positions_along,
    shortcuts,
)
from axletree._tensors.operands import as_indices
from axletree._tensors.scope import may_change
from axletree._tensors.tensor import Tensor, TensorLike, become, lengths_of, tensor_of
from axletree.errors import FailedPreconditionError, InvalidArgumentError, OutOfRangeError

_FAR = 2**63 - 1
_ALL = (0, _FAR, 1)


class _Pick(NamedTuple):
    """An array among the indices, and the axes that it indexes after the plain indices."""

    indices: Tensor
    axes: range


@shortcuts.get_item
def get_item(self: TensorLike, key: Any) -> Tensor:
    x = tensor_of("index", self)
    entries = list(map(_as_entry, key)) if isinstance(key, tuple) else [_as_entry(key)]
    sliced, picks = _apply_plain(x, entries)
    if not picks:
        return identity(x) if sliced is x else sliced
    # Integers count as arrays here. If anything else lies among those, their axes go first.
    places = [place for place, entry in enumerate(entries) if isinstance(entry, int | Tensor)]
    is_one_run = places[-1] - places[0] < len(places)
    return _gather(sliced, picks, picks[0].axes.start if is_one_run else 0)


def with_item(x: Tensor, key: Any, value: object) -> Tensor:
    """Return what `x` would be after `x[key] = value`."""
    values = asarray(value, dtype=x.dtype, copy=None if isinstance(value, TensorLike) else True)
    is_mask = isinstance(key, Tensor) and key.dtype is DType.bool
    if is_mask and values.ndim == 0 and key.partial_shape == x.partial_shape:
        return apply("where", (_checked_mask(key, x), values, x))
    places = get_item(numbered(x), key)
    if values.ndim > places.ndim:
        values = squeeze(values, tuple(range(values.ndim - places.ndim)))
    values = apply("broadcast_like", (values, places))
    return reshape_like(apply("put", (flat(x), places, values)), x)


def set_item(self: Tensor, key: Any, value: object) -> None:
    if not may_change(self):
        raise FailedPreconditionError(
            "index: traced code cannot assign to a tensor from outside it; "
            "copy the tensor there with `+x`, or use a Variable"
        )
    become(self, with_item(self, key, value))


def _as_entry(entry: Any) -> Any:
    if entry is None or entry is ... or type(entry) is slice:
        return entry
    if isinstance(entry, tuple):
        return as_indices("index", list(entry))
    if isinstance(entry, list | TensorLike) or getattr(entry, "ndim", 0) > 0:
        return as_indices("index", entry)
    return _position(entry)


def _width(entry: Any) -> int:
    """Return how many axes an entry indexes."""
    if isinstance(entry, Tensor) and entry.dtype is DType.bool:
        return entry.ndim
    return 0 if entry is None or entry is ... else 1


def _apply_plain(x: Tensor, entries: list[Any]) -> tuple[Tensor, list[_Pick]]:
    """Apply the integers, slices and Nones, and list the arrays."""
    if sum(entry is ... for entry in entries) > 1:
        raise OutOfRangeError("index: there can be only one ellipsis")
    triples, new_axes, picks, axis = [], [], [], 0
    for entry in entries:
        if isinstance(entry, int):
            triples.append((entry, 0, 0))
            continue
        width = max(x.ndim - sum(map(_width, entries)), 0) if entry is ... else _width(entry)
        triples += [_range(entry) if type(entry) is slice else _ALL] * width
        if width == 0 and entry is not ...:  # A mask without axes indexes a new one.
            new_axes.append(axis)
            width = 1
        if isinstance(entry, Tensor):
            picks.append(_Pick(entry if _width(entry) else entry[None], range(axis, axis + width)))
        axis += width
    if set(triples) - {_ALL} or (triples and len(triples) > len(lengths_of(x) or ())):
        starts, stops, steps = zip(*triples, strict=True)
        x = apply("slice", (x,), (("starts", starts), ("stops", stops), ("steps", steps)))
    return expand_dims(x, new_axes) if new_axes else x, picks


def _gather(x: Tensor, picks: list[_Pick], place: int) -> Tensor:
    indices, axes = picks[0]
    if len(picks) == len(axes) == 1 and place == axes.start:
        return take(
            x, _offsets(x, picks[0], []) if indices.dtype is DType.bool else indices, axis=place
        )
    # The indexed axes move to the end and merge into one, so that a single index can address them.
    picked = [axis for pick in picks for axis in pick.axes]
    kept = x.ndim - len(picked)
    merged = reshape(moveaxis(x, picked, tuple(range(kept, x.ndim))), [*[None] * kept, -1])
    offsets = functools.reduce(operator.add, [_offsets(x, pick, picked) for pick in picks])
    new_axes = tuple(range(offsets.ndim))
    result = take(merged, offsets, axis=kept)
    return moveaxis(result, [kept + i for i in new_axes], [place + i for i in new_axes])


def _offsets(x: Tensor, pick: _Pick, picked: list[int]) -> Tensor:
    indices, axes = pick
    inner = [axis for axis in picked if axis >= axes.stop]
    if indices.dtype is not DType.bool:
        return take(offsets_along(x, axes.start, inner), indices)
    expected = PartialShape(x.shape[axes.start : axes.stop])
    if not expected.is_compatible([length or None for length in lengths_of(indices) or ()]):
        raise OutOfRangeError(
            f"index: a mask has shape {indices.partial_shape}, expected {expected}"
        )
    if not (expected.is_complete and indices.partial_shape.is_complete):
        lines = [expand_dims(positions_along(x, i), tuple(range(1, axes.stop - i))) for i in axes]
        indices = _checked_mask(indices, functools.reduce(operator.add, lines))
    found = apply("find_true", (indices,))
    return found * count_along(x, inner) if inner else found


def _checked_mask(mask: Tensor, like: Tensor) -> Tensor:
    """With an unknown length, add an op that fails if the shapes turn out to differ."""
    if mask.partial_shape.is_complete and like.partial_shape.is_complete:
        return mask
    terms = cast(mask, DType.uint8), zeros_like(like, dtype=DType.uint8)
    return cast(apply("add_n", terms, (("T", DType.uint8), ("N", 2))), DType.bool)


def _position(entry: Any) -> int:
    if type(entry) is int and -_FAR < entry < _FAR:
        return entry
    if isinstance(entry, bool) or not hasattr(entry, "__index__"):
        raise TypeError(f"index: expected an int, slice, None, ... or array, got {entry!r}")
    return max(-_FAR, min(operator.index(entry), _FAR))


def _range(entry: slice) -> tuple[int, int, int]:
    step = 1 if entry.step is None else _position(entry.step)
    if step == 0:
        raise InvalidArgumentError("index: a slice cannot have a step of zero")
    first, last = (0, _FAR) if step > 0 else (_FAR, -_FAR)
    start = first if entry.start is None else _position(entry.start)
    return start, last if entry.stop is None else _position(entry.stop), step
