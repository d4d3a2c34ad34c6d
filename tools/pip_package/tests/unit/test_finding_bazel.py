"""Which Bazel runs, and with which options."""

import os
import shutil
import sys

import pytest

from bazelwheel.bazel import defaults, invoke, target_python
from bazelwheel.bazel.locate import chosen_version, from_conda, locate
from bazelwheel.errors import BazelwheelError
from support import bazelisk
from support.commands import PROVISIONER, bazelwheel, run
from support.workspace import write


@pytest.fixture
def provisioned():
    return PROVISIONER.bazel("7.7.1")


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
    assert locate(root, PROVISIONER) == from_conda(provisioned)
    fake(root, "bazel", "7.7.10")
    assert locate(root, PROVISIONER) == from_conda(provisioned)
    assert fake(root, "bazel") == locate(root, PROVISIONER).command
    assert fake(root, "bazelisk") == locate(root, PROVISIONER).command
    monkeypatch.setenv("BAZELWHEEL_BAZEL", "chosen")
    assert fake(root, "chosen", "1.0.0") == locate(root, PROVISIONER).command


def test_condas_wrapper_is_bypassed(root, monkeypatch, provisioned):
    monkeypatch.setenv("PATH", f"{provisioned / 'bin'}{os.pathsep}{os.defpath}")
    assert locate(root, PROVISIONER) == from_conda(provisioned)


def test_clear_errors(root, monkeypatch):
    write(root, {".bazelversion": "latest"})
    with pytest.raises(BazelwheelError, match="only an exact version can be provisioned"):
        locate(root, PROVISIONER)
    monkeypatch.setenv("BAZELWHEEL_BAZEL", "/no/such/bazel")
    with pytest.raises(BazelwheelError, match="is not a program"):
        locate(root, PROVISIONER)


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


def test_version_is_chosen_in_the_order_of_bazelisk(tmp_path, monkeypatch):
    """Each step adds a source that wins. The real Bazelisk shows its choice by what it fetches."""
    home, root = tmp_path / "home", tmp_path / "root"
    steps = [
        lambda: write(root, {".bazeliskrc": "USE_BAZEL_FALLBACK_VERSION=warn:7.0.0"}),
        lambda: write(root, {".bazelversion": "7.0.1\r\n7.9.9\r\n"}),
        lambda: write(home, {".bazeliskrc": "USE_BAZEL_VERSION = 7.0.2\n#USE_BAZEL_VERSION=7.9.9"}),
        lambda: write(
            root, {".bazeliskrc": "USE_BAZEL_VERSION=7.9.9\r\nUSE_BAZEL_VERSION=7.0.3\r\n"}
        ),
        lambda: monkeypatch.setenv("USE_BAZEL_VERSION", "7.0.4"),
    ]
    program = bazelisk.program()
    write(root, {"WORKSPACE": ""})
    monkeypatch.setenv("HOME", str(home))
    assert chosen_version(root) is None
    with bazelisk.settings(tmp_path) as (environment, requests):
        server = {key: value for key, value in environment.items() if key.startswith("BAZELISK_")}
        for patch, step in enumerate(steps):
            step()
            run(program, "--version", cwd=root, env=server, check=False)
            assert chosen_version(root).version == requests[-1].split("/")[1] == f"7.0.{patch}"


def test_series_and_paths(root, monkeypatch, provisioned):
    monkeypatch.setenv("USE_BAZEL_VERSION", "7.x")
    assert locate(root, PROVISIONER) == from_conda(provisioned)
    (program,) = fake(root, "my-bazel", "1.0.0")
    monkeypatch.setenv("USE_BAZEL_VERSION", program)
    assert locate(root, PROVISIONER).command == (program,)


def test_path_that_bazel_would_garble(tmp_path, monkeypatch):
    monkeypatch.setattr(invoke, "_BAZEL_LOCALE", "xx_XX.absent")
    with pytest.raises(BazelwheelError, match=r"josé: is not ASCII.*\n.*localedef"):
        invoke.command(tmp_path / "josé", ["build"], PROVISIONER)


def test_defaults_give_way_to_the_workspace(tmp_path):
    assert ":python" not in defaults.bazelrc(tmp_path).read_text()
    write(tmp_path, {"WORKSPACE": "bazelwheel_dependencies()"})
    ours = defaults.bazelrc(tmp_path).read_text()
    assert all(
        word in ours for word in ("build:dbg", "build:release", "strict", ":python_version=")
    )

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
    assert ":python_version=3.12" in ours


@pytest.mark.parametrize(
    "files",
    [
        {
            "MODULE.bazel": 'include("//a:b.MODULE.bazel")',
            "a/b.MODULE.bazel": 'py.defaults(python_version = "3")',
        },
        {
            "WORKSPACE": 'load("@//a:b.bzl", "b")',
            "a/b.bzl": "def b():\n  python_register_toolchains()",
        },
        {".bazelrc": "build --@rules_python//python/config_settings:python_version=3.10"},
        {".bazelrc": "common --config=a\ncommon:a --@r//python/config_settings:python_version=3"},
        {"MODULE.bazel": 'py.toolchain(\n  a = b(),  # (or not)\n  python_version = "3",\n)'},
        {
            "WORKSPACE": 'workspace(name = "own")\nload("@own//a:b.bzl", "b")',
            "a/b.bzl": 'load(":c.bzl", "c")',
            "a/c.bzl": "def c():\n  python_register_toolchains()",
        },
    ],
    ids=["module", "workspace", "flag", "config", "brackets", "relative"],
)
def test_workspaces_python_is_the_default_but_not_for_pip(tmp_path, files):
    write(tmp_path, {"WORKSPACE.bzlmod": "bazelwheel_dependencies()"})
    assert target_python.for_installer(tmp_path) == []
    write(tmp_path, files)

    assert ":python" not in defaults.bazelrc(tmp_path).read_text()
    assert target_python.for_installer(tmp_path)[0].endswith(f":python=3.{sys.version_info.minor}")


def test_python_option_reaches_workspaces_like_jaxs(tmp_path):
    variable = "--repo_env=HERMETIC_PYTHON_VERSION=3.14-ft"
    write(tmp_path, {"WORKSPACE": "# python_init_repositories()"})
    assert variable not in target_python.demanding(tmp_path, "3.14t")
    write(tmp_path, {"WORKSPACE": "python_init_repositories()"})
    assert variable in target_python.demanding(tmp_path, "3.14t")


def test_a_remote_config_with_an_address_keeps_the_other_flags(tmp_path):
    write(tmp_path, {".bazelrc": "build:remote --remote_executor=grpc://localhost --jobs=500\n"})
    lines = defaults.bazelrc(tmp_path).read_text().splitlines()
    (remote,) = (line for line in lines if line.startswith("build:remote "))

    assert "--experimental_guard_against_concurrent_changes" in remote
    assert "--jobs" not in remote
