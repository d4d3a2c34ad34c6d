"""A device that runs each op on several others."""

from __future__ import annotations

import contextlib
import functools
import operator
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from axletree._cancellation import Cancellation
from axletree._core import DType
from axletree._creation import asarray
from axletree._custom_device import CustomDevice, DeviceOp
from axletree._function import Function
from axletree._scope import Override, current_scope
from axletree._shapes import PartialShape, ShapeLike
from axletree._tensor import Tensor, TensorLike, tensor_of, unary
from axletree.errors import InvalidArgumentError, UnimplementedError

_MOST_FUNCTIONS = 256


def cross_sum(x: TensorLike, /) -> Tensor:
    """On a parallel device, give each component the sum of all. Elsewhere, return `x`."""
    return unary("cross_sum", x)


class ParallelDevice(CustomDevice):
    """Each of its tensors has a part on each component, and an op runs on all of them at once.

    A component is the name of a device, or another parallel device. Ops must be placed here with
    `axletree.device(parallel.name)`.
    """

    def __init__(self, name: str, components: Sequence[str | ParallelDevice], /) -> None:
        if isinstance(components, str) or not components:
            raise InvalidArgumentError(f"{name}: expected a list of at least one component")
        self._components = tuple(components)
        self.components = tuple(c if isinstance(c, str) else c.name for c in components)
        self._summing: dict[int, Function | None] = {}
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
            return self._join(list(map(Tensor.to_device, parts, self.components)))

    def from_scalars(self, values: Sequence[float], /, *, dtype: DType | None = None) -> Tensor:
        """Make a tensor of shape () from one number for each component."""
        with self._inside():
            return self.pack(list(asarray(list(values), dtype=dtype)))

    def unpack(self, tensor: TensorLike, /) -> list[Tensor]:
        """Return the part on each component. A variable is read."""
        with self._inside(), Override(device=self.name):
            return list(self.unwrap(tensor_of("unpack", tensor)))

    def copy_out(self, tensor: Tensor, /) -> Tensor:
        if len(self.components) > 1:
            raise UnimplementedError(f"a tensor of {self.name} has several values; unpack it")
        return self.unpack(tensor)[0]

    def copy_in(self, tensor: Tensor, /) -> Tensor:
        raise UnimplementedError(
            f"nothing is broadcast to {self.name}; pack a tensor for each part"
        )

    def execute(self, op: DeviceOp, /) -> Sequence[Tensor]:
        if not op.device:
            raise InvalidArgumentError(f"an op must be placed on {self.name} with axletree.device")
        if op.callee == "cross_sum":
            first, *rest = self._leaves(op.inputs[0])
            total = functools.reduce(operator.add, [x.to_device(first.device) for x in rest], first)
            return [self._spread(total)]
        if isinstance(op.callee, Function) and (stepped := self._if_summing(op.callee)):
            # The components go node by node together, so none ever waits for another.
            with Override(device=self.name):
                return stepped._replay(op.inputs, op.attrs)
        return self.start(op).join()

    def start(self, op: DeviceOp, /) -> PendingOp:
        """Begin an op on each component, and return without waiting."""
        inputs = [self.unwrap(x) for x in op.inputs]
        return PendingOp(self, op, inputs)

    def _join(self, parts: Sequence[Tensor]) -> Tensor:
        def shape() -> tuple[int, ...]:
            shapes = [x.shape for x in parts]
            if len(set(shapes)) > 1:
                raise InvalidArgumentError(f"the components have different shapes: {shapes}")
            return shapes[0]

        return self.wrap(tuple(parts), parts[0].dtype, shape, lambda: repr(list(parts)))

    def _leaves(self, tensor: Tensor) -> Iterator[Tensor]:
        for component, part in zip(self._components, self.unwrap(tensor), strict=True):
            yield from [part] if isinstance(component, str) else component._leaves(part)

    def _spread(self, x: Tensor) -> Tensor:
        parts = [x.to_device(c) if isinstance(c, str) else c._spread(x) for c in self._components]
        return self._join(parts)

    def _if_summing(self, function: Function) -> Function | None:
        """Return the function, with its nodes already read, if it has a sum across components."""
        key = function._native.fingerprint()
        if len(self._summing) >= _MOST_FUNCTIONS:
            self._summing = {}
        known = self._summing
        if key not in known:
            known[key] = function if _has_cross_sum(function) else None
        return known[key]


class PendingOp:
    """An op that is running on each component. If one fails, the others are cancelled."""

    def __init__(self, device: ParallelDevice, op: DeviceOp, inputs: list[Any]) -> None:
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
        for outputs in self._outputs if shapes is not None else ():
            found = [y.shape for y in outputs]
            if not PartialShape.are_compatible(found, shapes or ()):
                raise InvalidArgumentError(f"a component gave shapes {found}, expected {shapes}")
        return [self._device._join(parts) for parts in zip(*self._outputs, strict=True)]


def _has_cross_sum(function: Function) -> bool:
    callees = [node.callee for node in function._nodes]
    return "cross_sum" in callees or any(
        _has_cross_sum(callee) for callee in callees if isinstance(callee, Function)
    )
