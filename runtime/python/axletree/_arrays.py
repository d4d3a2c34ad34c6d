"""Tensors from the arrays of other libraries."""

from typing import Any

from axletree import _core
from axletree._core import Handle
from axletree._lists import from_buffer
from axletree.errors import InvalidArgumentError


def from_producer(producer: Any, copy: bool | None) -> Handle:
    """Import through DLPack."""
    try:
        capsule = producer.__dlpack__(max_version=_core.DLPACK_VERSION)
    except TypeError:  # Producers older than DLPack 1.0 take no such keyword.
        capsule = producer.__dlpack__()
    return _core.from_capsule(capsule, copy)


def from_array(op: str, source: Any, copy: bool | None) -> Handle:
    """Import through DLPack where that works, else copy through the buffer protocol."""
    failure: Exception = TypeError(f"{op}: cannot make a tensor from {type(source).__name__}")
    if hasattr(source, "__dlpack__"):
        try:
            return from_producer(source, copy)
        except BufferError as error:  # DLPack has no swapped bytes, nor strides in part-elements.
            failure = error
    try:
        view = memoryview(source)
    except (TypeError, ValueError):
        raise failure from None
    if copy is False:
        raise InvalidArgumentError(f"{op}: copy=False, but this {type(source).__name__} needs one")
    return from_buffer(op, view)
