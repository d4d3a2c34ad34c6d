"""Measures what an editable install's check adds to an import when nothing has changed."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import workspace

_RUNS = 21
_HEADERS = (100, 5_000)
_BUILD = """
load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension")

py_extension(name = "ext", srcs = ["ext.c"] + glob(["files/**/*.h"]))

build_pip_package(name = "wheel", pyproject = "pyproject.toml", deps = [":ext"])
"""
_SOURCE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "ext"};
PyMODINIT_FUNC PyInit_ext(void) { return PyModuleDef_Init(&definition); }
"""


def compare(scratch: Path) -> dict[int, tuple[float, float]]:
    """Times the import of an ordinary and of an editable install, for each number of sources."""
    return {count: _both(scratch / f"editable-{count}", count) for count in _HEADERS}


def _both(folder: Path, count: int) -> tuple[float, float]:
    with workspace.temporary(folder, "ext") as project:
        (project.root / "BUILD").write_text(_BUILD)
        (project.root / "ext.c").write_text(_SOURCE)
        with (project.root / "pyproject.toml").open("a") as pyproject:
            pyproject.write('[build-system]\nrequires = []\nbuild-backend = "bazelwheel.backend"\n')
        for number in range(count):
            header = project.files / str(number // 50) / f"{number}.h"
            header.parent.mkdir(exist_ok=True)
            header.touch()
        pythons = _installed(project.root), _installed(project.root, "--editable")
        project.bazel("shutdown")  # Bazel's server stays busy for a while after a build.
        plain, checked = zip(*(map(_import_time, pythons) for _ in range(_RUNS)), strict=True)
        return statistics.median(plain), statistics.median(checked)


def _installed(project: Path, *how: str) -> Path:
    environment = project / f".environment{len(how)}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    install = ["pip", "install", "--quiet", "--no-build-isolation", f"--prefix={environment}"]
    subprocess.run([*install, *how, project], check=True)
    return environment / "bin" / "python"


def _import_time(python: Path) -> float:
    start = time.perf_counter()
    subprocess.run([python, "-I", "-c", "import ext"], check=True)
    return time.perf_counter() - start
