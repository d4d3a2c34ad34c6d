"""Prints the tables of docs/performance.md, draws its chart, and fails if a target is missed."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import checking, editable, measure, published, reviewing, scaling
from benchmarks.measure import Cost
from benchmarks.published import (
    AUDITWHEEL,
    BUMP,
    COLD,
    EDIT,
    FULL,
    PACK,
    PEERS,
    REPAIR,
    SMALL,
    UNSEEN,
    Results,
)
from benchmarks.tables import print_table


class Subject(NamedTuple):
    version: str
    speedups: Mapping[str, int]
    """The least speed-up that passes, for each scenario that has a target."""


_SUBJECTS = {
    "jaxlib": Subject("0.10.2", {REPAIR: 8, COLD: 4, UNSEEN: 7, FULL: 10, EDIT: 50, BUMP: 20}),
    "tensorflow-cpu": Subject(
        "2.22.0", {REPAIR: 20, COLD: 14, UNSEEN: 18, FULL: 22, EDIT: 150, BUMP: 50}
    ),
}
_PARTS = [*_SUBJECTS, "scaling", "editable", "check", "review"]
_MAX_REPAIR_MEMORY = 200e6
_MAX_SIZE_RATIO = 1.03
_MAX_MEMORY = 300e6
_MAX_GROWTH = 11
_MAX_CHECK_SECONDS = 0.05
# Each of these has the least speed-up that passes, the table's title, and the names of its rows.
_CHECK = (3, "jaxlib's published wheel", "`auditwheel show`", "`bazelwheel check`")
_REVIEW = (20, "This repository", "`ci/nox -s tests`", "`ci/nox -s review`, docs only")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=_PARTS)
    parser.add_argument("--chart", type=Path, help="where to draw it, such as docs/performance.svg")
    parser.add_argument(
        "--repairwheel-runs", type=int, default=measure.RUNS, help="it is slow, and sets no target"
    )
    options = parser.parse_args()
    parts = options.only or _PARTS
    print(f"{len(os.sched_getaffinity(0))} cores", flush=True)
    results: dict[str, Results] = {}
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in filter(parts.__contains__, _SUBJECTS):
            version = _SUBJECTS[name].version
            found = published.compare(name, version, Path(scratch), options.repairwheel_runs)
            print_table(_published_rows(name, found.packaging, PEERS, found.sizes))
            print_table(_published_rows(name, found.repairing, AUDITWHEEL, {}))
            misses += _published_misses(name, found)
            results[name] = found
        if "scaling" in parts:
            costs = scaling.compare(Path(scratch))
            print_table(_scaling_rows(costs))
            misses += _scaling_misses(costs)
        if "editable" in parts:
            times = editable.compare(Path(scratch))
            print_table(_editable_rows(times))
            misses += [
                f"the editable check of {count} files adds 50 ms or more"
                for count, (plain, checked) in times.items()
                if checked - plain >= _MAX_CHECK_SECONDS
            ]
        if "check" in parts:
            jaxlib = f"jaxlib=={_SUBJECTS['jaxlib'].version}"
            misses += _report_pair(checking.compare(jaxlib, Path(scratch)), *_CHECK)
        if "review" in parts:
            misses += _report_pair(reviewing.compare(Path(scratch)), *_REVIEW)
    if options.chart and results:
        # matplotlib is imported last, because a child's peak memory includes its parent's.
        from benchmarks import chart

        chart.draw(results, options.chart)
    sys.exit("\n".join(f"missed: {miss}" for miss in misses) or None)


def _published_rows(
    name: str, runs: Mapping[str, Sequence[Cost]], peer: str, sizes: Mapping[str, int]
) -> Iterator[list[str]]:
    head = [f"{name} {_SUBJECTS[name].version}", "Median", "Range", "Times faster", "Memory"]
    yield [*head, "Server", "Archive"] if sizes else head
    for scenario, costs in runs.items():
        cost, times = measure.overall(costs), sorted(each.seconds for each in costs)
        spread = f"{times[0]:.2f} to {times[-1]:.2f}" if len(times) > 1 else "one run"
        speedup = f"{_speedup(runs, peer, scenario):.1f}"
        row = [scenario, f"{cost.seconds:.2f} s", spread, speedup, _memory(cost)]
        if sizes:
            size = sizes.get(scenario)
            row.append(f"{cost.server_bytes / 1e6:,.0f} MB" if cost.server_bytes else "")
            row.append(f"{size / 1e6:.1f} MB ({size / sizes[peer] - 1:+.1%})" if size else "")
        yield row


def _published_misses(name: str, results: Results) -> Iterator[str]:
    for scenario, target in _SUBJECTS[name].speedups.items():
        runs, peer = (
            (results.repairing, AUDITWHEEL) if scenario == REPAIR else (results.packaging, PEERS)
        )
        if _speedup(runs, peer, scenario) < target:
            yield f"{name}: {scenario} is not {target} times faster"
    if results.sizes[FULL] > results.sizes[PEERS] * _MAX_SIZE_RATIO:
        yield f"{name}: the archive is over {_MAX_SIZE_RATIO} times the peers'"
    if results.sizes[SMALL] >= results.sizes[PACK]:
        yield f"{name}: the small archive is no smaller than that of `wheel pack`"
    if (cost := measure.overall(results.repairing[REPAIR])).peak_bytes >= _MAX_REPAIR_MEMORY:
        yield f"{name}: repair takes {_memory(cost)}"
    for scenario, costs in results.packaging.items():
        if scenario != PEERS and (cost := measure.overall(costs)).peak_bytes > _MAX_MEMORY:
            yield f"{name}: {scenario} takes {_memory(cost)}"


def _scaling_rows(costs: Mapping[str, tuple[Cost, Cost]]) -> Iterator[list[str]]:
    yield ["Full packaging of", "Time", "Ten times as much", "Ratio", "Memory"]
    for name, (base, tenfold) in costs.items():
        times = [f"{base.seconds:.2f} s", f"{tenfold.seconds:.2f} s"]
        memory = f"{_memory(base)}, {_memory(tenfold)}"
        yield [name, *times, f"{tenfold.seconds / base.seconds:.1f}", memory]


def _scaling_misses(costs: Mapping[str, tuple[Cost, Cost]]) -> Iterator[str]:
    for name, (base, tenfold) in costs.items():
        if tenfold.seconds > base.seconds * _MAX_GROWTH:
            yield f"ten times {name} take over {_MAX_GROWTH} times as long"
        if tenfold.peak_bytes > _MAX_MEMORY:
            yield f"ten times {name} take {_memory(tenfold)}"


def _editable_rows(times: Mapping[int, tuple[float, float]]) -> Iterator[list[str]]:
    yield ["Watched files", "Ordinary install", "Editable", "Added"]
    for count, (plain, checked) in times.items():
        yield [
            f"{count:,}",
            *(f"{time * 1e3:.0f} ms" for time in (plain, checked, checked - plain)),
        ]


def _report_pair(costs: tuple[Cost, Cost], target: int, title: str, *names: str) -> list[str]:
    peer, ours = costs
    rows = (
        [name, f"{cost.seconds:.2f} s", f"{peer.seconds / cost.seconds:.1f}", _memory(cost)]
        for name, cost in zip(names, costs, strict=True)
    )
    print_table([[title, "Time", "Times faster", "Memory"], *rows])
    is_met = peer.seconds >= ours.seconds * target
    return [] if is_met else [f"{names[1]} is not {target} times faster"]


def _speedup(runs: Mapping[str, Sequence[Cost]], peer: str, scenario: str) -> float:
    return measure.overall(runs[peer]).seconds / measure.overall(runs[scenario]).seconds


def _memory(cost: Cost) -> str:
    return f"{cost.peak_bytes / 1e6:,.0f} MB"


if __name__ == "__main__":
    main()
