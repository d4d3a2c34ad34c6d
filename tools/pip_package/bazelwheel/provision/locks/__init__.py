"""Finds and reads the lock files, which hold names, versions and hashes, and no URLs.

`hosts/HOST/` has the programs that run on a host, compilers included. `targets/TARGET/` has the
Pythons and libraries to build against. `pypi/` has wheels, with hashes for every platform, so those
locks serve all hosts. `nox -s generate` writes them all.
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


def of_libraries(target: Target) -> Path:
    """Returns the lock of the libraries that a compiler or an emulator needs for that target."""
    return FOLDER / "targets" / target.name / "libraries.lock"


def of_python(target: Target) -> Path:
    """Returns the lock of the target's Python. It is absent if conda-forge has no such build."""
    return FOLDER / "targets" / target.source_of_python.name / f"python-{target.python}.lock"


def bazel_versions() -> list[str]:
    """Lists the versions of Bazel that have a lock, and so are the ones that are tested."""
    return sorted({lock.stem.removeprefix("bazel-") for lock in FOLDER.glob("hosts/*/bazel-*")})


def read_conda(lock: Path) -> dict[str, str]:
    """Maps each conda package's file name to its SHA-256. The lock is in sha256sum's format."""
    return {file: digest for digest, file in map(str.split, lock.read_text().splitlines())}


def format_conda(packages: Mapping[str, str]) -> str:
    """Returns the text that `read_conda` reads."""
    return "".join(f"{digest}  {file}\n" for file, digest in sorted(packages.items()))
