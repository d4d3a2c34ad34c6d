"""Finds and reads the lock files, which hold names, versions and hashes, and no URLs.

`hosts/HOST/` has the programs that run on a host, compilers included. `targets/TARGET/` has the
Pythons to build against. `pypi/` has wheels, with hashes for every platform, so those locks serve
all hosts. `nox -s generate` writes them all.
"""

from collections.abc import Mapping
from pathlib import Path

from bazelwheel.host import Host
from bazelwheel.target import Target

FOLDER = Path(__file__).parent


def of_wheels(group: str) -> Path:
    """Returns the requirements file for one of the dependency groups in pyproject.toml."""
    return FOLDER / "pypi" / f"{group}.lock"


def of_program(host: Host, name: str) -> Path:
    """Returns the lock of a program such as "gdb" or "bazel-7.7.1". It need not exist."""
    return FOLDER / "hosts" / host.name / f"{name}.lock"


def of_gcc(host: Host, target: Target, glibc: str) -> Path:
    """Returns the lock of the GCC that runs on `host` and compiles for `target`."""
    return of_program(host, f"gcc-{target.name}-{glibc}")


def of_python(target: Target) -> Path:
    """Returns the lock of the target's Python. It is absent if conda-forge has no such build."""
    return FOLDER / "targets" / target.name / f"python-{target.python}.lock"


def python_versions() -> list[str]:
    """Lists the versions of Python that at least one target has a lock for."""
    return _versions("python", FOLDER / "targets")


def bazel_versions(host: Host) -> list[str]:
    """Lists the versions of Bazel that have a lock for that host."""
    return _versions("bazel", FOLDER / "hosts" / host.name)


def read_conda(lock: Path) -> dict[str, str]:
    """Maps each conda package's file name to its SHA-256. The lock is in sha256sum's format."""
    return {file: digest for digest, file in map(str.split, lock.read_text().splitlines())}


def format_conda(packages: Mapping[str, str]) -> str:
    """Returns the text that `read_conda` reads."""
    return "".join(f"{digest}  {file}\n" for file, digest in sorted(packages.items()))


def _versions(program: str, folder: Path) -> list[str]:
    found = folder.rglob(f"{program}-*.lock")
    return sorted({lock.stem.removeprefix(f"{program}-") for lock in found})
