"""Devices that are written in Python."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from axletree import _core
from axletree._base.native import Attrs, Callee
from axletree._core import DType, Handle
from axletree._graph.function import Function, native_of
from axletree._tensors.dispatch import run
from axletree._tensors.scope import DEFAULT_RUNNER, Block, Override, Runner, current_scope
from axletree._tensors.tensor import Tensor, handle_of, tensor_of
from axletree.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError


class DeviceOp(NamedTuple):
    """An op that has come to a device. `device` is the one that was asked for, and may be empty."""

    callee: str | Function
    inputs: Sequence[Tensor]
    attrs: Attrs = ()
    device: str = ""

    @property
    def name(self) -> str:
        return self.callee if isinstance(self.callee, str) else self.callee.name

    def run(self, inputs: Sequence[Tensor], device: str) -> list[Tensor]:
        """Execute the same op with other inputs, on another device."""
        with Override(device=device):
            return run(callee_of(self), inputs, self.attrs)


def callee_of(op: DeviceOp) -> Callee:
    return op.callee if isinstance(op.callee, str) else native_of(op.callee)


class CustomDevice:
    """Subclass this, with at least `copy_in`, `copy_out` and `execute`.

    Making one adds it to the current context, until `close`. The methods may be called on any
    thread. The ops that they execute are in that context, and no tape sees them.
    """

    def __init__(self, name: str, /) -> None:
        self._add(name)

    def _add(self, name: str, physical: tuple[int, int] | None = None) -> None:
        """`physical` is the memory and incarnation of a device that is placed like a CPU."""
        runner = current_scope().runner
        if runner.is_tracing:
            raise FailedPreconditionError(f"{name}: a device cannot be added to a graph or trace")
        self._runner: Callable[[], Runner | None] = weakref.ref(runner)  # It holds the device.
        has_vote = type(self).vote is not CustomDevice.vote
        callbacks, details = _Callbacks(self), physical or (0, 0)
        weakref.finalize(callbacks, self.destroy).atexit = False
        self.name = _core.merge_names(name, "")
        _core.add_device(runner._native, name, callbacks, has_vote, physical is not None, *details)

    def copy_in(self, tensor: Tensor, /) -> Tensor:
        """Return a tensor of this device with the same value."""
        raise UnimplementedError(f"nothing can be copied to {self.name}")

    def copy_out(self, tensor: Tensor, /) -> Tensor:
        """Return the value of one of this device's tensors on a CPU."""
        raise UnimplementedError(f"nothing can be copied from {self.name}")

    def execute(self, op: DeviceOp, /) -> Sequence[Tensor]:
        """Return the outputs of an op."""
        raise UnimplementedError(f"{self.name} runs no ops")

    def pack(self, tensors: Sequence[Tensor], /) -> Tensor:
        """Answer `axletree.devices.pack`, when a member is on this device."""
        raise UnimplementedError(f"{self.name} cannot pack")

    def vote(self, op: DeviceOp, /) -> bool:
        """If a subclass has this, it decides whether an op with an input here runs here."""
        raise NotImplementedError

    def destroy(self) -> None:
        """Called once the device is closed, or its context gone, and it has no more tensors."""

    def wrap(
        self,
        data: object,
        dtype: DType,
        shape: Sequence[int] | Callable[[], Sequence[int]],
        summary: Callable[[], str] = str,
    ) -> Tensor:
        """Make a tensor of this device. A function as `shape` is called only when needed."""
        lengths = shape if callable(shape) else tuple(shape).__iter__
        held = _Held(id(self), data, lambda: tuple(lengths()), summary)
        return Tensor(_core.wrap(self._context()._native, self.name, dtype, held))

    def holds(self, tensor: Tensor, /) -> bool:
        """Say whether the tensor came from this device's `wrap`."""
        held = _core.unwrap(handle_of(tensor))
        return held is not None and held.device_id == id(self)

    def unwrap(self, tensor: Tensor, /) -> Any:
        """Return what was given to `wrap`."""
        if not self.holds(tensor_of("unwrap", tensor)):
            raise InvalidArgumentError(
                f"expected a tensor of {self.name}, got one of {tensor.device}"
            )
        return _core.unwrap(handle_of(tensor)).data

    def close(self) -> None:
        """Finish pending work, and remove the device. Its tensors can still be copied out."""
        if (runner := self._runner()) is not None:
            runner._drain()
        self._remove()

    def _remove(self) -> None:
        runner, self._runner = self._runner(), lambda: None
        if runner is not None:
            _core.remove_device(runner._native, self.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close() if exception[0] is None else self._remove()

    def _context(self) -> Runner:
        runner = self._runner()
        if runner is None:
            raise FailedPreconditionError(f"{self.name} is closed, or its context is gone")
        return runner

    def _inside(self) -> Block:
        runner = self._runner() or DEFAULT_RUNNER
        return Override(runner=runner, device="", tapes=(), accumulators=())


class _Held(NamedTuple):
    """What the core keeps for a tensor. The tensor keeps its device alive, so the id is safe."""

    device_id: int
    data: object
    shape: Callable[[], tuple[int, ...]]
    summary: Callable[[], str]


class _Callbacks:
    """Translates between the handles of the core and the device's tensors."""

    def __init__(self, device: CustomDevice) -> None:
        self._device = device

    def copy_in(self, handle: Handle) -> Handle:
        with self._device._inside():
            return handle_of(tensor_of("copy_in", self._device.copy_in(Tensor(handle))))

    def copy_out(self, handle: Handle) -> Handle:
        with self._device._inside():
            return handle_of(tensor_of("copy_out", self._device.copy_out(Tensor(handle))))

    def execute(self, description: tuple[Any, ...]) -> list[Handle]:
        with self._device._inside():
            return [
                handle_of(tensor_of("execute", y)) for y in self._device.execute(_op(*description))
            ]

    def pack(self, handles: list[Handle]) -> Handle:
        with self._device._inside():
            return handle_of(tensor_of("pack", self._device.pack(list(map(Tensor, handles)))))

    def vote(self, description: tuple[Any, ...]) -> bool:
        with self._device._inside():
            return bool(self._device.vote(_op(*description)))


def _op(callee: Callee, inputs: list[Handle], attrs: Attrs, device: str) -> DeviceOp:
    named = callee if isinstance(callee, str) else Function(callee)
    return DeviceOp(named, list(map(Tensor, inputs)), attrs, device)
