"""Listing devices, choosing one, and copying a tensor to one."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from axletree import _core
from axletree._base.native import default_context
from axletree._tensors.dispatch import identity
from axletree._tensors.scope import Gradients, Override, Step, current_scope
from axletree._tensors.tensor import Tensor
from axletree.errors import InvalidArgumentError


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
    return nullcontext() if name is None or name == "" else device(name)


def placed(x: Tensor, name: str | None) -> Tensor:
    """Follow a `device` argument. The empty name of a traced tensor asks for nothing."""
    return x if name is None or name == "" or name == x.device else to_device(x, name)


def to_device(x: Tensor, device: str, /, *, stream: object = None) -> Tensor:
    """Copy to the first device that fits the name. Gradients flow back."""
    if stream is not None:
        raise InvalidArgumentError(f"to_device: the CPU has no streams, got stream={stream!r}")
    scope = current_scope()
    if scope.runner.is_tracing:
        with Override(device=device):
            return identity(x)
    copy = Tensor(scope.runner._native.copy_to(x._handle, device))
    scope.record(Step("to_device", (x,), backward=_copy_back), (copy,))
    return copy


def _copy_back(step: Step, gradients: Gradients, needed: Sequence[bool]) -> Gradients:
    return [None if g is None else to_device(g, step.inputs[0].device) for g in gradients]
