"""What a worker does for its clients."""

import hmac
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from axletree import _core
from axletree._base.dtypes import RESOURCE
from axletree._base.native import default_context
from axletree._core import DType, Handle
from axletree.errors import (
    CancelledError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
)
from axletree.remote import _protocol as protocol
from axletree.remote._protocol import Message, grpc

T = TypeVar("T")

MOST_CLIENTS = 64
MOST_CALLS = 4 * MOST_CLIENTS


class _Client:
    """Each has a context of its own, which knows only the primitives."""

    def __init__(self) -> None:
        self.context = _core.Context.immediate(_core.Options(False, 1, True))
        self.values: dict[int, Handle | _core.Function] = {}
        self._lock = threading.Lock()

    def keep(self, call: Any, first: int, results: Sequence[Handle | _core.Function]) -> None:
        with self._lock:
            if not call.is_active():
                raise CancelledError("the client has gone")
            self.values.update(enumerate(results, first))

    def release(self, numbers: list[int], abandoned_calls: list[int]) -> None:
        with self._lock:
            for number in numbers:
                self.values.pop(number, None)
            for number in abandoned_calls:
                while self.values.pop(number, None) is not None:
                    number += 1

    def find(self, number: int, kind: type[T]) -> T:
        value = self.values.get(number)
        if not isinstance(value, kind):
            raise NotFoundError(f"the worker holds no {kind.__name__} {number}")
        return value


class Service:
    def __init__(self, token: str | None, most_bytes: int) -> None:
        self._authorization = token and f"Bearer {token}".encode()
        self._most_bytes = most_bytes
        self._clients: dict[str, _Client] = {}

    def handler(self) -> Any:
        unary, stream = grpc.unary_unary_rpc_method_handler, grpc.unary_stream_rpc_method_handler
        methods = {
            "Attach": stream(self._streaming(self._attach)),
            "Download": stream(self._streaming(self._download)),
            "Execute": unary(self._answering(self._execute)),
            "Release": unary(self._answering(self._release)),
            "Usage": unary(self._answering(self._usage)),
            "Upload": grpc.stream_unary_rpc_method_handler(self._answering(self._upload)),
        }
        return grpc.method_handlers_generic_handler(protocol.SERVICE, methods)

    def _answering(self, method: Callable[[Any, Any], bytes]) -> Callable[[Any, Any], bytes]:
        stream = self._streaming(lambda request, call: iter([method(request, call)]))
        return lambda request, call: next(stream(request, call))

    def _streaming(
        self, method: Callable[[Any, Any], Iterator[bytes]]
    ) -> Callable[[Any, Any], Iterator[bytes]]:
        def guarded(request: Any, call: Any) -> Iterator[bytes]:
            offered = dict(call.invocation_metadata()).get("authorization", "").encode()
            if self._authorization and not hmac.compare_digest(offered, self._authorization):
                call.abort(grpc.StatusCode.UNAUTHENTICATED, "wrong token")
            try:
                yield from method(request, call)
            except Error as error:
                yield protocol.encode_error(error)
            except MemoryError:
                yield protocol.encode_error(ResourceExhaustedError("the worker is out of memory"))

        return guarded

    def _client(self, call: Any) -> _Client:
        client = self._clients.get(dict(call.invocation_metadata()).get("axletree-client", ""))
        if client is None:
            raise UnavailableError("the worker has forgotten this client; update the cluster")
        return client

    def _attach(self, request: bytes, call: Any) -> Iterator[bytes]:
        version = Message(request).get("version", int)
        if version != protocol.VERSION:
            raise FailedPreconditionError(
                f"the worker speaks version {protocol.VERSION}, and the client {version}"
            )
        if len(self._clients) >= MOST_CLIENTS:
            raise ResourceExhaustedError(f"the worker has its limit of {MOST_CLIENTS} clients")
        name, ended = secrets.token_hex(16), threading.Event()
        _, _, memory, incarnation = default_context.devices()[0]
        self._clients[name] = _Client()
        try:
            if call.add_callback(ended.set):
                yield protocol.encode(client=name, memory=memory, incarnation=incarnation)
                ended.wait()
        finally:
            del self._clients[name]

    def _execute(self, request: bytes, call: Any) -> bytes:
        client, message = self._client(call), Message(request)
        callee: str | _core.Function
        if message.has("function"):
            callee = client.find(message.get("function", int), _core.Function)
        else:
            callee = message.get("op", str).encode(errors="replace").decode()
        inputs = tuple(client.find(number, Handle) for number in message.numbers("inputs"))
        op, cancellation = _core.Op(client.context, callee, inputs, ()), _core.Cancellation()
        op.parse_attrs(message.payload)
        op.set_cancellation(cancellation)
        first = message.get("id", int)
        outputs = op.execute() if call.add_callback(cancellation.cancel) else []
        client.keep(call, first, outputs)
        return protocol.encode(outputs=[[y.dtype.name, y.shape] for y in outputs])

    def _upload(self, chunks: Iterator[bytes], call: Any) -> bytes:
        client, message = self._client(call), Message(next(chunks, b""))
        client.keep(call, message.get("id", int), [self._value(message, chunks)])
        return protocol.encode()

    def _value(self, message: Message, chunks: Iterator[bytes]) -> Handle | _core.Function:
        if message.has("function_size"):
            return _core.Function.parse(self._receive(chunks, message.get("function_size", int)))
        dtype = DType.__members__.get(message.get("dtype", str))
        shape = tuple(message.numbers("shape"))
        if dtype is None or len(shape) > _core.MAX_RANK:
            raise InvalidArgumentError("a tensor has an unknown type, or too many axes")
        data = self._receive(chunks, protocol.byte_size(dtype, shape))
        return Handle.from_bytes(dtype, shape, data)

    def _receive(self, chunks: Iterator[bytes], size: int) -> bytes:
        if size > self._most_bytes:
            raise ResourceExhaustedError(
                f"{size} bytes are over the worker's limit of {self._most_bytes}; see --max-bytes"
            )
        return protocol.collect(chunks, size)

    def _download(self, request: bytes, call: Any) -> Iterator[bytes]:
        tensor = self._client(call).find(Message(request).get("id", int), Handle)
        if tensor.dtype is RESOURCE:
            raise InvalidArgumentError("a variable or queue has no data")
        yield protocol.encode()
        yield from protocol.chunks_of(tensor)

    def _release(self, request: bytes, call: Any) -> bytes:
        message = Message(request)
        self._client(call).release(message.numbers("ids"), message.numbers("calls"))
        return protocol.encode()

    def _usage(self, request: bytes, call: Any) -> bytes:
        self._client(call)  # Only a client may ask.
        values = [v for each in list(self._clients.values()) for v in list(each.values.values())]
        tensors = [value for value in values if isinstance(value, Handle)]
        sizes = [
            protocol.byte_size(x.dtype, x.shape or ()) for x in tensors if x.dtype is not RESOURCE
        ]
        return protocol.encode(tensors=len(tensors), bytes=sum(sizes))
