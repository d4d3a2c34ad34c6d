"""Everything that bazelwheel provisions, each as a folder in the cache."""

import platform
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import action_runtime, cache, conda, locks, pypi, relocate_gcc

# Raise it when the same locks must give a different folder.
_RECIPE = "2\n"
# A prefix is written into some files. A fixed one gives every user the same action inputs.
_NOWHERE = Path("/nonexistent")


def require_supported_host() -> None:
    glibc = sys.platform == "linux" and platform.libc_ver()[0] == "glibc"
    if not glibc or platform.machine() != "x86_64":
        raise BazelwheelError(
            f"this machine ({sys.platform}, {platform.machine()})",
            "is not a supported host",
            "Build on x86-64 Linux with glibc.",
        )


def python(version: str, progress: cache.Progress) -> Path:
    return _locked(f"python-{version}", progress, lambda _target: None)


def gcc(glibc: str, progress: cache.Progress) -> Path:
    return _locked(f"gcc-glibc-{glibc}", progress, relocate_gcc.relocate)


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


def programs(name: str, packages: Mapping[str, str], progress: cache.Progress) -> Path:
    """conda packages that run where they are, and are no action's input."""
    folder = cache.folder(name, _RECIPE + locks.format_conda(packages))
    return _ensure(
        folder, lambda target: conda.install(packages, target, folder, progress), progress
    )


def conda_packages(packages: Mapping[str, str], progress: cache.Progress) -> Path:
    return _as_inputs("conda", packages, progress, conda.add_licenses)


def pypi_wheel(
    requirement: str, hashes: Sequence[str], python: str, progress: cache.Progress
) -> Path:
    return _ensure(
        cache.folder("pypi", _RECIPE + " ".join([requirement, python, *hashes])),
        lambda target: pypi.unpack(requirement, hashes, target, python, progress),
        progress,
    )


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
        require_supported_host()
        progress(f"Provisioning {folder}")
    return cache.ensure(folder, fill)
