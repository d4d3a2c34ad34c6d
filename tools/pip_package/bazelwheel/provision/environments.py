"""Everything that bazelwheel provisions, each as a folder in the cache."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bazelwheel import host
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import action_runtime, cache, conda, locks, provenance, pypi, relocate_gcc

# Raise it when the same locks must give a different folder.
_RECIPE = "3\n"
# A prefix is written into some files. A fixed one gives every user the same action inputs.
_NOWHERE = Path("/nonexistent")


def python(version: str, progress: cache.Progress, architecture: str = host.ARCHITECTURE) -> Path:
    if not locks.path(name := locks.name(f"python-{version}", architecture)).exists():
        remedy = "Leave that version out, or register a rules_python toolchain for it."
        raise BazelwheelError(f"Python {version}", f"is not provisioned for {architecture}", remedy)
    return _locked(name, progress, lambda _target: None)


def gcc(glibc: str, progress: cache.Progress, architecture: str = host.ARCHITECTURE) -> Path:
    return _locked(locks.name(f"gcc-glibc-{glibc}", architecture), progress, relocate_gcc.relocate)


def stub_generators(progress: cache.Progress) -> Path:
    lock = locks.path("stubs")
    return _ensure(
        cache.folder("stubs", _RECIPE + lock.read_text()),
        lambda target: pypi.install(lock, target, "3.11", progress),
        progress,
    )


def tools(progress: cache.Progress) -> Path:
    """The interpreter and libraries that packaging actions run on."""
    interpreter = python(action_runtime.PYTHON, progress)
    lock = locks.path("actions")
    return _ensure(
        cache.folder("tools", _RECIPE + interpreter.name + lock.read_text()),
        lambda target: action_runtime.assemble(interpreter, lock, target, progress),
        progress,
    )


def bazel(version: str, progress: cache.Progress) -> Path:
    """Bazel and its JDK. A version with no lock here is solved once, then kept."""
    name = f"bazel-{version}"
    if not (lock := locks.path(name)).exists():

        def solve(folder: Path) -> None:
            packages = conda.solve([f"bazel=={version}"], progress)
            (folder / "lock").write_text(locks.format_conda(packages))

        lock = _ensure(cache.folder(f"solved-{name}", _RECIPE), solve, progress) / "lock"
    return programs(name, locks.parse_conda(lock.read_text()), progress)


def addr2line(progress: cache.Progress) -> Path:
    """It reads the debug info of any architecture."""
    return _program("binutils", progress) / "x86_64-conda-linux-gnu-addr2line"


def gdb(progress: cache.Progress) -> Path:
    return _program("gdb", progress) / "gdb"


def use_libraries(name: str, progress: cache.Progress) -> None:
    """Makes a lock's packages importable. As requirements, they would slow every pip build."""
    lock, python = locks.path(name), f"{sys.implementation.cache_tag}{sys.abiflags}"
    folder = _ensure(
        cache.folder(name, _RECIPE + python + lock.read_text()),
        lambda target: pypi.install_for_this_python(lock, target, progress),
        progress,
    )
    sys.path.insert(0, str(folder))


def programs(name: str, packages: Mapping[str, str], progress: cache.Progress) -> Path:
    """conda packages that run where they are, and are no action's input."""
    folder = cache.folder(name, _RECIPE + locks.format_conda(packages))
    return _ensure(
        folder, lambda target: conda.install(packages, target, folder, progress), progress
    )


def conda_packages(packages: Mapping[str, str], progress: cache.Progress) -> Path:
    return _as_inputs("conda", packages, progress, provenance.record_conda)


def pypi_wheel(
    requirement: str,
    hashes: Sequence[str],
    python: str,
    progress: cache.Progress,
    architecture: str = host.ARCHITECTURE,
) -> Path:
    def fill(target: Path) -> None:
        pypi.unpack(requirement, hashes, target, python, architecture, progress)
        provenance.record_wheel(target)

    recipe = _RECIPE + " ".join([requirement, python, architecture, *hashes])
    return _ensure(cache.folder("pypi", recipe), fill, progress)


def pypi_tools(requirements: str, progress: cache.Progress) -> Path:
    """The packages of a requirements file, for the Python that build steps run on."""
    lock, interpreter = Path(requirements), python(action_runtime.PYTHON, progress)
    return _ensure(
        cache.folder("pypi-tools", _RECIPE + interpreter.name + lock.read_bytes().hex()),
        lambda target: pypi.install_with(interpreter, lock, target / "site-packages", progress),
        progress,
    )


def _program(name: str, progress: cache.Progress) -> Path:
    return programs(name, locks.parse_conda(locks.path(name).read_text()), progress) / "bin"


def _locked(name: str, progress: cache.Progress, finish: Callable[[Path], None]) -> Path:
    return _as_inputs(name, locks.parse_conda(locks.path(name).read_text()), progress, finish)


def _as_inputs(
    name: str, packages: Mapping[str, str], progress: cache.Progress, finish: Callable[[Path], None]
) -> Path:
    """conda packages that become inputs of actions."""

    def fill(target: Path) -> None:
        conda.install(packages, target, _NOWHERE, progress)
        finish(target)

    return _ensure(cache.folder(name, _RECIPE + locks.format_conda(packages)), fill, progress)


def _ensure(folder: Path, fill: Callable[[Path], None], progress: cache.Progress) -> Path:
    if not folder.is_dir():
        host.require_supported()
        progress(f"Provisioning {folder}")
    return cache.ensure(folder, fill)
