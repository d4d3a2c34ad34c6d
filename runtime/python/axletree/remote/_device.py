"""A worker's CPU, as a device of this process."""

import functools
import threading
from collections.abc import Sequence
from typing import Any

from axletree import _core
from axletree._base.dtypes import RESOURCE
from axletree._base.native import default_context
from axletree._core import DType, Handle
from axletree._graph.function import Function, native_of
from axletree._tensors.tensor import Tensor, handle_of
from axletree.devices._custom import CustomDevice, DeviceOp, callee_of
from axletree.errors import InvalidArgumentError, UnavailableError
from axletree.remote import _protocol as protocol
from axletree.remote._connection import Connection, Held

_MOST_FUNCTIONS = 256
_MOST_FUNCTION_BYTES = 64 << 20  # Apart from the largest.


class RemoteDevice(CustomDevice):
    def __init__(self, name: str, connection: Connection) -> None:
        self.connection = connection
        self._functions: dict[int, tuple[Held, int]] = {}  # The latest is last, with its size.
        self._lock = threading.Lock()
        self._add(name, physical=(connection.memory, connection.incarnation))

    def copy_in(self, tensor: Tensor, /) -> Tensor:
        self._check_movable(tensor)
        chunks = protocol.chunks_of(handle_of(tensor))
        held = self.connection.upload(chunks, dtype=tensor.dtype.name, shape=tensor.shape)
        return self._tensor(held, tensor.dtype, tensor.shape)

    def copy_out(self, tensor: Tensor, /) -> Tensor:
        self._check_movable(tensor)
        size = protocol.byte_size(tensor.dtype, tensor.shape)
        data = self.connection.download(self.unwrap(tensor), size)
        return Tensor(Handle.from_bytes(tensor.dtype, tensor.shape, data))

    def execute(self, op: DeviceOp, /) -> Sequence[Tensor]:
        if op.callee == "constant":  # Its value may be too large for one message.
            return [self.copy_in(Tensor(dict(op.attrs)["value"]))]
        attrs = _core.Op(default_context, callee_of(op), (), op.attrs).serialize_attrs()
        function = self._function(op.callee) if isinstance(op.callee, Function) else None
        callee: dict[str, Any] = {"function": function.number} if function else {"op": op.callee}
        inputs = [self.unwrap(x).number for x in op.inputs]
        outputs = self.connection.execute(attrs, inputs=inputs, **callee)
        return [self._tensor(held, _dtype(name), shape) for held, name, shape in outputs]

    def destroy(self) -> None:
        self.connection.close()

    def _check_movable(self, tensor: Tensor) -> None:
        self.connection.check_open()
        if tensor.dtype is RESOURCE:
            raise InvalidArgumentError(f"a variable or queue cannot leave {tensor.device}")

    def _tensor(self, held: Held, dtype: DType, shape: Sequence[int]) -> Tensor:
        if self._runner() is None:
            raise UnavailableError(f"{self.name} has left the cluster")
        return self.wrap(held, dtype, shape)

    def _function(self, function: Function) -> Held:
        key = native_of(function).fingerprint()
        with self._lock:
            if key in self._functions:
                self._functions[key] = self._functions.pop(key)
                return self._functions[key][0]
        data, step = function.to_bytes(), protocol.CHUNK
        chunks = (data[start : start + step] for start in range(0, len(data), step))
        held = self.connection.upload(chunks, function_size=len(data))
        with self._lock:
            self._functions[key] = held, len(data)
            sizes = [size for _, size in self._functions.values()]
            while len(sizes) > _MOST_FUNCTIONS or sum(sizes) - max(sizes) > _MOST_FUNCTION_BYTES:
                del self._functions[next(iter(self._functions))], sizes[0]
        return held


@functools.cache
def _dtype(name: str) -> DType:
    dtype: DType = RESOURCE if name == RESOURCE.name else DType[name]
    return dtype
