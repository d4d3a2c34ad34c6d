"""Writes the lock files, from pyproject.toml's dependency groups and provision/catalog.py.

A lock that exists keeps its pins, so delete it first to upgrade it.
"""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from bazelwheel.frontend import console
from bazelwheel.host import Host
from bazelwheel.provision import catalog, locks
from bazelwheel.provision.conda import Client
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import PYTHON_VERSIONS, TARGETS, Target

CI_LOCKS = Path(__file__).with_name("locks")
# Another host gets its locks once it has been tested. Until then its tools are solved on first use.
LOCKED_HOST = Host("linux", "x86_64", "glibc")
ONLY_FOR_MANYLINUX_X86_64 = ("3.15",)
BAZEL_8 = {
    "linux-64/bazel-8.7.0-hb33958a_0.conda": (
        "cb32bacf5b59a04d0a58bf9917e67d416eb2789ba3e120d6466281db29744045"
    )
}
CI_PROGRAMS = {
    "actionlint": ["actionlint", "shellcheck"],
    "bubblewrap": ["bubblewrap"],
    "buildifier": ["buildifier"],
    "clang": ["clang-22", "lld=22", "libcxx-devel=22"],
    "nodejs": ["nodejs=22"],
}
PROVISIONED_GROUPS = (
    "actions",
    "bootstrap",
    "cuda12",
    "cuda13",
    "cython",
    "markers",
    "rattler",
    "stubs",
    "sysroots",
)
CI_GROUPS = ("nox", "runtime-bench", "runtime-core-test", "runtime-test")
CI_GROUPS_WITH_PROJECT = ("bench", "frontend", "lint", "test")


def lock_group(group: str, lock: Path, *sources: str) -> None:
    options = ["--quiet", "--generate-hashes", "--no-annotate", "--no-header"]
    target = ["--python-version=3.11", "--universal"]
    command = ["uv", "pip", "compile", *sources, f"--group={group}", *options, *target]
    subprocess.run([*command, "-o", lock], check=True)


def lock_conda(specs: Sequence[str], subdir: str, lock: Path) -> None:
    if not lock.exists():
        write(lock, conda().solve(specs, subdir))


def lock_without_dependencies(specs: Sequence[str], lock: Path) -> None:
    if not lock.exists():
        write(lock, dict(pair for spec in specs for pair in conda().newest(spec).items()))


def conda() -> Client:
    return Provisioner(Host.current(), console.say).conda()


def write(lock: Path, packages: Mapping[str, str]) -> None:
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.write_text(locks.format_conda(packages))


def lock_host(host: Host) -> None:
    """Locks the programs that run on that host, with a compiler for each target."""
    manylinux = [target for target in TARGETS if target.libc == "glibc"]
    tools = [
        *map(catalog.bazel, ("7.7.1", "9.0.0")),
        *(catalog.binutils(host), catalog.GDB, catalog.LLVM, catalog.MINGW),
        *(catalog.gcc(target, glibc) for target in manylinux for glibc in catalog.GLIBC_VERSIONS),
    ]
    for name, specs in tools:
        lock_conda(specs, host.native_target.conda_subdir, locks.of_program(host, name))
    lock_bazel_8(host)
    nvcc = [f"{host.native_target.conda_subdir}::{spec}" for spec in catalog.NVCC_12.specs]
    lock_without_dependencies(nvcc, locks.of_program(host, catalog.NVCC_12.name))


def lock_target(target: Target) -> None:
    """Locks the Pythons and the libraries to build against."""
    lock_without_dependencies(catalog.target_libraries(target), locks.of_libraries(target))
    for version in PYTHON_VERSIONS:
        if version in ONLY_FOR_MANYLINUX_X86_64 and target.name != "manylinux_x86_64":
            continue
        (spec,), lock = catalog.python(version).specs, locks.of_python(target.with_python(version))
        if target.system == "macos":
            # No emulator runs it, so only the package with the headers is needed.
            lock_without_dependencies([f"{target.conda_subdir}::{spec}"], lock)
        else:
            lock_conda([spec], target.conda_subdir, lock)


def lock_bazel_8(host: Host) -> None:
    """Locks Bazel 8 with the libraries of Bazel 9, which are the same.

    It cannot be solved on a mirror that lacks its ijar and singlejar, which serve only Java rules.
    """
    newer = locks.read_conda(locks.of_program(host, "bazel-9.0.0"))
    libraries = {file: digest for file, digest in newer.items() if "-9.0.0-" not in file}
    locks.of_program(host, "bazel-8.7.0").write_text(locks.format_conda(libraries | BAZEL_8))


def main() -> None:
    for group in PROVISIONED_GROUPS:
        lock_group(group, locks.of_wheels(group))
    for group in CI_GROUPS:
        lock_group(group, CI_LOCKS / f"{group}.lock")
    for group in CI_GROUPS_WITH_PROJECT:
        lock_group(group, CI_LOCKS / f"{group}.lock", "pyproject.toml")
    for name, specs in CI_PROGRAMS.items():
        lock_conda(specs, "linux-64", CI_LOCKS / f"{name}.lock")
    lock_host(LOCKED_HOST)
    for target in TARGETS:
        lock_target(target)


if __name__ == "__main__":
    main()
