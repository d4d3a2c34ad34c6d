"""From what stands in square brackets to the attributes of "slice", "expand_dims" and "take"."""

import operator
from typing import Any, NamedTuple

from axletree._native import Attrs
from axletree._readable import Readable
from axletree.errors import InvalidArgumentError, OutOfRangeError

_FAR = 2**63 - 1


class Subscript(NamedTuple):
    """Three steps, in order. Each may be absent."""

    bounds: Attrs
    new_axes: tuple[int, ...]
    indices: Any
    indexed_axis: int


def parse_subscript(key: object, x: Readable) -> Subscript:
    entries = list(key) if isinstance(key, tuple) else [key]
    _check_arrays(entries)
    triples, new_axes, indices, indexed_axis, axis = [], [], None, 0, 0
    for entry in _without_ellipsis(entries, x):
        if entry is None:
            new_axes.append(axis)
        elif isinstance(entry, slice):
            triples.append(_range(entry))
        elif _is_array(entry):
            indices, indexed_axis = entry, axis
            triples.append(_range(slice(None)))
        else:
            triples.append((_position(entry), 0, 0))
            continue
        axis += 1
    takes_all = all(triple == (0, _FAR, 1) for triple in triples)
    rank = x.partial_shape.rank
    if takes_all and rank is not None and len(triples) <= rank:
        triples = []
    bounds = tuple(zip(("starts", "stops", "steps"), zip(*triples, strict=True), strict=False))
    return Subscript(bounds, tuple(new_axes), indices, indexed_axis)


def _is_array(entry: object) -> bool:
    return isinstance(entry, list | Readable) or getattr(entry, "ndim", 0) > 0


def _check_arrays(entries: list[Any]) -> None:
    """Refuse the cases in which NumPy would broadcast indices or move axes."""
    arrays = sum(map(_is_array, entries))
    picks = [i for i, e in enumerate(entries) if not isinstance(e, slice | None) and e is not ...]
    if arrays > 1 or (arrays and picks[-1] - picks[0] >= len(picks)):
        raise InvalidArgumentError(
            "index: only one array is supported, with any integers next to it; index in two steps"
        )


def _without_ellipsis(entries: list[Any], x: Readable) -> list[Any]:
    places = [place for place, entry in enumerate(entries) if entry is ...]
    if not places:
        return entries
    if len(places) > 1:
        raise OutOfRangeError("index: there can be only one ellipsis")
    skipped = x.ndim - sum(entry is not None for entry in entries) + 1
    return [*entries[: places[0]], *[slice(None)] * skipped, *entries[places[0] + 1 :]]


def _position(entry: Any) -> int:
    if isinstance(entry, bool) or not hasattr(entry, "__index__"):
        raise TypeError(f"index: expected an int, slice, None, ... or integer array, got {entry!r}")
    return max(-_FAR, min(operator.index(entry), _FAR))


def _range(entry: slice) -> tuple[int, int, int]:
    step = 1 if entry.step is None else _position(entry.step)
    if step == 0:
        raise InvalidArgumentError("index: a slice cannot have a step of zero")
    first, last = (0, _FAR) if step > 0 else (_FAR, -_FAR)
    start = first if entry.start is None else _position(entry.start)
    return start, last if entry.stop is None else _position(entry.stop), step
