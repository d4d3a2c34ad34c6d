"""Tests the persistent worker by sending it requests as Bazel does."""

import json
import os
import subprocess
import sys

import pytest

from bazelwheel.native.model import Binary, NativeFile
from bazelwheel.pipeline import handoff
from bazelwheel.wheel import fragment, manifest


@pytest.fixture
def worker(tmp_path):
    command = [sys.executable, "-m", "bazelwheel.frontend.run_action", "--persistent_worker"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    (tmp_path / "preset").write_text("fast")
    handoff.write_manifest(
        tmp_path / "manifest", [manifest.Entry("source", "//:target", "pkg/file")]
    )
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        yield process


def send(worker, action="pack"):
    arguments = {"manifest": "manifest", "compression": "preset", "strip": None, "fragment": "out"}
    arguments["system"] = "linux"
    print(json.dumps({"arguments": [json.dumps([action, arguments])]}), file=worker.stdin)
    worker.stdin.flush()


def ask(worker, action="pack"):
    send(worker, action)
    return json.loads(worker.stdout.readline())


def test_it_survives_failures_and_keeps_nothing(worker, tmp_path):
    missing = ask(worker)
    assert missing["exitCode"] == 1
    assert missing["output"].startswith("error: source: No such file")
    assert "KeyError" in ask(worker, "unknown")["output"]

    for content in (b"first", b"and second"):
        (tmp_path / "source").write_bytes(content)
        assert ask(worker) == {"exitCode": 0, "output": ""}
        members = fragment.read_members(tmp_path / "out")
        assert [member.size for member in members] == [len(content)]


def test_it_stops_in_mid_action_when_bazel_is_gone(worker, tmp_path):
    os.mkfifo(tmp_path / "source")
    send(worker)
    with (tmp_path / "source").open("wb"):  # This blocks until the action opens the pipe.
        worker.stdin.close()
        assert worker.wait(timeout=60) == 0

    assert not worker.stdout.read()


def test_libraries_are_compared_anew_though_size_and_time_are_the_same(tmp_path):
    first, second = (
        NativeFile.of(manifest.Entry(str(tmp_path / name), "//:target"), Binary("linux", "x86_64"))
        for name in ("first.so", "second.so")
    )
    first.source.write_bytes(b"same")
    for content in (b"same", b"else"):
        second.source.write_bytes(content)
        os.utime(second.source, (0, 0))
        assert first.equals(second) == (content == b"same")
