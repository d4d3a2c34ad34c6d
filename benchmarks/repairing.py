"""`bazelwheel repair` beside auditwheel and repairwheel, on one published wheel."""

import functools
import shutil
import statistics
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks import measure, published
from benchmarks.measure import Cost

PEER, OURS = "`auditwheel repair`", "`bazelwheel repair`"
_COMMANDS = {
    PEER: ("auditwheel", "repair", "-w"),
    "`repairwheel`": ("repairwheel", "-o"),
    OURS: ("bazelwheel", "repair", "-w"),
}
_MAX_MEMORY = 200e6

Runs = Mapping[str, Sequence[Cost]]


def compare(requirement: str, scratch: Path) -> Runs:
    wheel = published.download(requirement, scratch / "repaired" / requirement)

    def run(words: Sequence[str]) -> Cost:
        cost = measure.command(*words, scratch / "wheelhouse", wheel)
        shutil.rmtree(scratch / "wheelhouse")
        return cost

    return measure.interleaved({name: functools.partial(run, it) for name, it in _COMMANDS.items()})


def rows(title: str, runs: Runs) -> Iterator[list[str]]:
    yield [title, "Median", "Range", "Times faster", "Memory"]
    for name, costs in runs.items():
        times = [cost.seconds for cost in costs]
        spread = f"{min(times):.2f} to {max(times):.2f} s"
        speedup, memory = _median(runs[PEER]) / _median(costs), f"{_peak(costs) / 1e6:,.0f} MB"
        yield [name, f"{_median(costs):.2f} s", spread, f"{speedup:.1f}", memory]


def misses(title: str, runs: Runs, speedup: int) -> Iterator[str]:
    if _median(runs[PEER]) < speedup * _median(runs[OURS]):
        yield f"{title}: repair is not {speedup} times faster"
    if _peak(runs[OURS]) >= _MAX_MEMORY:
        yield f"{title}: repair takes {_peak(runs[OURS]) / 1e6:,.0f} MB"


def _median(costs: Sequence[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def _peak(costs: Sequence[Cost]) -> int:
    return max(cost.peak_bytes for cost in costs)
