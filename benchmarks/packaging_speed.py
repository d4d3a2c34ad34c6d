"""Prints the tables of docs/performance.md, draws its chart, and fails if a target is missed."""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks import checking, editable, published, repairing, reviewing, scaling
from benchmarks.measure import Cost
from benchmarks.published import BUMP, EDIT, FULL, PACK, PEERS, SMALL, Results
from benchmarks.tables import print_table


class Subject(NamedTuple):
    version: str
    full_speedup: int
    incremental_speedup: int
    repair_speedup: int


_SUBJECTS = {"jaxlib": Subject("0.10.2", 6, 20, 8), "tensorflow-cpu": Subject("2.22.0", 10, 50, 20)}
_PARTS = [
    *_SUBJECTS,
    *(f"repair-{name}" for name in _SUBJECTS),
    "scaling",
    "editable",
    "check",
    "review",
]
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
    options = parser.parse_args()
    parts = options.only or _PARTS
    print(f"{len(os.sched_getaffinity(0))} cores", flush=True)
    results: dict[str, Results] = {}
    misses: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in filter(parts.__contains__, _SUBJECTS):
            results[name] = published.compare(name, _SUBJECTS[name].version, Path(scratch))
            print_table(_published_rows(name, results[name]))
            misses += _published_misses(name, results[name])
        for name in (each for each in _SUBJECTS if f"repair-{each}" in parts):
            version, *_, speedup = _SUBJECTS[name]
            runs = repairing.compare(f"{name}=={version}", Path(scratch))
            print_table(repairing.rows(f"{name} {version}", runs))
            misses += repairing.misses(name, runs, speedup)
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


def _published_rows(name: str, results: Results) -> Iterator[list[str]]:
    yield [f"{name} {_SUBJECTS[name].version}", "Time", "Times faster", "Memory", "Archive"]
    for scenario, cost in results.costs.items():
        speedup = f"{_speedup(results, scenario):.1f}"
        size = results.sizes.get(scenario)
        archive = f"{size / 1e6:.1f} MB ({size / results.sizes[PEERS] - 1:+.1%})" if size else ""
        yield [scenario, f"{cost.seconds:.2f} s", speedup, _memory(cost), archive]
    yield [PACK, "", "", "", f"{results.sizes[PACK] / 1e6:.1f} MB"]


def _published_misses(name: str, results: Results) -> Iterator[str]:
    _, full, incremental, _ = _SUBJECTS[name]
    for scenario, target in {FULL: full, EDIT: incremental, BUMP: incremental}.items():
        if _speedup(results, scenario) < target:
            yield f"{name}: {scenario} is not {target} times faster"
    if results.sizes[FULL] > results.sizes[PEERS] * _MAX_SIZE_RATIO:
        yield f"{name}: the archive is over {_MAX_SIZE_RATIO} times the peers'"
    if results.sizes[SMALL] >= results.sizes[PACK]:
        yield f"{name}: the small archive is no smaller than that of `wheel pack`"
    for scenario, cost in results.costs.items():
        if scenario != PEERS and cost.peak_bytes > _MAX_MEMORY:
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


def _speedup(results: Results, scenario: str) -> float:
    return results.costs[PEERS].seconds / results.costs[scenario].seconds


def _memory(cost: Cost) -> str:
    return f"{cost.peak_bytes / 1e6:,.0f} MB"


if __name__ == "__main__":
    main()
