"""A Bazel workspace whose wheel is made of the prebuilt files in one folder."""

import contextlib
import functools
import shutil
import subprocess
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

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
        """Times the whole command."""
        shutil.rmtree(self.root / "dist", ignore_errors=True)
        words = ("bazelwheel", "build", str(self.root), "--", *_NO_CACHES)
        return measure.command(*words, server_pid_file=self._server_pid_file)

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

    def build_unseen(self) -> measure.Cost:
        """Builds on a new server that has made one wheel, of none of these files."""
        self.bazel("clean")
        self.bazel("shutdown")
        aside = self.files.rename(self.root.with_name("aside"))
        self.files.mkdir()
        (self.files / "other.py").touch()
        self.build()
        shutil.rmtree(self.files)
        aside.rename(self.files)
        return self.build()

    def wheel_size(self) -> int:
        (wheel,) = (self.root / "dist").iterdir()
        return wheel.stat().st_size

    def bazel(self, *words: str) -> str:
        command = ["bazelwheel", "bazel", *words]
        return subprocess.check_output(command, cwd=self.root, stderr=subprocess.PIPE, text=True)

    @functools.cached_property
    def _server_pid_file(self) -> Path:
        return Path(self.bazel("info", "output_base").strip(), "server", "server.pid.txt")


@contextlib.contextmanager
def temporary(root: Path, name: str) -> Iterator[Workspace]:
    workspace = Workspace(root, name)
    try:
        yield workspace
    finally:
        workspace.bazel("clean", "--expunge")
        shutil.rmtree(root)
