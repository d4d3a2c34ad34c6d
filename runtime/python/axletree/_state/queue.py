"""Blocking first-in, first-out queues."""

import math

from axletree._base.dtypes import check_dtype
from axletree._base.native import Attrs
from axletree._base.shapes import PartialShape, ShapeLike, as_int
from axletree._core import DType
from axletree._ops.inputs import as_input
from axletree._state.variable import shared_name
from axletree._tensors.dispatch import run
from axletree._tensors.scope import DEFAULT_RUNNER, Override, current_scope
from axletree._tensors.tensor import Tensor
from axletree.errors import InvalidArgumentError


class FifoQueue:
    """Holds up to `capacity` tensors of one type, between threads. Time limits are in seconds.

    One that is made in a `Graph` exists in each session, whose `put` and `take` find it by `name`.
    """

    def __init__(
        self, capacity: int, dtype: DType, shape: ShapeLike = None, *, name: str = ""
    ) -> None:
        self._dtype = check_dtype("FifoQueue", dtype)
        self._content = ("dtype", dtype), ("shape", PartialShape(shape).lengths)
        attrs = (
            *self._content,
            ("shared_name", shared_name("FifoQueue", name)),
            ("capacity", as_int("FifoQueue", "capacity", capacity)),
        )
        self._resource = _run_now("fifo_queue", (), attrs)

    def put(self, element: object, /, *, time_limit: float | None = None) -> Tensor:
        """Wait for room, add the element, and return the queue's size."""
        return self._put("queue_put", element, time_limit)

    def put_many(self, elements: object, /, *, time_limit: float | None = None) -> Tensor:
        """Add each row in turn, as room appears, and return the queue's size."""
        return self._put("queue_put_many", elements, time_limit)

    def take(self, *, time_limit: float | None = None) -> Tensor:
        """Wait for an element. A queue that is closed and empty raises `OutOfRangeError`."""
        return _run_now("queue_take", (self._resource,), (*self._content, _limit(time_limit)))

    def take_many(
        self, count: int, /, *, up_to: bool = False, time_limit: float | None = None
    ) -> Tensor:
        """Wait for `count` elements and stack them. With `up_to`, a closed queue gives its rest."""
        batch = ("count", as_int("take_many", "count", count)), ("up_to", bool(up_to))
        attrs = *self._content, *batch, _limit(time_limit)
        return _run_now("queue_take_many", (self._resource,), attrs)

    def size(self) -> Tensor:
        """Return the number of elements."""
        return _run_now("queue_size", (self._resource,), ())

    def close(self) -> Tensor:
        """Cancel new puts, and return the queue's size. What is there can still be taken."""
        return _run_now("queue_close", (self._resource,), ())

    def _put(self, op: str, value: object, time_limit: float | None) -> Tensor:
        tensor = as_input(op, value, self._dtype)
        return _run_now(op, (self._resource, tensor), (_limit(time_limit),))


def microseconds(time_limit: float | None) -> int:
    """Convert a time limit for the core, where 0 is none."""
    if time_limit is None:
        return 0
    if not time_limit >= 0:
        raise InvalidArgumentError(f"the time limit {time_limit} is not a number of seconds")
    return max(1, math.ceil(min(time_limit * 1e6, 2**62)))


def _limit(time_limit: float | None) -> tuple[str, int]:
    return "time_limit", microseconds(time_limit)


def _run_now(op: str, inputs: tuple[Tensor, ...], attrs: Attrs) -> Tensor:
    """Bypass an asynchronous context, where a take would hold up the put that it waits for."""
    if current_scope().runner.is_tracing:
        return run(op, inputs, attrs)[0]
    with Override(runner=DEFAULT_RUNNER, device=""):
        return run(op, inputs, attrs)[0]
