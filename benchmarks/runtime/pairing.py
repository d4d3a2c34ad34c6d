"""Times two ways to do the same thing, by running them in turns."""

import statistics
import time
import timeit
from collections.abc import Callable
from typing import NamedTuple

_ROUNDS = 15
# This pause lets the other side's threads stop spinning and go to sleep.
_REST_SECONDS = 0.15


class Pair(NamedTuple):
    task: str
    peer: str
    peer_seconds: float
    our_seconds: float
    most_ratio: float | None

    @property
    def ratio(self) -> float:
        return self.our_seconds / self.peer_seconds


def in_turns(
    peer: Callable[[], object],
    ours: Callable[[], object],
    *,
    seconds: float = 0.2,
    rest: float = _REST_SECONDS,
) -> tuple[float, float]:
    """Returns the median time of a call of each. They alternate, so that noise hits both alike."""
    timers = [timeit.Timer(call) for call in (peer, ours)]
    counts = [_calls_per_turn(timer, seconds) for timer in timers]
    times: tuple[list[float], list[float]] = [], []
    for _ in range(_ROUNDS):
        for timer, count, samples in zip(timers, counts, times, strict=True):
            time.sleep(rest)
            samples.append(timer.timeit(count) / count)
    return statistics.median(times[0]), statistics.median(times[1])


def _calls_per_turn(timer: timeit.Timer, seconds: float) -> int:
    timer.timeit(1)
    count = 1
    while (taken := timer.timeit(count)) < seconds / 2:
        count *= 4
    return max(1, round(count * seconds / taken))
