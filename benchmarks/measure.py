"""Measures the wall time and peak memory of whole commands."""

import contextlib
import dataclasses
import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import psutil

RUNS = 5
_PATIENCE_SECONDS = 90
_SAMPLE_SECONDS = 0.1


@dataclasses.dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    """The summed resident size of the command, its children, and those of Bazel's server."""
    server_bytes: int = 0
    """The resident size of Bazel's server itself."""

    def __add__(self, later: "Cost") -> "Cost":
        return overall([self, later], self.seconds + later.seconds)


def overall(costs: Sequence[Cost], seconds: float | None = None) -> Cost:
    """Returns the highest peaks, with the median time unless another is given."""
    return Cost(
        statistics.median(cost.seconds for cost in costs) if seconds is None else seconds,
        max(cost.peak_bytes for cost in costs),
        max(cost.server_bytes for cost in costs),
    )


def command(*words: str | Path, server_pid_file: Path | None = None) -> Cost:
    ended, samples = threading.Event(), list[Cost]()

    def watch() -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            samples.append(_sample(server_pid_file))

    watcher = threading.Thread(target=watch)
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=log, stderr=log)
        watcher.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{log.read().decode(errors='replace')}\nfailed: {words}")
    # The kernel knows the peak of the largest process, even if it fell between two samples.
    return overall([*samples, Cost(0, usage.ru_maxrss * 1024)], seconds)


def typical(run: Callable[[], Cost]) -> Cost:
    """Returns the median time and the highest peak of five runs, or of fewer if they are slow."""
    costs: list[Cost] = []
    while len(costs) < RUNS and sum(cost.seconds for cost in costs) < _PATIENCE_SECONDS:
        costs.append(run())
    return overall(costs)


def _sample(server_pid_file: Path | None) -> Cost:
    processes, servers = psutil.Process().children(recursive=True), []
    if server_pid_file:
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.Error):
            server = psutil.Process(int(server_pid_file.read_text()))
            # A fork of the server shows the server's memory until it runs its own program.
            processes += [it for it in server.children(recursive=True) if it.exe() != server.exe()]
            servers = [server]
    return Cost(0, _resident_bytes(processes), _resident_bytes(servers))


def _resident_bytes(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total
