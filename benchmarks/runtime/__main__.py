"""Prints axletree's tables of docs/performance.md, and fails if a target is missed."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable

from benchmarks.runtime import agreeing, computing, large_arrays, reading, remoting
from benchmarks.runtime.pairing import Pair
from benchmarks.tables import print_table

_MOST_GROWTH = 2e6


def _report(pairs: Iterable[Pair]) -> list[str]:
    rows, misses = [["Task", "Peer", "Its time", "axletree", "Ratio", "Target"]], []
    for pair in pairs:
        times = map(_duration, (pair.peer_seconds, pair.our_seconds))
        target = "" if pair.most_ratio is None else f"{pair.most_ratio:.2f}"
        rows.append([pair.task, pair.peer, *times, f"{pair.ratio:.2f}", target])
        misses += _misses(pair)
    print_table(rows)
    return misses


def _misses(pair: Pair) -> list[str]:
    is_met = pair.most_ratio is None or pair.ratio <= pair.most_ratio
    return (
        [] if is_met else [f"{pair.task} takes {pair.ratio:.2f} times as long as with {pair.peer}"]
    )


def _large_arrays() -> list[str]:
    rows, misses = [["Type", "Time of each call, as a ratio to NumPy's"]], []
    for dtype in large_arrays.CALLS:
        pairs = list(large_arrays.compare(dtype))
        rows.append([dtype, ", ".join(f"`{pair.task}` {pair.ratio:.2f}" for pair in pairs)])
        misses += [f"{dtype} {miss}" for pair in pairs for miss in _misses(pair)]
    print_table(rows)
    return misses


def _models() -> list[str]:
    results = list(agreeing.compare())
    print_table(
        [
            ["Result", "PyTorch", "axletree"],
            *([each.subject, each.theirs, each.ours] for each in results),
        ]
    )
    return [f"{each.subject} differs from PyTorch's" for each in results if not each.holds]


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:.2f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"


def _memory() -> list[str]:
    sizes = {
        kind: computing.memory_while_training(traced=kind == "Traced")
        for kind in ("Traced", "Eager")
    }
    rows = [[kind, *(f"{size / 1e6:.1f} MB" for size in each)] for kind, each in sizes.items()]
    print_table([["Training steps", "1,000", "10,000", "100,000"], *rows])
    return [
        f"{kind}: memory grows" for kind, each in sizes.items() if each[2] - each[0] > _MOST_GROWTH
    ]


def main() -> None:
    parts: dict[str, Callable[[], list[str]]] = {
        "compute": lambda: _report(computing.compare()),
        "arrays": _large_arrays,
        "models": _models,
        "memory": _memory,
        "files": lambda: _report(reading.compare()),
        "remote": lambda: _report(remoting.compare()),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    chosen = parser.parse_args().only or parts
    print(f"{len(os.sched_getaffinity(0))} cores", flush=True)
    misses = [miss for name in chosen for miss in parts[name]()]
    sys.exit("\n".join(f"missed: {miss}" for miss in misses) or None)


if __name__ == "__main__":
    main()
