"""Between tensors and Python's scalars, nested lists and buffers."""

import functools
import itertools
import math
import numbers
import operator
import sys
from array import array
from collections.abc import Iterable
from typing import Any

from axletree._base.dtypes import (
    COMPLEXES,
    HALVES,
    INTEGERS,
    TYPES,
    UNSIGNED,
    Kind,
    find_dtype,
    level_of,
    natural_dtype,
    real_dtype,
)
from axletree._base.native import execute
from axletree._core import MAX_RANK, DType, Handle
from axletree.errors import InvalidArgumentError, ResourceExhaustedError

# The letters of the buffer protocol, whose sizes depend on their prefix and on the platform.
_KIND_LETTERS = {
    Kind.BOOL: ["?"],
    Kind.SIGNED: list("bhilqn"),
    Kind.UNSIGNED: list("BHILQN"),
    Kind.FLOAT: list("efd"),
    Kind.COMPLEX: ["Zf", "Zd"],
}
_FOREIGN_BYTE_ORDERS = (">", "!") if sys.byteorder == "little" else ("<",)


class HoldsArraysError(TypeError):
    """A list has an array among its members, so it has to be stacked instead."""


def from_nested(op: str, value: object, dtype: DType | None) -> Handle:
    """Convert a scalar, or evenly nested lists and tuples of scalars."""
    shape = _leading_shape(op, value)
    elements = _flatten(op, value, shape)
    natural = _natural_dtype(op, elements)
    dtype = dtype or natural
    if natural in COMPLEXES and dtype not in COMPLEXES and dtype is not DType.bool:
        raise TypeError(f"{op}: a complex number cannot become {dtype.name}; take its real part")
    if natural is DType.float64 and dtype in INTEGERS:
        return _converted(from_elements(op, elements, shape, natural), dtype)
    return from_elements(op, elements, shape, dtype)


def from_elements(op: str, elements: list[Any], shape: tuple[int, ...], dtype: DType) -> Handle:
    if dtype in HALVES:
        return _converted(from_elements(op, elements, shape, DType.float64), dtype)
    values: Iterable[Any] = map(bool, elements) if dtype is DType.bool else elements
    if dtype in COMPLEXES:
        values = (part for number in elements for part in (number.real, number.imag))
    try:
        return Handle.from_bytes(dtype, shape, array(_type_code(dtype), values))
    except OverflowError:
        lowest, highest = (
            choose(elements, key=operator.attrgetter("real")) for choose in (min, max)
        )
        is_too_low = lowest.real < 0 and (dtype in UNSIGNED or -lowest.real - 1 > highest.real)
        culprit = _describe(lowest if is_too_low else highest)
        raise InvalidArgumentError(f"{op}: {culprit} does not fit in {dtype.name}") from None


def from_buffer(op: str, view: memoryview) -> Handle:
    letter = view.format.lstrip("@=<>!")
    kind = next((kind for kind, letters in _KIND_LETTERS.items() if letter in letters), 0)
    if (dtype := find_dtype(kind, view.itemsize)) is None:
        raise InvalidArgumentError(f"{op}: no element type has the buffer format {view.format!r}")
    packed = array(_type_code(dtype), view.tobytes())
    if view.format.startswith(_FOREIGN_BYTE_ORDERS):
        packed.byteswap()
    return Handle.from_bytes(dtype, view.shape or (), packed)


def to_elements(x: Handle) -> list[Any]:
    data = x.to_bytes()
    if x.dtype in HALVES:
        return to_elements(
            _converted(Handle.from_bytes(x.dtype, x.shape or (), data), DType.float32)
        )
    elements = array(_type_code(x.dtype), data)
    if x.dtype in COMPLEXES:
        return list(map(complex, elements[::2], elements[1::2]))
    return list(map(bool, elements)) if x.dtype is DType.bool else elements.tolist()


@functools.cache
def _type_code(dtype: DType) -> str:
    """Return the letter for an `array` of the type's parts. It has none for floats of 16 bits."""
    kind, size, _ = TYPES[real_dtype(dtype)]
    letters = "fdH" if kind == Kind.FLOAT else "bhiq" if kind == Kind.SIGNED else "BHIQ"
    return next(letter for letter in letters if array(letter).itemsize == size)


def _converted(x: Handle, dtype: DType) -> Handle:
    return execute("astype", (x,), (("dtype", dtype),))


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
                _refuse_arrays(op, [type(member)])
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
    _refuse_arrays(op, kinds)
    for kind in kinds:
        if issubclass(kind, list | tuple):
            raise InvalidArgumentError(f"{op}: ragged lists: numbers and lists are side by side")
        if not issubclass(kind, numbers.Complex):
            raise TypeError(f"{op}: expected Python numbers, got {kind}")
    return max(map(natural_dtype, kinds), key=level_of, default=DType.float64)


def _refuse_arrays(op: str, kinds: Iterable[type]) -> None:
    if any(hasattr(kind, "__array__") and not issubclass(kind, numbers.Complex) for kind in kinds):
        raise HoldsArraysError(f"{op}: expected Python numbers, got arrays; use asarray")


def _describe(value: object) -> str:
    """Describe without `repr`, which can fail on a deep list or a long integer."""
    if isinstance(value, list | tuple):
        return f"a list of {len(value)}"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"an integer of {value.bit_length()} bits"
    return str(value) if isinstance(value, numbers.Real) else f"a {type(value).__name__}"
