"""The cache that makes a provisioned Bazel start sooner."""

import dataclasses
import os
from pathlib import Path

import pytest

from bazelwheel.bazel import quick_start
from bazelwheel.bazel.locate import DEFAULT_VERSION, from_conda
from support.commands import PROVISIONER, run


@pytest.fixture
def trained(monkeypatch):
    monkeypatch.delenv("BAZELWHEEL_TRAIN")
    prefix = PROVISIONER.bazel(DEFAULT_VERSION)
    bazel = dataclasses.replace(from_conda(prefix), provisioned=prefix)
    quick_start.train(bazel, print)
    return bazel


def test_java_accepts_the_cache(trained, tmp_path):
    (tmp_path / "WORKSPACE").touch()
    options = quick_start.startup_options(trained, tmp_path, [])
    start = [*trained.command, *options, f"--output_user_root={tmp_path / 'outputs'}"]
    where = {"cwd": tmp_path, "env": dict(trained.environment)}
    try:
        pid = run(*start, "info", "--noenable_bzlmod", "server_pid", **where).stdout.strip()
        assert "/bazel.aot" in Path("/proc", pid, "maps").read_text()
    finally:
        run(*start, "shutdown", **where)


@pytest.mark.parametrize("option", ["--host_jvm_args=-Xshare:off", "--server_javabase=/opt/jdk"])
def test_a_users_own_choices_for_java_win(trained, tmp_path, option):
    assert not quick_start.startup_options(trained, tmp_path, [option, "build"])
    (tmp_path / ".bazelrc").write_text(f"startup {option}\n")
    assert not quick_start.startup_options(trained, tmp_path, ["build"])


def test_a_bazel_that_users_also_start_themselves_gets_no_options(trained, tmp_path):
    own = dataclasses.replace(trained, provisioned=None)

    assert not quick_start.startup_options(own, tmp_path, [])


def test_a_failed_training_is_not_tried_again(tmp_path, monkeypatch):
    monkeypatch.delenv("BAZELWHEEL_TRAIN")
    monkeypatch.setenv("BAZELWHEEL_CACHE", os.fspath(tmp_path / "cache"))
    broken, said = quick_start.Bazel(("false",), provisioned=tmp_path), []
    for _ in range(2):
        quick_start.train(broken, said.append)

    assert len(said) == 1
    assert not quick_start.startup_options(broken, tmp_path, [])
