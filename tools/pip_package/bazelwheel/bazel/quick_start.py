"""Halves the time that a provisioned Bazel takes to start, with Java's ahead-of-time cache.

A new server spends most of its first seconds loading classes and compiling them. Java 25 can save
the loaded classes, and which methods were hot, from a training run (JEP 483 and JEP 515).
"""

import functools
import itertools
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
_TUNES_COMPILER = re.compile(r"-XX:[+-]?(Tier|CompileThreshold)")
# Java refuses to start with our options beside these, or may not know ours.
_CONFLICTING = re.compile(r"server_javabase|-Xshare|-XX:[+-]?(AOT|Shared|ArchiveClasses)")
# Saved machine code would suit only this processor, and CI restores its cache on others.
_PORTABLE = ("-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTAdapterCaching")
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
    given = list(itertools.takewhile(lambda word: word.startswith("-"), arguments))
    named = [word.removeprefix("--bazelrc=") for word in given if word.startswith("--bazelrc=")]
    rc_files = [
        "/etc/bazel.bazelrc",
        str(root / ".bazelrc"),
        os.path.expanduser("~/.bazelrc"),
        *named,
    ]
    lines = (line for rc in rc_files for line in workspace.rc_lines(Path(rc), root))
    users = " ".join(itertools.chain(given, *(line for line in lines if line[0] == "startup")))
    if _CONFLICTING.search(users):
        return []
    options = [f"-XX:AOTCache={file}", *([] if _TUNES_COMPILER.search(users) else [_COMPILE_LATER])]
    return [f"--host_jvm_args={each}" for each in options]


def train(bazel: Bazel, progress: cache.Progress) -> None:
    """Makes the cache, once for each provisioned Bazel.

    If that fails, as it does on an older Java, the folder stays empty and Bazel runs without.
    """
    if not (prefix := bazel.provisioned) or os.environ.get("BAZELWHEEL_TRAIN") == "0":
        return

    def fill(folder: Path) -> None:
        progress("Training Bazel to start quickly. This takes half a minute, and happens once.")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            recording = _record(bazel, Path(scratch))
            if recording.is_file():
                _create(prefix, recording, Path(scratch, _FILE), folder)

    cache.ensure(_folder(prefix), fill)


def _folder(prefix: Path) -> Path:
    return cache.folder("quick-start", " ".join([str(prefix), *_PORTABLE]))


def _record(bazel: Bazel, scratch: Path) -> Path:
    """Builds a tiny wheel, and returns the file in which Java recorded that."""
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
    environment = {"BAZELWHEEL_PYTHON": sys.executable, **os.environ, **bazel.environment}
    run = functools.partial(subprocess.run, cwd=root, env=environment, capture_output=True)
    try:
        run([*start, "build", *_TRAINING_FLAGS, ":wheel"])
    finally:
        run([*start, "shutdown"])  # The server writes the recording as it stops.
    return recording


def _create(prefix: Path, recording: Path, output: Path, folder: Path) -> None:
    # Java uses the cache only with the same jar and modules, so these are those of Bazel.
    jar = os.pathsep.join(map(str, prefix.glob("share/bazel/install/*/A-server.jar")))
    same = ["-Xverify:none", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jar]
    files = [f"-XX:AOTConfiguration={recording}", f"-XX:AOTCache={output}"]
    java = [str(prefix / "lib/jvm/bin/java"), "-XX:AOTMode=create", *files, *same, *_PORTABLE]
    if subprocess.run(java, cwd=output.parent, capture_output=True).returncode == 0:
        output.rename(folder / _FILE)
