"""Packages the files of a published wheel again, with bazelwheel and with its peers."""

import dataclasses
import itertools
import os
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import measure, workspace
from benchmarks.measure import Cost

FULL, EDIT, BUMP = "full packaging", "one-line Python edit", "version bump"
PEERS, PACK = "`wheel pack` and `auditwheel repair`", "`wheel pack` alone"
SMALL = 'full, `compression = "small"`'


@dataclasses.dataclass
class Results:
    costs: dict[str, Cost] = dataclasses.field(default_factory=dict)
    sizes: dict[str, int] = dataclasses.field(default_factory=dict)


def compare(name: str, version: str, scratch: Path) -> Results:
    results = Results()
    with workspace.temporary(scratch / name, name) as project:
        _unpack(f"{name}=={version}", project.files, scratch / "download")
        results.costs[PEERS] = measure.typical(lambda: _peers(project.files, scratch, results))
        project.build()
        results.costs[FULL] = measure.typical(project.build_all)
        results.sizes[FULL] = project.wheel_size()
        _changes(project, results)
        _other_presets(project, results)
        results.costs["cold start: no server, no outputs"] = measure.typical(project.build_cold)
    return results


def download(requirement: str, downloads: Path) -> Path:
    only_this = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11"]
    subprocess.run(["pip", "download", *only_this, "--dest", downloads, requirement], check=True)
    return next(downloads.iterdir())


def _unpack(requirement: str, files: Path, downloads: Path) -> None:
    with zipfile.ZipFile(download(requirement, downloads)) as archive:
        archive.extractall(files)
    shutil.rmtree(downloads)
    os.sync()  # Finish writing now, so that the disk is idle during the first measurement.


def _peers(files: Path, scratch: Path, results: Results) -> Cost:
    folder = scratch / "peers"
    folder.mkdir()
    cost = measure.command("wheel", "pack", "--dest-dir", folder, files)
    (packed,) = folder.iterdir()
    cost += measure.command("auditwheel", "repair", "--wheel-dir", folder / "repaired", packed)
    (repaired,) = (folder / "repaired").iterdir()
    results.sizes |= {PEERS: repaired.stat().st_size, PACK: packed.stat().st_size}
    shutil.rmtree(folder)
    return cost


def _changes(project: workspace.Workspace, results: Results) -> None:
    module = min(project.files.glob("*/*.py"))
    libraries = sorted(project.files.rglob("*.so*"), key=lambda file: file.stat().st_size)
    number = itertools.count(2)
    changes: dict[str, Callable[[], object]] = {
        EDIT: lambda: _append(module, f"EDITED = {next(number)}\n"),
        BUMP: lambda: project.configure(version=next(number)),
        "new Python file": lambda: _append(module.with_stem(f"new_{next(number)}"), "NEW = 1\n"),
        "change to the median library": lambda: _append(libraries[len(libraries) // 2], "\0"),
        "no change": lambda: None,
    }
    for name, change in changes.items():
        results.costs[name] = _after(change, project)


def _after(change: Callable[[], object], project: workspace.Workspace) -> Cost:
    def run() -> Cost:
        change()
        return project.build()

    return measure.typical(run)


def _other_presets(project: workspace.Workspace, results: Results) -> None:
    for preset in ("fast", "small"):
        name = SMALL.replace("small", preset)
        project.configure(compression=preset)
        results.costs[name] = measure.typical(project.build_all)
        results.sizes[name] = project.wheel_size()
    project.configure()


def _append(file: Path, text: str) -> None:
    with file.open("a") as stream:
        stream.write(text)
