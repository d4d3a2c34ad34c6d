"""Measures the wall time and peak memory of whole commands."""

import dataclasses
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

_RUNS = 5
_PATIENCE_SECONDS = 90


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    """The resident size of the largest process."""

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.seconds + later.seconds, max(self.peak_bytes, later.peak_bytes))


def command(*words: str | Path) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{log.read().decode(errors='replace')}\nfailed: {words}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def typical(run: Callable[[], Cost]) -> Cost:
    """Returns the median time and the highest peak of five runs, or of fewer if they are slow."""
    costs: list[Cost] = []
    while len(costs) < _RUNS and sum(cost.seconds for cost in costs) < _PATIENCE_SECONDS:
        costs.append(run())
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds, max(cost.peak_bytes for cost in costs))


def interleaved(runs: Mapping[str, Callable[[], Cost]]) -> dict[str, list[Cost]]:
    """Runs each five times, in turns, so that a slow spell of the machine hits them all."""
    costs: dict[str, list[Cost]] = {name: [] for name in runs}
    for _ in range(_RUNS):
        for name, run in runs.items():
            costs[name].append(run())
    return costs
