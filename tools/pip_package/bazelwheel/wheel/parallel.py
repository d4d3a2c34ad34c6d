"""Spreads work over threads. This pays off for compression and hashing, which release the GIL."""

import collections
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# This limits memory use. The one thread that reads the input could not keep more busy anyway.
_MAX_THREADS = 64
# This many batches are queued beyond one per thread, so that a slow batch leaves no thread idle.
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
    """Applies `function` to the items on all cores, and yields the results in the items' order.

    `size` returns an item's size in bytes, by which small items are grouped into batches. At most
    `ahead` batches wait beyond one per thread, so memory use does not grow with the input.
    """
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
    """Yields the same chunks, while another thread produces the next few in advance."""
    with ThreadPoolExecutor(1) as pool:
        pending = collections.deque(pool.submit(next, chunks, None) for _ in range(_CHUNKS_AHEAD))
        while (chunk := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, chunks, None))
            yield chunk


def _usable_cores() -> int:
    # Python 3.11 can ask only Linux which cores this process is allowed to use.
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _batches(items: Iterable[_Item], size: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Groups the items, because handing a small one to a thread costs more than processing it."""
    batch: list[_Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= _BATCH_BYTES or len(batch) == _BATCH_ITEMS:
            yield batch
            batch, total = [], 0
    yield batch
