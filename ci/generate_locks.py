"""Solves every lock file again, from the dependency groups and the conda specs below."""

import subprocess
from pathlib import Path

from bazelwheel.frontend import console
from bazelwheel.provision import conda, locks

CI_LOCKS = Path(__file__).with_name("locks")
PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}
PYTHONS = {
    "3.10": "python=3.10",
    "3.11": "python=3.11",
    "3.12": "python=3.12",
    "3.13": "python 3.13.* *_cp313",
    "3.14": "python 3.14.* *_cp314",
    "3.14t": "python 3.14.* *_cp314t",
    "3.15": "python 3.15.* *_cp315",
}
NOT_ON_CONDA_FORGE = [("3.15", "aarch64")]

CONDA = {
    locks.path("bazel-7.7.1"): ["bazel=7.7.1"],
    locks.path("bazel-9.0.0"): ["bazel=9.0.0"],
    locks.path("binutils"): ["binutils_impl_linux-64"],
    locks.path("gdb"): ["gdb"],
    CI_LOCKS / "actionlint.lock": ["actionlint", "shellcheck"],
    CI_LOCKS / "bubblewrap.lock": ["bubblewrap"],
    CI_LOCKS / "buildifier.lock": ["buildifier"],
    CI_LOCKS / "clang.lock": ["clang-22", "lld=22", "libcxx-devel=22"],
    CI_LOCKS / "nodejs.lock": ["nodejs=22"],
}
BAZEL_8 = {
    "linux-64/bazel-8.7.0-hb33958a_0.conda": (
        "cb32bacf5b59a04d0a58bf9917e67d416eb2789ba3e120d6466281db29744045"
    )
}
PYPI = {
    locks.path("actions"): "actions",
    locks.path("cython"): "cython",
    locks.path("migrate"): "migrate",
    locks.path("reading"): "reading",
    locks.path("rattler"): "rattler",
    locks.path("stubs"): "stubs",
    CI_LOCKS / "bench.lock": "bench",
    CI_LOCKS / "lint.lock": "lint",
    CI_LOCKS / "nox.lock": "nox",
    CI_LOCKS / "runtime-bench.lock": "runtime-bench",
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


def lock_conda(specs: list[str], lock: Path, platform: str = "linux-64") -> None:
    if not lock.exists():
        lock.write_text(locks.format_conda(conda.solve(specs, console.say, platform)))


def lock_bazel_8() -> None:
    """Bazel 8 runs on the same libraries as Bazel 9.

    It cannot be solved where a mirror lacks its ijar and singlejar, which serve only Java rules.
    """
    newer = locks.parse_conda(locks.path("bazel-9.0.0").read_text())
    libraries = {file: digest for file, digest in newer.items() if "-9.0.0-" not in file}
    locks.path("bazel-8.7.0").write_text(locks.format_conda(libraries | BAZEL_8))


def main() -> None:
    for lock, group in PYPI.items():
        lock_group(group, lock)
    for lock, specs in CONDA.items():
        lock_conda(specs, lock)
    lock_bazel_8()
    for architecture, platform in PLATFORMS.items():
        for version, spec in PYTHONS.items():
            if (version, architecture) not in NOT_ON_CONDA_FORGE:
                lock = locks.path(locks.name(f"python-{version}", architecture))
                lock_conda([spec], lock, platform)
        for glibc in ("2.17", "2.28"):
            compiler = [f"gxx_impl_{platform}=14.3.0", f"sysroot_{platform}={glibc}"]
            lock_conda(compiler, locks.path(locks.name(f"gcc-glibc-{glibc}", architecture)))


if __name__ == "__main__":
    main()
