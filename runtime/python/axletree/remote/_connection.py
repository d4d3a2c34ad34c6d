"""A client's line to one worker."""

import collections
import contextlib
import itertools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from axletree import errors
from axletree._tensors.scope import current_scope
from axletree.remote import _protocol as protocol
from axletree.remote._protocol import Message, grpc

_RELEASE_SECONDS = 0.1
_MOST_RELEASES = 100_000  # In one message.


class Access(NamedTuple):
    deadline: float
    token: str | None
    certificates: bytes | None


class Held:
    """A tensor or function on a worker, which is released when this goes."""

    __slots__ = ("_released", "number")

    def __init__(self, number: int, released: collections.deque[int]) -> None:
        self.number, self._released = number, released

    def __del__(self) -> None:
        self._released.append(self.number)


class Connection:
    """Once the worker has failed to answer, it and all that it held count as lost."""

    def __init__(self, address: str, access: Access) -> None:
        self.address, self._deadline = address, access.deadline
        self._metadata = [("authorization", f"Bearer {access.token}")] if access.token else []
        self._released: collections.deque[int] = collections.deque()
        self._abandoned: collections.deque[int] = collections.deque()
        self._ids = itertools.count(0, protocol.IDS_PER_CALL)
        self._flushing = threading.Lock()
        self._ended = threading.Event()
        self._channel = _open(address, access)
        self._execute = self._stub("unary_unary", "Execute")
        self._release = self._stub("unary_unary", "Release")
        self._usage = self._stub("unary_unary", "Usage")
        self._upload = self._stub("stream_unary", "Upload")
        self._download = self._stub("unary_stream", "Download")
        try:
            self._attach()
        except BaseException:
            self.close()
            raise
        threading.Thread(target=self._keep_releasing, daemon=True).start()

    def _stub(self, kind: str, method: str) -> Any:
        return getattr(self._channel, kind)(f"/{protocol.SERVICE}/{method}")

    def _attach(self) -> None:
        """The worker keeps our values for as long as this call lasts, so it has no deadline."""
        request = protocol.encode(version=protocol.VERSION)
        self._lease = self._stub("unary_stream", "Attach")(request, metadata=self._metadata)
        timer = threading.Timer(self._deadline, self._lease.cancel)
        timer.start()
        try:
            welcome = Message.answer(next(self._lease))
        except grpc.RpcError as error:
            raise self._lost(error) from None
        finally:
            timer.cancel()
        self._metadata = [*self._metadata, ("axletree-client", welcome.get("client", str))]
        self.memory, self.incarnation = (welcome.get(n, int) for n in ("memory", "incarnation"))

    def execute(self, attrs: bytes, /, **header: object) -> list[tuple[Held, str, list[int]]]:
        """Return each output, with its type and shape."""
        with self._new_id() as first:
            answer = self._ask(self._execute, protocol.encode(attrs, id=first, **header))
            outputs = enumerate(answer.get("outputs", list), first)
            return [(Held(n, self._released), dtype, shape) for n, (dtype, shape) in outputs]

    def upload(self, chunks: Iterator[bytes], /, **header: object) -> Held:
        with self._new_id() as number:
            self._ask(self._upload, itertools.chain([protocol.encode(id=number, **header)], chunks))
            return Held(number, self._released)

    @contextlib.contextmanager
    def _new_id(self) -> Iterator[int]:
        number = next(self._ids)
        try:
            yield number
        except BaseException:
            self._abandoned.append(number)
            raise

    def download(self, held: Held, size: int) -> bytes:
        with self._guard():
            stream = self._download(protocol.encode(id=held.number), **self._options())
            with self._cancellable(stream):
                Message.answer(next(stream))
                return protocol.collect(stream, size)

    def usage(self) -> Message:
        """Release what is no longer held, and return the worker's count of what is."""
        self._flush()
        return self._ask(self._usage, protocol.encode())

    def _flush(self) -> None:
        with self._flushing:
            while True:
                ids, calls = _take_some(self._released), _take_some(self._abandoned)
                self._ask(self._release, protocol.encode(ids=ids, calls=calls))
                if max(len(ids), len(calls)) < _MOST_RELEASES:
                    return

    def is_alive(self) -> bool:
        with contextlib.suppress(errors.Error):
            self._flush()
            return True
        return False

    def check_open(self) -> None:
        if self._ended.is_set():
            raise errors.UnavailableError(
                f"the worker at {self.address} is gone, or has left the cluster; update the cluster"
            )

    def close(self) -> None:
        self._ended.set()
        self._channel.close()

    def _keep_releasing(self) -> None:
        while not self._ended.wait(_RELEASE_SECONDS):
            if self._released or self._abandoned:
                self.is_alive()

    def _options(self) -> dict[str, Any]:
        return {"timeout": self._deadline, "metadata": self._metadata}

    def _ask(self, stub: Any, request: object) -> Message:
        with self._guard():
            if current_scope().cancellation is None:  # A future costs a thread.
                return Message.answer(stub(request, **self._options()))
            with self._cancellable(call := stub.future(request, **self._options())):
                return Message.answer(call.result())

    @contextlib.contextmanager
    def _cancellable(self, call: Any) -> Iterator[None]:
        cancellation = current_scope().cancellation
        try:
            with cancellation.telling(call.cancel) if cancellation else contextlib.nullcontext():
                yield
        except (grpc.RpcError, grpc.FutureCancelledError):
            if call.cancelled():
                raise errors.CancelledError("the op was cancelled") from None
            raise
        finally:
            call.cancel()

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        self.check_open()
        try:
            yield
        except grpc.RpcError as error:
            self.check_open()
            raise self._lost(error) from None
        except ValueError:  # What gRPC raises if another thread has just closed the channel.
            self.check_open()
            raise

    def _lost(self, error: Any) -> errors.Error:
        subject, code = f"the worker at {self.address}", error.code()
        if code is grpc.StatusCode.RESOURCE_EXHAUSTED:
            return errors.ResourceExhaustedError(f"{subject} refused a call: {error.details()}")
        self.close()
        if code is grpc.StatusCode.UNAUTHENTICATED:
            return errors.FailedPreconditionError(f"{subject} refused the token")
        is_late = code in (grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)
        cause = f"no answer within {self._deadline} s" if is_late else error.details()
        return errors.UnavailableError(f"{subject} is gone ({cause}); update the cluster")


def _take_some(numbers: collections.deque[int]) -> list[int]:
    return [numbers.popleft() for _ in range(min(len(numbers), _MOST_RELEASES))]


def _open(address: str, access: Access) -> Any:
    # Sharing sockets would also share the pause after an earlier worker's failure.
    options = [*protocol.OPTIONS, ("grpc.use_local_subchannel_pool", 1)]
    if protocol.is_loopback(address):
        options.append(("grpc.enable_http_proxy", 0))
    elif access.token is None or access.certificates is None:
        raise errors.InvalidArgumentError(
            f"{address} is not on loopback, so it needs `certificates` and a `token`"
        )
    target = f"dns:///{address}"
    if access.certificates is None:
        return grpc.insecure_channel(target, options)
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(access.certificates), options)
