"""Between tensors and Python's scalars, nested lists and buffers."""

import itertools
import math
import numbers
import sys
from array import array
from typing import Any

from axletree._core import MAX_RANK, DType, Handle
from axletree._dtypes import INTEGERS
from axletree._native import execute
from axletree.errors import InvalidArgumentError, ResourceExhaustedError

_TYPE_CODES = {
    DType.float32: "f",
    DType.float64: "d",
    DType.int32: "i",
    DType.int64: "q",
    DType.bool: "B",
}

# By format letter and item size, since the size of a letter such as "l" depends on its prefix.
_BUFFER_TYPES = {
    ("f", 4): DType.float32,
    ("d", 8): DType.float64,
    ("i", 4): DType.int32,
    ("l", 4): DType.int32,
    ("l", 8): DType.int64,
    ("q", 8): DType.int64,
    ("?", 1): DType.bool,
}

_FOREIGN_BYTE_ORDERS = (">", "!") if sys.byteorder == "little" else ("<",)


def from_nested(op: str, value: object, dtype: DType | None) -> Handle:
    """Convert a scalar, or evenly nested lists and tuples of scalars."""
    shape = _leading_shape(op, value)
    elements = _flatten(op, value, shape)
    natural = _natural_dtype(op, elements)
    dtype = dtype or natural
    if natural is DType.float64 and dtype in INTEGERS:
        floats = from_elements(op, elements, shape, natural)
        return execute("astype", (floats,), (("dtype", dtype),))
    return from_elements(op, elements, shape, dtype)


def from_elements(op: str, elements: list[Any], shape: tuple[int, ...], dtype: DType) -> Handle:
    values = map(bool, elements) if dtype is DType.bool else elements
    try:
        packed = array(_TYPE_CODES[dtype], values)
    except OverflowError:
        culprit = _describe(max(elements, key=lambda number: max(number, -number - 1)))
        raise InvalidArgumentError(f"{op}: {culprit} does not fit in {dtype.name}") from None
    return Handle.from_bytes(dtype, shape, packed.tobytes())


def from_buffer(op: str, view: memoryview) -> Handle:
    dtype = _BUFFER_TYPES.get((view.format.lstrip("@=<>!"), view.itemsize))
    if dtype is None:
        raise InvalidArgumentError(f"{op}: no element type has the buffer format {view.format!r}")
    packed = array(_TYPE_CODES[dtype], view.tobytes())
    if view.format.startswith(_FOREIGN_BYTE_ORDERS):
        packed.byteswap()
    return Handle.from_bytes(dtype, view.shape or (), packed.tobytes())


def to_elements(x: Handle) -> list[Any]:
    data = x.to_bytes()
    elements = array(_TYPE_CODES[x.dtype], data)
    return list(map(bool, elements)) if x.dtype is DType.bool else elements.tolist()


def to_nested(x: Handle) -> Any:
    shape = x.shape or ()
    if x.is_traced:
        return to_elements(x)  # Which explains that there are none.
    _check_lists_fit("tolist", shape)
    level = to_elements(x)
    for axis in reversed(range(len(shape))):
        length = shape[axis]
        level = [level[i * length : (i + 1) * length] for i in range(math.prod(shape[:axis]))]
    return level[0]


def _leading_shape(op: str, value: object) -> tuple[int, ...]:
    shape: list[int] = []
    while isinstance(value, list | tuple):
        if len(shape) == MAX_RANK:
            raise InvalidArgumentError(f"{op}: lists nest deeper than the rank limit of {MAX_RANK}")
        shape.append(len(value))
        value = value[0] if value else None
    return tuple(shape)


def _flatten(op: str, value: object, shape: tuple[int, ...]) -> list[Any]:
    _check_lists_fit(op, shape)
    level: list[Any] = [value]
    for axis, length in enumerate(shape):
        for member in level:
            if not isinstance(member, list | tuple) or len(member) != length:
                raise InvalidArgumentError(
                    f"{op}: ragged lists: axis {axis} has length {length}, "
                    f"but one entry is {_describe(member)}"
                )
        level = list(itertools.chain.from_iterable(level))
    return level


def _check_lists_fit(op: str, shape: tuple[int, ...]) -> None:
    """Fail at once, rather than fill the memory one small list at a time.

    Shared lists can stand for an astronomical shape, and so can an empty tensor. Asking for the
    longest list's memory in one piece is cheap, because its pages are never touched.
    """
    entries = math.prod(itertools.takewhile(bool, shape))
    try:
        bytes(8 * entries)
    except (MemoryError, OverflowError):
        raise ResourceExhaustedError(f"{op}: no memory for lists of shape {list(shape)}") from None


def _natural_dtype(op: str, elements: list[Any]) -> DType:
    kinds = set(map(type, elements))
    for kind in kinds:
        if issubclass(kind, list | tuple):
            raise InvalidArgumentError(f"{op}: ragged lists: numbers and lists are side by side")
        if not issubclass(kind, numbers.Real):
            raise TypeError(f"{op}: expected Python bools, ints or floats, got {kind}")
    if kinds == {bool}:
        return DType.bool
    if kinds and all(issubclass(kind, numbers.Integral) for kind in kinds):
        return DType.int64
    return DType.float64


def _describe(value: object) -> str:
    """Describe without `repr`, which can fail on a deep list or a long integer."""
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    return str(value) if isinstance(value, numbers.Real) else f"a {type(value).__name__}"
