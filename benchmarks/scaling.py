"""Measures how the cost of packaging grows with ten times the files, or ten times the bytes."""

import random
from collections.abc import Callable
from pathlib import Path

from benchmarks import measure, workspace
from benchmarks.measure import Cost

_FILES = 10_000
_FILE_BYTES = 4_000
_MEGABYTES = 200


def compare(scratch: Path) -> dict[str, tuple[Cost, Cost]]:
    """Returns the cost of each base size, and of ten times that size."""
    files, cold = zip(*(_costs(_many, _FILES * n, scratch) for n in (1, 10)), strict=True)
    size, _ = zip(*(_costs(_large, _MEGABYTES * n, scratch) for n in (1, 10)), strict=True)
    many = f"{_FILES:,} files of {_FILE_BYTES:,} bytes"
    return {many: files, f"{many}, cold start": cold, f"one file of {_MEGABYTES} MB": size}


def _costs(fill: Callable[[Path, int], None], amount: int, scratch: Path) -> tuple[Cost, Cost]:
    with workspace.temporary(scratch / "scaling", "scaling") as project:
        fill(project.files / "scaling", amount)
        project.build()
        return measure.typical(project.build_all), project.build_cold()


def _text(size: int) -> bytes:
    """Makes data that compresses to about a quarter of its size, as published wheels do."""
    generator = random.Random(0)
    words = [generator.randbytes(generator.randint(1, 8)).hex() for _ in range(500)]
    return " ".join(generator.choices(words, k=size // 4)).encode()[:size]


def _many(folder: Path, count: int) -> None:
    text = _text(count + _FILE_BYTES)
    for number in range(count):
        file = folder / str(number // 50) / f"f{number}.{('py', 'h', 'dat')[number % 3]}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text[number : number + _FILE_BYTES])


def _large(folder: Path, megabytes: int) -> None:
    folder.mkdir()
    with (folder / "weights.bin").open("wb") as file:
        file.writelines([_text(1_000_000)] * megabytes)
