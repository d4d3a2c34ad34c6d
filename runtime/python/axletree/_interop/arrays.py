"""Exchanging arrays with other libraries."""

from typing import Any

from axletree import _core
from axletree._core import Handle
from axletree._interop.lists import from_buffer
from axletree.errors import InvalidArgumentError

DLPACK_CPU = (1, 0)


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


def to_capsule(
    x: Handle, stream: object, max_version: Any, device: Any, copy: bool | None
) -> object:
    """Export through DLPack, with the arguments of `__dlpack__`."""
    if stream is not None:
        raise BufferError(f"the CPU has no streams, got stream={stream!r}")
    if device not in (None, DLPACK_CPU):
        raise BufferError(f"cannot export to DLPack device {device}")
    is_legacy = max_version is None or max_version[0] < 1
    return (_core.to_legacy_capsule if is_legacy else _core.to_capsule)(x, bool(copy))
