"""`bazelwheel check` beside `auditwheel show`, and `bazelwheel diff` as the change grows.

`python -m benchmarks.checking` prints the table of docs/checking.md.
"""

import functools
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure, published
from benchmarks.measure import Cost
from benchmarks.tables import print_table

_SYMPY_EDITS = {
    "sympy 1.13.3 with itself": ("sympy/core/basic.py", b"", b""),
    "A new function in one file": (
        "sympy/core/basic.py",
        b"\nclass Basic(",
        b"\ndef fresh(): ...\nclass Basic(",
    ),
    "A renamed parameter of `solve`": (
        "sympy/solvers/solvers.py",
        b"def solve(f,",
        b"def solve(g,",
    ),
    "A renamed method of `Basic`, which has 1,791 public paths": (
        "sympy/core/basic.py",
        b"def dummy_eq(",
        b"def dummy_equal(",
    ),
}


def compare(requirement: str, scratch: Path) -> tuple[Cost, Cost]:
    wheel = published.download(requirement, scratch / "checked")
    measure.command("bazelwheel", "check", wheel)  # This brings the wheel into the page cache.
    return (
        measure.typical(lambda: measure.command("auditwheel", "show", wheel)),
        measure.typical(lambda: measure.command("bazelwheel", "check", wheel)),
    )


def diff_rows(scratch: Path) -> Iterator[list[str]]:
    yield ["Change", "Time", "Memory"]
    for change, old, new in _pairs(scratch):
        cost = measure.typical(functools.partial(measure.command, "bazelwheel", "diff", old, new))
        yield [change, f"{cost.seconds:.1f} s", f"{cost.peak_bytes / 1e6:.0f} MB"]


def _pairs(scratch: Path) -> Iterator[tuple[str, Path, Path]]:
    sympy = published.download("sympy==1.13.3", scratch / "old")
    for change, edit in _SYMPY_EDITS.items():
        yield change, sympy, _edited(sympy, scratch / sympy.name, *edit)
    yield "sympy 1.13.3 to 1.14.0", sympy, published.download("sympy==1.14.0", scratch / "new")
    for count in (5_000, 10_000, 20_000):
        old, new = (_constants(scratch, each) for each in (count, count + 1))
        yield f"One more constant in a module of {count:,}", old, new


def _edited(wheel: Path, output: Path, path: str, old: bytes, new: bytes) -> Path:
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(output, "w") as copy:
        if old not in source.read(path):
            raise SystemExit(f"{path} does not hold {old!r}")
        for entry in source.infolist():
            data = source.read(entry)
            copy.writestr(entry, data.replace(old, new, 1) if entry.filename == path else data)
    return output


def _constants(folder: Path, count: int) -> Path:
    wheel = folder / f"demo-{count}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("demo.py", "".join(f"C{n} = {n}\n" for n in range(count)))
    return wheel


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table(diff_rows(Path(folder)))
