"""Writes the lock files, from pyproject.toml's dependency groups and the conda specs below.

A lock that exists keeps its pins, so delete it first to upgrade it.
"""

import subprocess
from pathlib import Path

from bazelwheel.frontend import console
from bazelwheel.host import HOSTS, Host
from bazelwheel.provision import locks
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import TARGETS

CI_LOCKS = Path(__file__).with_name("locks")
PYTHONS = {
    "3.10": "python=3.10",
    "3.11": "python=3.11",
    "3.12": "python=3.12",
    "3.13": "python 3.13.* *_cp313",
    "3.14": "python 3.14.* *_cp314",
    "3.14t": "python 3.14.* *_cp314t",
    "3.15": "python 3.15.* *_cp315",
}
NOT_ON_CONDA_FORGE = [("manylinux_aarch64", "3.15")]
GLIBC_VERSIONS = ("2.17", "2.28")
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
PROVISIONED_GROUPS = ("actions", "bootstrap", "cython", "rattler", "stubs")
CI_GROUPS = ("nox", "runtime-bench", "runtime-test")
CI_GROUPS_WITH_PROJECT = ("bench", "frontend", "lint", "test")


def lock_group(group: str, lock: Path, *sources: str) -> None:
    options = ["--quiet", "--generate-hashes", "--no-annotate", "--no-header"]
    target = ["--python-version=3.11", "--universal"]
    command = ["uv", "pip", "compile", *sources, f"--group={group}", *options, *target]
    subprocess.run([*command, "-o", lock], check=True)


def lock_conda(specs: list[str], subdir: str, lock: Path) -> None:
    if not lock.exists():
        packages = Provisioner(Host.current(), console.say).conda().solve(specs, subdir)
        lock.parent.mkdir(parents=True, exist_ok=True)
        lock.write_text(locks.format_conda(packages))


def lock_host(host: Host) -> None:
    """Locks the programs that run on that host, with a compiler for each target."""
    subdir = host.native_target.conda_subdir
    programs = {
        "bazel-7.7.1": "bazel=7.7.1",
        "bazel-9.0.0": "bazel=9.0.0",
        "binutils": f"binutils_impl_{subdir}",
        "gdb": "gdb",
    }
    for name, spec in programs.items():
        lock_conda([spec], subdir, locks.of_program(host, name))
    lock_bazel_8(host)
    for target in TARGETS:
        for glibc in GLIBC_VERSIONS:
            specs = [
                f"gxx_impl_{target.conda_subdir}=14.3.0",
                f"sysroot_{target.conda_subdir}={glibc}",
            ]
            lock_conda(specs, subdir, locks.of_gcc(host, target, glibc))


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
    for host in HOSTS:
        lock_host(host)
    for target in TARGETS:
        for version, spec in PYTHONS.items():
            if (target.name, version) not in NOT_ON_CONDA_FORGE:
                lock = locks.of_python(target.with_python(version))
                lock_conda([spec], target.conda_subdir, lock)


if __name__ == "__main__":
    main()
