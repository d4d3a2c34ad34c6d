"""Halves the time that a provisioned Bazel takes to start, with Java's ahead-of-time cache.

A new server spends most of its first seconds loading classes and compiling them. Java 25 can save
the loaded classes, and which methods were hot, from a training run (JEP 483 and JEP 515).
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from bazelwheel.bazel import defaults, workspace
from bazelwheel.bazel.locate import Bazel
from bazelwheel.provision import cache

_FILE = "bazel.aot"
# With the default thresholds, compiling code that runs only at the start takes half of two cores.
_COMPILE_LATER = "-XX:CompileThresholdScaling=10"
# Java refuses to start with our options beside these, or may not know ours.
_CONFLICTING = re.compile(r"server_javabase|-Xshare|-XX:[+-]?(AOT|Shared|ArchiveClasses)")
_TRAINING_FILES = {
    "BUILD": """\
load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package")

py_library(name = "library", srcs = glob(["*.py"]))

build_pip_package(name = "wheel", pyproject = "pyproject.toml", deps = [":library", "data.bin"])
""",
    "data.bin": "",
    "module.py": "",
    "pyproject.toml": '[project]\nname = "training"\nversion = "1"\n',
}
_TRAINING_FLAGS = (
    "--build_event_json_file=events.json",
    "--config=release",
    "--enable_workspace",
    "--experimental_repository_disable_download",
    "--noenable_bzlmod",
    "--repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1",
)


def startup_options(bazel: Bazel, root: Path, arguments: Sequence[str]) -> list[str]:
    """Returns the options that use the cache, or none if it is not there or would do harm."""
    if not (bazel.provisioned and (file := _folder(bazel.provisioned) / _FILE).is_file()):
        return []
    rc_files = (root / ".bazelrc", Path(os.path.expanduser("~/.bazelrc")))
    words = [word for rc in rc_files for line in workspace.rc_lines(rc, root) for word in line]
    if any(map(_CONFLICTING.search, [*words, *arguments])):
        return []
    return [f"--host_jvm_args={each}" for each in (f"-XX:AOTCache={file}", _COMPILE_LATER)]


def train(bazel: Bazel, progress: cache.Progress) -> None:
    """Makes the cache, once for each provisioned Bazel.

    If that fails, as it does on an older Java, the folder stays empty and Bazel runs without.
    """
    if not (prefix := bazel.provisioned) or os.environ.get("BAZELWHEEL_TRAIN") == "0":
        return

    def fill(folder: Path) -> None:
        progress("Training Bazel to start quickly. This takes half a minute, and happens once.")
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            recording = _record(bazel, Path(scratch))
            if recording.is_file():
                _create(prefix, recording, Path(scratch, _FILE), folder)

    cache.ensure(_folder(prefix), fill)


def _folder(prefix: Path) -> Path:
    return cache.folder("quick-start", str(prefix))


def _record(bazel: Bazel, scratch: Path) -> Path:
    """Builds a tiny wheel. On Bazel 9, which has no WORKSPACE, the build ends early."""
    root, recording = scratch / "workspace", scratch / "recording"
    root.mkdir()
    template = resources.files("bazelwheel.scaffold") / "templates/new.WORKSPACE.tpl"
    # Training must not download a compiler or a Python that the user's builds may never need.
    text = re.sub(r"(?m)^bazelwheel_register.*", "", template.read_text())
    for name, content in {**_TRAINING_FILES, "WORKSPACE": text}.items():
        (root / name).write_text(content)
    start = [
        *bazel.command,
        *(f"--no{kind}_rc" for kind in ("home", "system")),
        f"--bazelrc={defaults.bazelrc(root)}",
        f"--output_user_root={scratch / 'outputs'}",
        "--host_jvm_args=-XX:AOTMode=record",
        f"--host_jvm_args=-XX:AOTConfiguration={recording}",
        # If this process is killed, its server must not stay for hours.
        "--max_idle_secs=30",
    ]
    build = ["build", *_TRAINING_FLAGS, f"--registry={root.as_uri()}", ":wheel"]
    # The server writes the recording as it stops.
    for words in (build, ["shutdown"]):
        environment = {"BAZELWHEEL_PYTHON": sys.executable, **os.environ, **bazel.environment}
        subprocess.run([*start, *words], cwd=root, env=environment, capture_output=True)
    return recording


def _create(prefix: Path, recording: Path, output: Path, folder: Path) -> None:
    # Java uses the cache only with the same jar and modules, so these are those of Bazel.
    (jar,) = prefix.glob("share/bazel/install/*/A-server.jar")
    same = ["-Xverify:none", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", str(jar)]
    files = [f"-XX:AOTConfiguration={recording}", f"-XX:AOTCache={output}"]
    java = [str(prefix / "lib/jvm/bin/java"), "-XX:AOTMode=create", *files, *same]
    if subprocess.run(java, cwd=output.parent, capture_output=True).returncode == 0:
        output.rename(folder / _FILE)
