"""Which Bazel runs, and with which options."""

import os
import shutil

import pytest

from bazelwheel.bazel import defaults, invoke
from bazelwheel.bazel.locate import from_conda, locate
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import environments
from support import bazelisk
from support.commands import bazelwheel
from support.workspace import write


@pytest.fixture
def provisioned():
    return environments.bazel("7.7.1", print)


@pytest.fixture
def root(tmp_path, monkeypatch, provisioned):
    """A workspace whose `bin` is all of PATH."""
    write(tmp_path, {"WORKSPACE": "", ".bazelversion": b"\xef\xbb\xbf7.7.1\r\n"})
    (tmp_path / "bin").mkdir()
    monkeypatch.delenv("BAZELWHEEL_BAZEL", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path


def fake(root, name, version="7.7.1"):
    write(root / "bin", {name: f"#!/bin/sh\necho bazel {version}\n"})
    (root / "bin" / name).chmod(0o755)
    return (str(root / "bin" / name),)


def test_order_of_preference(root, monkeypatch, provisioned):
    assert locate(root, print) == from_conda(provisioned)
    fake(root, "bazel", "7.7.10")
    assert locate(root, print) == from_conda(provisioned)
    assert fake(root, "bazel") == locate(root, print).command
    assert fake(root, "bazelisk") == locate(root, print).command
    monkeypatch.setenv("BAZELWHEEL_BAZEL", "chosen")
    assert fake(root, "chosen", "1.0.0") == locate(root, print).command


def test_condas_wrapper_is_bypassed(root, monkeypatch, provisioned):
    monkeypatch.setenv("PATH", f"{provisioned / 'bin'}{os.pathsep}{os.defpath}")
    assert locate(root, print) == from_conda(provisioned)


def test_clear_errors(root, monkeypatch):
    write(root, {".bazelversion": "latest"})
    with pytest.raises(BazelwheelError, match="only an exact version can be provisioned"):
        locate(root, print)
    monkeypatch.setenv("BAZELWHEEL_BAZEL", "/no/such/bazel")
    with pytest.raises(BazelwheelError, match="is not a program"):
        locate(root, print)


@pytest.mark.parametrize("name", ["bazelisk", "bazel"])
def test_real_bazelisk_is_used(tmp_path, name):
    write(tmp_path, {"WORKSPACE": "", ".bazelversion": "7.7.1\n"})
    (tmp_path / "bin").mkdir()
    shutil.copy(bazelisk.program(), tmp_path / "bin" / name)
    with bazelisk.settings(tmp_path) as (environment, requests):
        environment |= {
            "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}",
            "BAZELWHEEL_BAZEL": "",
        }
        answer = bazelwheel("bazel", "--version", cwd=tmp_path, env=environment).stdout

    assert answer.startswith("bazel 7.7.1")
    assert "/7.7.1/bazel-7.7.1-linux-x86_64" in requests


def test_path_that_bazel_would_garble(tmp_path, monkeypatch):
    monkeypatch.setattr(invoke, "_BAZEL_LOCALE", "xx_XX.absent")
    with pytest.raises(BazelwheelError, match=r"josé: is not ASCII.*\n.*localedef"):
        invoke.command(tmp_path / "josé", ["build"], print)


def test_defaults_give_way_to_the_workspace(tmp_path):
    ours = defaults.bazelrc(tmp_path).read_text()
    assert all(word in ours for word in ("build:dbg", "build:release", "strict", ":python="))

    files = {
        ".bazelrc": b"# build:release -c opt\r\nimport '%workspace%/more rc'\r\ntry-import x\r\n",
        "more rc": """
            import %workspace%/.bazelrc
            common:dbg --copt='-g3
            build --noincompatible_strict_action_env \\
                --@bazelwheel//tools/pip_package/config:python=3.12
        """,
    }
    write(tmp_path, files)
    ours = defaults.bazelrc(tmp_path).read_text()
    assert "build:release" in ours
    assert not any(word in ours for word in ("build:dbg", "strict", ":python="))


def test_a_remote_config_with_an_address_keeps_the_other_flags(tmp_path):
    write(tmp_path, {".bazelrc": "build:remote --remote_executor=grpc://localhost --jobs=500\n"})
    lines = defaults.bazelrc(tmp_path).read_text().splitlines()
    (remote,) = (line for line in lines if line.startswith("build:remote "))

    assert "--experimental_guard_against_concurrent_changes" in remote
    assert "--jobs" not in remote
