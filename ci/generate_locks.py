"""Solves every lock file again, from the dependency groups and the conda specs below."""

import subprocess
from pathlib import Path

from bazelwheel import console
from bazelwheel.provision import conda, locks

CI_LOCKS = Path(__file__).with_name("locks")
GCC = "gxx_impl_linux-64=14.3.0"

CONDA = {
    locks.path("bazel-7.7.1"): ["bazel=7.7.1"],
    locks.path("gcc-glibc-2.17"): [GCC, "sysroot_linux-64=2.17"],
    locks.path("gcc-glibc-2.28"): [GCC, "sysroot_linux-64=2.28"],
    locks.path("python-3.11"): ["python=3.11"],
    locks.path("python-3.12"): ["python=3.12"],
    locks.path("python-3.13"): ["python 3.13.* *_cp313"],
    locks.path("python-3.14"): ["python 3.14.* *_cp314"],
    locks.path("python-3.14t"): ["python 3.14.* *_cp314t"],
    CI_LOCKS / "bubblewrap.lock": ["bubblewrap"],
    CI_LOCKS / "buildifier.lock": ["buildifier"],
    CI_LOCKS / "gdb.lock": ["gdb"],
    CI_LOCKS / "nodejs.lock": ["nodejs=22"],
}
PYPI = {
    locks.path("actions"): "actions",
    locks.path("rattler"): "rattler",
    CI_LOCKS / "bench.lock": "bench",
    CI_LOCKS / "lint.lock": "lint",
    CI_LOCKS / "nox.lock": "nox",
    CI_LOCKS / "runtime-test.lock": "runtime-test",
    CI_LOCKS / "test.lock": "test",
}


def lock_group(group: str, lock: Path) -> None:
    """Keeps the pins that `lock` has, so delete it to upgrade."""
    options = ["--quiet", "--generate-hashes", "--no-annotate", "--no-header"]
    target = ["--python-version=3.11", "--universal"]
    subprocess.run(
        ["uv", "pip", "compile", f"--group={group}", *options, *target, "-o", lock], check=True
    )


def main() -> None:
    for lock, group in PYPI.items():
        lock_group(group, lock)
    for lock, specs in CONDA.items():
        if not lock.exists():
            lock.write_text(locks.format_conda(conda.solve(specs, console.say)))


if __name__ == "__main__":
    main()
