"""Hosts and targets: the lists agree with each other and with the locks, and others are refused."""

import sys
import types

import pytest

from bazelwheel.host import HOSTS
from bazelwheel.provision import locks
from bazelwheel.target import PYTHON_VERSIONS, TARGETS
from support.commands import CHECKOUT, run

UNSUPPORTED = {
    "Windows": "sys.platform = 'win32'; sys.modules['fcntl'] = None; del sys.abiflags",
    "macOS": "sys.platform = 'darwin'",
    "Linux with musl or another C library": "platform.libc_ver = lambda: ('', '')",
    "Linux on aarch64": "platform.machine = lambda: 'aarch64'",
}
ENTRY_POINTS = [
    "from bazelwheel.frontend.cli import main; sys.exit(main(['build']))",
    "from bazelwheel.frontend.cli import main; sys.exit(main(['bazel', 'info']))",
    "from bazelwheel import backend; backend.build_editable('dist')",
]


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize("host", UNSUPPORTED)
def test_one_sentence(tmp_path, host, entry_point):
    (tmp_path / "WORKSPACE").touch()
    # The standard library must still see the real platform as it loads.
    imports = "import asyncio, multiprocessing.connection, platform, shutil, sys, tarfile"
    code = f"{imports}\n{UNSUPPORTED[host]}"
    result = run(sys.executable, "-c", f"{code}\n{entry_point}", cwd=tmp_path, check=False)

    assert result.returncode == 1
    assert result.stderr == (
        "error: bazelwheel builds and debugs only on x86-64 Linux with glibc,"
        f" and this is {host}.\n"
    )


def starlark(name):
    """The definitions of a .bzl file that uses nothing beyond what Python has too."""
    names = {"struct": types.SimpleNamespace, "visibility": lambda _packages: None}
    exec((CHECKOUT / "tools/pip_package/private" / name).read_text(), names)
    return types.SimpleNamespace(**names)


def described(machines):
    return [(each.name, each.system, each.architecture) for each in machines]


def test_rules_and_python_know_the_same_machines():
    rules = starlark("machines.bzl")

    assert described(rules.HOSTS) == described(HOSTS)
    assert described(rules.TARGETS) == described(TARGETS)
    for ours, theirs in zip(TARGETS, rules.TARGETS, strict=True):
        assert ours.bazel_platform.endswith(f":{theirs.platform}")


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
def test_each_host_has_locks_for_each_target(host):
    versions = starlark("versions.bzl")
    needed = [
        locks.of_python(host.native_target.with_python(versions.ACTION_PYTHON)),
        *(locks.of_python(target.with_python(versions.DEFAULT_PYTHON)) for target in TARGETS),
        *(locks.of_gcc(host, t, glibc) for t in TARGETS for glibc in versions.GLIBC_VERSIONS),
    ]

    assert [lock for lock in needed if not lock.exists()] == []
    assert locks.bazel_versions()
    assert PYTHON_VERSIONS == versions.PYTHON_VERSIONS
