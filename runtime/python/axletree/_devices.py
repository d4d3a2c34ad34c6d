"""Listing devices, and choosing one."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from axletree import _core
from axletree._native import default_context
from axletree._scope import Override, current_scope


class DeviceInfo(NamedTuple):
    """One entry of a device list. `memory` is in bytes."""

    name: str
    type: str
    memory: int
    incarnation: int


def list_devices() -> list[DeviceInfo]:
    """Return the devices of the current context."""
    runner = current_scope().runner
    native = default_context if runner.is_tracing else runner._native
    return list(map(DeviceInfo._make, native.devices()))


def device(name: str | None, /) -> AbstractContextManager[object]:
    """Run the ops of a `with` block on a device that fits the name. None leaves the choice open."""
    if not isinstance(name, str | None):
        raise TypeError(f"device: expected a name such as '/device:CPU:0', got {name!r}")
    return Override(device=_core.merge_names(name or "", ""))


def on_device(name: str | None) -> AbstractContextManager[object]:
    """Follow a `device` argument, for which None means the current choice."""
    return nullcontext() if name is None else device(name)
