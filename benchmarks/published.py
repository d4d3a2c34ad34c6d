"""Packages the files of a published wheel again, with bazelwheel and with its peers."""

import collections
import dataclasses
import itertools
import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure, workspace
from benchmarks.measure import Cost

PEERS, PACK = "`wheel pack` and `auditwheel repair`", "`wheel pack` alone"
COLD, UNSEEN = "cold: no server, no outputs", "warm server that has not seen the files"
FULL, EDIT, BUMP = "warm server, digests cached", "one-line Python edit", "version bump"
SMALL = 'warm, `compression = "small"`'
AUDITWHEEL, REPAIRWHEEL, REPAIR = "`auditwheel repair`", "`repairwheel`", "`bazelwheel repair`"
_REPAIRERS = {
    AUDITWHEEL: ("auditwheel", "repair", "-w"),
    REPAIRWHEEL: ("repairwheel", "-o"),
    REPAIR: ("bazelwheel", "repair", "-w"),
}


@dataclasses.dataclass
class Results:
    packaging: dict[str, list[Cost]]
    repairing: dict[str, list[Cost]]
    sizes: dict[str, int]


def compare(name: str, version: str, scratch: Path, repairwheel_runs: int) -> Results:
    """Runs everything in rounds, so that a slow spell of the machine hits all sides."""
    results = Results(collections.defaultdict(list), collections.defaultdict(list), {})
    with workspace.temporary(scratch / name, name) as project:
        original = scratch / "original"
        _unpack(f"{name}=={version}", original, scratch / "download")
        shutil.copytree(original, project.files, dirs_exist_ok=True)
        project.build()
        number = itertools.count(2)
        for turn in range(measure.RUNS):
            print(f"{name}: round {turn + 1}", file=sys.stderr)
            # Neither a busy server nor a busy disk may slow the peers down.
            project.bazel("shutdown")
            os.sync()
            _peers_and_repair(original, scratch / "peers", results, turn < repairwheel_runs)
            for scenario, cost in _rule(project, number):
                results.packaging[scenario].append(cost)
                if scenario == FULL or "compression" in scenario:
                    results.sizes[scenario] = project.wheel_size()
        shutil.rmtree(original)
    return results


def download(requirement: str, downloads: Path) -> Path:
    only_this = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11"]
    subprocess.run(["pip", "download", *only_this, "--dest", downloads, requirement], check=True)
    return next(downloads.iterdir())


def _unpack(requirement: str, files: Path, downloads: Path) -> None:
    with zipfile.ZipFile(download(requirement, downloads)) as archive:
        archive.extractall(files)
    shutil.rmtree(downloads)


def _peers_and_repair(files: Path, folder: Path, results: Results, with_repairwheel: bool) -> None:
    folder.mkdir()
    packing = measure.command("wheel", "pack", "--dest-dir", folder, files)
    (packed,) = folder.iterdir()
    results.sizes[PACK] = packed.stat().st_size
    for name, words in _REPAIRERS.items():
        if name == REPAIRWHEEL and not with_repairwheel:
            continue
        cost = measure.command(*words, folder / "repaired", packed)
        results.repairing[name].append(cost)
        if name == AUDITWHEEL:
            results.packaging[PEERS].append(packing + cost)
            results.sizes[PEERS] = next((folder / "repaired").iterdir()).stat().st_size
        shutil.rmtree(folder / "repaired")
    shutil.rmtree(folder)


def _rule(project: workspace.Workspace, number: Iterator[int]) -> Iterator[tuple[str, Cost]]:
    yield COLD, project.build_cold()
    yield UNSEEN, project.build_unseen()
    yield FULL, project.build_all()
    for preset in ("fast", "small"):
        project.configure(compression=preset)
        yield SMALL.replace("small", preset), project.build_all()
    project.configure()
    project.build()
    yield "no change", project.build()

    module = min(project.files.glob("*/*.py"))
    _append(module, f"EDITED = {next(number)}\n")
    yield EDIT, project.build()
    project.configure(version=next(number))
    yield BUMP, project.build()
    libraries = sorted(project.files.rglob("*.so*"), key=lambda file: file.stat().st_size)
    median = libraries[len(libraries) // 2]
    # In a larger file, the blocks before the change would be used again, unlike after a real link.
    assert median.stat().st_size < 1 << 20
    _append(median, "\0")
    yield "change to the median library", project.build()
    _append(module.with_stem(f"new_{next(number)}"), "NEW = 1\n")
    yield "new Python file", project.build()


def _append(file: Path, text: str) -> None:
    with file.open("a") as stream:
        stream.write(text)
