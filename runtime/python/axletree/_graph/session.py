"""Running the nodes of a graph."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from axletree import _core
from axletree._base.discovery import load_installed_optimizers
from axletree._base.native import DEFAULT_CPU_DEVICES
from axletree._base.nests import flatten, unflatten
from axletree._base.shapes import as_int
from axletree._core import DType, Handle
from axletree._graph.graph import Graph, handles_of
from axletree._ops.inputs import as_input
from axletree._state.queue import microseconds
from axletree._tensors.placement import DeviceInfo
from axletree._tensors.scope import DEFAULT_RUNNER, Override
from axletree._tensors.tensor import Tensor, handle_of
from axletree.errors import InvalidArgumentError


class NodeStats(NamedTuple):
    """One execution of a node. Times are in seconds, from the start of the run."""

    node: str
    op: str
    start: float
    duration: float


class RunMetadata:
    """Pass a new one to `Session.run`, to have that run traced."""

    def __init__(self) -> None:
        self._json = b""

    def chrome_trace(self) -> str:
        """Return the run as JSON, for Perfetto or `chrome://tracing`."""
        return self._json.decode(errors="replace") or '{"traceEvents": []}'

    def stats(self) -> dict[str, list[NodeStats]]:
        """Return what ran on each device that took part."""
        import json

        events = json.loads(self.chrome_trace())["traceEvents"]
        return {
            device["args"]["name"]: [
                NodeStats(event["name"], event["cat"], event["ts"] / 1e6, event["dur"] / 1e6)
                for event in events
                if event["ph"] == "X" and event["pid"] == device["pid"]
            ]
            for device in events
            if device["ph"] == "M"
        }


class Session:
    """Runs parts of a graph, and holds its variables and queues. Threads can share one.

    `time_limit` is in seconds, and holds for each call that has none of its own.
    """

    def __init__(
        self,
        graph: Graph,
        /,
        *,
        cpu_devices: int = DEFAULT_CPU_DEVICES,
        time_limit: float | None = None,
    ) -> None:
        if not isinstance(graph, Graph):
            raise TypeError(f"Session: expected a Graph, got {type(graph).__name__}")
        options = _core.Options(False, as_int("Session", "cpu_devices", cpu_devices), True)
        load_installed_optimizers()
        self._graph = graph
        self._queue_types: dict[str, DType] = {}
        self._native = _core.Session(graph._native, options, microseconds(time_limit))

    def run(
        self,
        fetches: Any = (),
        feeds: Iterable[tuple[Tensor, object]] = (),
        *,
        targets: Sequence[Tensor] = (),
        time_limit: float | None = None,
        metadata: RunMetadata | None = None,
    ) -> Any:
        """Compute a tensor, or tuples, lists and dicts of them, and only what they need.

        Each feed pairs a traced tensor with the value that it is to have. `targets` are run for
        their effects.
        """
        if metadata is not None and metadata._json:
            raise InvalidArgumentError("run: the metadata is not empty; pass a new one")
        wanted, structure = flatten(fetches)
        pairs = list(feeds)
        results, trace = self._native.run(
            handles_of("run", [tensor for tensor, _ in pairs]),
            [_host_value("run", value, tensor.dtype) for tensor, value in pairs],
            handles_of("run", wanted),
            self._graph._nodes_of("run", targets),
            microseconds(time_limit),
            metadata is not None,
        )
        if metadata is not None:
            metadata._json = trace
        return unflatten(structure, map(Tensor, results))

    def put(self, queue: str, element: object, /, *, time_limit: float | None = None) -> None:
        """Wait for room in the named queue, and add an element."""
        if queue not in self._queue_types:
            self._queue_types = _queue_types(self._graph._native)
        value = _host_value("put", element, self._queue_types.get(queue, DType.float64))
        self._native.put(queue, value, microseconds(time_limit))

    def take(self, queue: str, /, *, time_limit: float | None = None) -> Tensor:
        """Wait for an element of the named queue."""
        return Tensor(self._native.take(queue, microseconds(time_limit)))

    def list_devices(self) -> list[DeviceInfo]:
        return list(map(DeviceInfo._make, self._native.devices()))

    def close(self) -> None:
        """Cancel the calls in progress, and refuse later ones."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _queue_types(graph: _core.Context) -> dict[str, DType]:
    nodes = map(graph.node, range(graph.node_count()))
    queues = [dict(node.attrs) for node in nodes if node.name == "fifo_queue"]
    return {attrs.get("shared_name", ""): attrs["dtype"] for attrs in queues}


def _host_value(op: str, value: object, dtype: DType) -> Handle:
    """Convert outside any graph."""
    with Override(runner=DEFAULT_RUNNER, device="", tapes=(), accumulators=()):
        return handle_of(as_input(op, value, dtype))
