"""bazelwheel as a stranger gets it: installed outside the checkout, in an empty folder."""

import sys
from pathlib import Path

import pytest

from support.bazelisk import plain_bazel
from support.commands import (
    CHECKOUT,
    PROVISIONER,
    copy_checkout,
    module,
    on_sysroot_loader,
    require,
    run,
)
from support.wheels import Environment, Wheel, judge
from support.workspace import cleaned_up, make_quick

ADD = """
import ctypes, demo
version = ctypes.CDLL(None).gnu_get_libc_version
version.restype = ctypes.c_char_p
print(version().decode(), demo.add(2, 3))
"""


def from_wheel(folder):
    # Through the sdist, so that it too is known to be whole.
    module("build", "--no-isolation", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


def from_git(folder):
    git = [require("git"), "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    copy_checkout(folder)
    for command in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *command, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("origin", [from_wheel, pytest.param(from_git, marks=pytest.mark.release)])
def test_init_and_build(tmp_path, origin):
    tool = Environment(tmp_path / "tool")
    tool.pip("install", origin(tmp_path / "origin"))
    command = tool.folder / "bin" / "bazelwheel"
    clean = {"PYTHONPATH": ""}

    run(command, "init", "demo", cwd=tmp_path, env=clean)
    with cleaned_up(make_quick(tmp_path / "demo")) as demo:
        result = run(command, "build", "demo", cwd=tmp_path, env=clean)
        wheel = Wheel(tmp_path / result.stdout.strip())
        judge(wheel)
        assert wheel.payload == ["demo/__init__.py", "demo/_core.abi3.so"]
        run(command, "bazel", "test", "--config=release", ":wheel_test", cwd=demo, env=clean)

        user = Environment(tmp_path / "user")
        log = user.pip("install", "--verbose", demo, env=clean).stderr
        assert "1 process: 1 internal" in log, "pip's build must find everything cached"
        assert user.output("import demo; print(demo.add(2, 3))") == "5"

        # Without the command line tool, Bazel gets the rules from the pin that init wrote.
        with plain_bazel(tmp_path) as bazel:
            python = f"--@bazelwheel//tools/pip_package/config:python=3.{sys.version_info.minor}"
            bazel("run", "--config=release", python, ":wheel", "--", "plain", cwd=demo)
        assert (demo / "plain" / wheel.path.name).read_bytes() == wheel.path.read_bytes()

    interpreter = Path(PROVISIONER.host_python("3.12"), "bin", "python3.12")
    code = f"import sys; sys.path.append({str(user.site_packages)!r})\n{ADD}"
    assert on_sysroot_loader("2.28", interpreter, "-I", "-c", code).stdout == "2.28 5\n"
