"""A device that runs each op on several others."""

from __future__ import annotations

import contextlib
import functools
import operator
import threading
from collections.abc import Sequence
from typing import Any

from axletree import _core
from axletree._base.cancellation import Cancellation
from axletree._base.shapes import Lengths, PartialShape, ShapeLike, UnevenError
from axletree._core import DType
from axletree._graph.function import Function, native_of, nodes_of, replay
from axletree._ops.creation import asarray
from axletree._tensors.operands import unary
from axletree._tensors.scope import DEFAULT_RUNNER, Override, Step, current_scope
from axletree._tensors.tensor import Tensor, TensorLike, detached, handle_of, lengths_of, tensor_of
from axletree.devices._custom import CustomDevice, DeviceOp
from axletree.errors import InvalidArgumentError, UnimplementedError

_MOST_FUNCTIONS = 256


def cross_sum(x: TensorLike, /) -> Tensor:
    """On a parallel device, give each component the sum of all. Elsewhere, return `x`."""
    return unary("cross_sum", x)


class ParallelDevice(CustomDevice):
    """Each of its tensors has a part on each component, and an op runs on all of them at once.

    A component is a device's name, or another parallel device. Ops must be placed here with
    `axletree.device(parallel.name)`.
    """

    def __init__(self, name: str, components: Sequence[str | ParallelDevice], /) -> None:
        if isinstance(components, str) or not components:
            raise InvalidArgumentError(f"{name}: expected a list of at least one component")
        self.components = tuple(map(_name_of, components))
        self._stepped: dict[int, Function | None] = {}
        super().__init__(name)

    def pack(self, tensors: Sequence[Tensor], /) -> Tensor:
        """Join one tensor for each component, copying it there if need be."""
        parts = [tensor_of("pack", x) for x in tensors]
        if len(parts) != len(self.components) or any(map(self.holds, parts)):
            raise InvalidArgumentError(
                f"pack: {self.name} takes {len(self.components)} tensor(s) of other devices"
            )
        if len({x.dtype for x in parts}) > 1:
            raise InvalidArgumentError(f"pack: the types {[x.dtype.name for x in parts]} differ")
        with self._inside():
            packed = self._join(list(map(Tensor.to_device, parts, self.components)))
        # With no rule, so that a gradient through this or `unpack` is an error.
        current_scope().record(Step("pack", parts), [packed])
        return packed

    def from_scalars(self, values: Sequence[float], /, *, dtype: DType | None = None) -> Tensor:
        """Make a tensor of shape () from one number for each component."""
        with self._inside():
            return self.pack(list(asarray(list(values), dtype=dtype)))

    def unpack(self, tensor: TensorLike, /) -> list[Tensor]:
        """Return the part on each component. A variable is read."""
        with Override(runner=self._runner() or DEFAULT_RUNNER, device=self.name):
            whole = tensor_of("unpack", tensor)
        parts = [detached(part) for part in self.unwrap(whole)]
        current_scope().record(Step("unpack", [whole]), parts)
        return parts

    def copy_out(self, tensor: Tensor, /) -> Tensor:
        if len(self.components) > 1:
            raise UnimplementedError(f"a tensor of {self.name} has several values; unpack it")
        return self.unpack(tensor)[0]

    def copy_in(self, tensor: Tensor, /) -> Tensor:
        raise UnimplementedError(
            f"nothing is broadcast to {self.name}; pack a tensor for each part"
        )

    def execute(self, op: DeviceOp, /) -> Sequence[Tensor]:
        if isinstance(op.callee, Function) and (stepped := self._if_stepped(op.callee)):
            # The components go node by node together, so none ever waits for another.
            with Override(device=op.device):
                return replay(stepped, op.inputs, op.attrs)
        if not op.device:
            raise InvalidArgumentError(f"an op must be placed on {self.name} with axletree.device")
        if op.callee == "cross_sum":
            self.unwrap(x := op.inputs[0])
            first, *rest = _leaves(x)
            total = functools.reduce(operator.add, [y.to_device(first.device) for y in rest], first)
            return [_spread(total, x)]
        return PendingOp(self, op).join()

    def start(self, op: DeviceOp, /) -> PendingOp:
        """Begin an op on each component, after the context's pending work, and return."""
        self._context()._drain()
        return PendingOp(self, op)

    def _join(self, parts: Sequence[Tensor]) -> Tensor:
        joined = _Parts(parts)
        joined.device = self
        return self.wrap(joined, parts[0].dtype, joined.shape, lambda: repr(list(parts)))

    def _if_stepped(self, function: Function) -> Function | None:
        """Return the function, with its nodes already read, if one needs all the components."""
        key = native_of(function).fingerprint()
        if len(self._stepped) >= _MOST_FUNCTIONS:
            self._stepped = {}
        known = self._stepped
        if key not in known:
            known[key] = function if self._spans_components(function) else None
        return known[key]

    def _spans_components(self, function: Function) -> bool:
        return any(
            node.callee == "cross_sum"
            or (node.device and _core.name_matches(node.device, self.name))
            or (isinstance(node.callee, Function) and self._spans_components(node.callee))
            for node in nodes_of(function)
        )


