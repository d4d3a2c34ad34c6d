"""A map over all cores that keeps its order, for functions that release the GIL."""

import collections
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# It bounds the memory, and one reader cannot feed more.
_MAX_THREADS = 64
# Work in hand beyond one batch for each thread, so that a slow batch does not idle the rest.
_SPARE_BATCHES = 8
_BATCH_BYTES = 1 << 19
_BATCH_ITEMS = 64
_CHUNKS_AHEAD = 8


def ordered_map(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    size: Callable[[_Item], int],
    ahead: int = _SPARE_BATCHES,
) -> Iterator[_Result]:
    """Holds only `ahead` batches beyond those in work, however many items there are."""
    threads = min(_usable_cores(), _MAX_THREADS)
    pending: collections.deque[Future[list[_Result]]] = collections.deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in _batches(items, size):
            pending.append(pool.submit(list, map(function, batch)))
            if len(pending) > threads + ahead:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Another thread makes the next few chunks while the caller uses this one."""
    with ThreadPoolExecutor(1) as pool:
        pending = collections.deque(pool.submit(next, chunks, None) for _ in range(_CHUNKS_AHEAD))
        while (chunk := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, chunks, None))
            yield chunk


def _usable_cores() -> int:
    # Only Linux tells which cores this process may use.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _batches(items: Iterable[_Item], size: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Handing a small item to a thread would cost more than working on it."""
    batch: list[_Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= _BATCH_BYTES or len(batch) == _BATCH_ITEMS:
            yield batch
            batch, total = [], 0
    yield batch
