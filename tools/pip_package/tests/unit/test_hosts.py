"""Hosts and targets: the lists agree with each other and with the locks, and others are refused."""

import sys
import types
from unittest import mock

import pytest

from bazelwheel.host import HOSTS
from bazelwheel.provision import action_runtime, catalog, locks, pypi
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import PYTHON_VERSIONS, TARGETS
from support.commands import CHECKOUT, run

UNSUPPORTED = {
    "Windows on x86_64": "sys.platform = 'win32'; sys.modules['fcntl'] = None; del sys.abiflags",
    "Linux with musl or another C library": "platform.libc_ver = lambda: ('', '')",
    "Linux on riscv64": "platform.machine = lambda: 'riscv64'",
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
        "error: bazelwheel builds and debugs only on macOS and on Linux with glibc, both on x86-64"
        f" and aarch64, and this is {host}.\n"
    )


def starlark(name):
    """The definitions of a .bzl file that uses nothing beyond what Python has too."""
    names = {"struct": types.SimpleNamespace, "Label": str, "visibility": lambda _packages: None}
    exec((CHECKOUT / "tools/pip_package/private" / name).read_text(), names)
    return types.SimpleNamespace(**names)


def described(machines):
    return [(each.name, each.system, each.architecture, each.libc) for each in machines]


def test_rules_and_python_know_the_same_machines_and_versions():
    rules, versions = starlark("machines.bzl"), starlark("versions.bzl")

    assert described(rules.HOSTS) == described(HOSTS)
    assert described(rules.TARGETS) == described(TARGETS)
    assert [each.cpu for each in rules.TARGETS] == [each.bazel_cpu for each in TARGETS]
    assert list(PYTHON_VERSIONS) == versions.PYTHON_VERSIONS
    assert list(catalog.GLIBC_VERSIONS) == versions.GLIBC_VERSIONS
    assert catalog.LLVM_VERSION == versions.LLVM_VERSION


def test_the_module_sees_every_repository():
    rules, versions = starlark("machines.bzl"), starlark("versions.bzl")
    names = [rules.python_repository(t, v) for t in rules.PYTHON_TARGETS for v in PYTHON_VERSIONS]
    for target in rules.TARGETS:
        glibcs = versions.GLIBC_VERSIONS if target.libc == "glibc" else [""]
        names += [rules.compiler_repository(target, glibc) for glibc in glibcs]

    assert [
        name for name in names if f'"{name}"' not in (CHECKOUT / "MODULE.bazel").read_text()
    ] == []


def test_the_tested_host_has_a_lock_for_everything():
    tools = [catalog.LLVM, catalog.MINGW, catalog.GDB, catalog.binutils(HOSTS[0])]
    tools += [
        catalog.gcc(target, glibc) for target in TARGETS[:2] for glibc in catalog.GLIBC_VERSIONS
    ]
    needed = [
        *(locks.of_program(HOSTS[0], tool.name) for tool in tools),
        *map(locks.of_libraries, TARGETS),
        *(locks.of_python(t.with_python(v)) for t in TARGETS for v in PYTHON_VERSIONS[:-1]),
    ]

    assert [lock for lock in needed if not lock.exists()] == []


@pytest.mark.parametrize("host", HOSTS[1:], ids=lambda host: host.name)
def test_another_host_solves_its_tools_once(host, tmp_path, monkeypatch):
    monkeypatch.setenv("BAZELWHEEL_CACHE", str(tmp_path))
    client = mock.Mock(**{"solve.return_value": {"noarch/a-1-0.conda": "0" * 64}})
    monkeypatch.setattr(Provisioner, "conda", lambda _self: client)
    provisioner = Provisioner(host, print)

    assert provisioner.bazel("7.7.1") == provisioner.bazel("7.7.1")
    client.solve.assert_called_once_with(["bazel==7.7.1"], host.native_target.conda_subdir)
    assert client.install.call_args.args[0] == client.solve.return_value


@pytest.mark.release
@pytest.mark.parametrize("host", HOSTS[1:], ids=lambda host: host.name)
def test_the_wheels_that_actions_need_exist_for_another_host(host, tmp_path):
    target = host.native_target.with_python(action_runtime.PYTHON)
    pypi.install(locks.of_wheels("actions"), tmp_path, target, print)

    assert (tmp_path / "bin" / "patchelf").exists()