class _Parts(tuple[Tensor, ...]):
    device: ParallelDevice

    def shape(self) -> tuple[int, ...]:
        shapes = [lengths_of(x) for x in self]
        if len(set(shapes)) == 1:
            return self[0].shape
        common: Lengths = None
        if None not in shapes and len({x.ndim for x in self}) == 1:
            axes = zip(*(lengths or () for lengths in shapes), strict=True)
            common = tuple(axis[0] if len(set(axis)) == 1 else None for axis in axes)
        raise UnevenError(f"the components have different shapes: {shapes}", common)


def _name_of(component: str | ParallelDevice) -> str:
    if not isinstance(component, str | ParallelDevice):
        raise TypeError(f"expected the name of a device as a component, got {component!r}")
    return _core.merge_names(component, "") if isinstance(component, str) else component.name


def _parts_of(x: Tensor) -> _Parts | None:
    held = _core.unwrap(handle_of(x))
    return held.data if held is not None and isinstance(held.data, _Parts) else None


def _leaves(x: Tensor) -> list[Tensor]:
    parts = _parts_of(x)
    return [x] if parts is None else [leaf for part in parts for leaf in _leaves(part)]


def _spread(value: Tensor, like: Tensor) -> Tensor:
    parts = _parts_of(like)
    if parts is None:
        return value.to_device(like.device)
    return parts.device._join([_spread(value, part) for part in parts])


class PendingOp:
    """An op that is running on each component. If one fails, the others are cancelled."""

    def __init__(self, device: ParallelDevice, op: DeviceOp) -> None:
        inputs = [device.unwrap(x) for x in op.inputs]
        self._device = device
        self._cancellation = Cancellation()
        self._outputs: list[list[Tensor]] = [[] for _ in device.components]
        self._errors: list[BaseException] = []
        self._threads = [
            threading.Thread(target=self._run, args=(op, index, inputs), daemon=True)
            for index in range(len(device.components))
        ]
        for thread in self._threads:
            thread.start()

    def _run(self, op: DeviceOp, index: int, inputs: list[Any]) -> None:
        try:
            with self._device._inside(), Override(cancellation=self._cancellation):
                parts = [each[index] for each in inputs]
                self._outputs[index] = op.run(parts, self._device.components[index])
        except BaseException as error:
            self._errors.append(error)
            self._cancellation.cancel()

    def join(self, shapes: Sequence[ShapeLike] | None = None) -> list[Tensor]:
        """Wait for the outputs, and check them against `shapes`. Raise the first error."""
        outer, cancel = current_scope().cancellation, self._cancellation.cancel
        with contextlib.ExitStack() as stack:
            stack.callback(cancel)  # In case the wait is interrupted.
            if outer is not None:
                stack.enter_context(outer.telling(cancel))
            for thread in self._threads:
                thread.join()
        if self._errors:
            raise self._errors[0]
        if shapes is not None:
            self._check_shapes(shapes)
        return [self._device._join(parts) for parts in zip(*self._outputs, strict=True)]

    def _check_shapes(self, shapes: Sequence[ShapeLike]) -> None:
        for outputs in self._outputs:
            found = [y.shape for y in outputs]
            if not PartialShape.are_compatible(found, shapes):
                raise InvalidArgumentError(f"a component gave shapes {found}, expected {shapes}")
