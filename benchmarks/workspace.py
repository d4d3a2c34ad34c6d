"""A Bazel workspace whose wheel is made of the prebuilt files in one folder."""

import contextlib
import re
import shutil
import subprocess
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import psutil

from benchmarks import measure

_NO_CACHES = ["--disk_cache=", "--remote_cache="]  # These override ~/.bazelrc.
_FILES = {
    ".bazelrc": "common --noenable_bzlmod\n",
    "BUILD": """\
load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package")

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    strip_prefix = "files",
    deps = glob(["files/**"], exclude = ["files/*.dist-info/**"]),
)
""",
    "WORKSPACE": (
        resources.files("bazelwheel.scaffold") / "templates/new.WORKSPACE.tpl"
    ).read_text(),
}


class Workspace:
    def __init__(self, root: Path, name: str) -> None:
        self.root, self.files, self._name = root, root / "files", name
        self.files.mkdir(parents=True)
        for file, text in _FILES.items():
            (root / file).write_text(text)
        self.configure()

    def configure(self, version: int = 1, compression: str = "balanced") -> None:
        (self.root / "pyproject.toml").write_text(
            f'[project]\nname = "{self._name}"\nversion = "{version}"\n'
            f'[tool.bazelwheel]\ncompression = "{compression}"\n'
        )

    def build(self) -> measure.Cost:
        """Times the whole command. The memory is that of the command or of the largest worker."""
        shutil.rmtree(self.root / "dist", ignore_errors=True)
        cost = measure.command("bazelwheel", "build", self.root, "--", *_NO_CACHES)
        return cost + measure.Cost(0, max(self._worker_peaks()))

    def build_all(self) -> measure.Cost:
        """Makes every action run again, while the server keeps its analysis."""
        (outputs,) = (self.root / "bazel-out").glob("*-opt/bin")
        subprocess.run(["chmod", "-R", "u+w", outputs], check=True)
        shutil.rmtree(outputs)
        return self.build()

    def build_cold(self) -> measure.Cost:
        self.bazel("clean")
        self.bazel("shutdown")
        return self.build()

    def wheel_size(self) -> int:
        (wheel,) = (self.root / "dist").iterdir()
        return wheel.stat().st_size

    def bazel(self, *words: str) -> None:
        command = ["bazelwheel", "bazel", *words]
        subprocess.run(command, cwd=self.root, capture_output=True, check=True)

    def _worker_peaks(self) -> Iterator[int]:
        """Workers outlive a build, so the kernel still has their high-water marks."""
        output_base = (self.root / "bazel-out").readlink().parents[2]
        server = psutil.Process(int((output_base / "server" / "server.pid.txt").read_text()))
        for child in server.children(recursive=True):
            status = Path(f"/proc/{child.pid}/status").read_text()
            yield from (int(size) * 1024 for size in re.findall(r"VmHWM:\s*(\d+)", status))


@contextlib.contextmanager
def temporary(root: Path, name: str) -> Iterator[Workspace]:
    workspace = Workspace(root, name)
    try:
        yield workspace
    finally:
        workspace.bazel("clean", "--expunge")
        shutil.rmtree(root)
