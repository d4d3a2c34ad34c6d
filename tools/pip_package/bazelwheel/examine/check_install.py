"""Implements `check --install`, which installs a wheel in a new environment and imports it.

This is the only check that runs code from the wheel, or that may use the network.
"""

import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from packaging import tags
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from bazelwheel.examine.findings import RawFinding, error, finding, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.host import HOSTS
from bazelwheel.provision import pypi
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import PYTHON_VERSIONS

IMPORT_SECONDS = 120
_IMPORT_PROGRAM = "import importlib, sys; importlib.import_module(sys.argv[1])"
_EXCEPTION_LINE = re.compile(r"[\w.]*(Error|Exception)\b")
_STDERR_BYTES_KEPT = 4096
# A library that is found through one of these variables would be missing on a user's machine.
_SEARCH_PATH_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH")
# Windows reports a crash as an exit status from here up, such as 0xC0000005 for a bad address.
_FIRST_WINDOWS_CRASH_STATUS = 0xC0000000


def check(
    wheel: Wheel, importance: Importance, companions: Sequence[Path], provisioner: Provisioner
) -> Iterator[RawFinding]:
    """Installs the wheel, and imports each package and extension module in a process of its own.

    pip looks for requirements in the folders of the files in `companions`, and in its index.
    """
    if not (interpreter := _python_for(wheel, provisioner)):
        yield warning("install-skipped", "", "does not suit any Python available on this machine")
        return
    # Windows cannot delete a file while a process that an import left running has it open.
    with tempfile.TemporaryDirectory(prefix="bazelwheel-", ignore_cleanup_errors=True) as folder:
        provisioner.progress(f"Installing {wheel.path.name}")
        if failure := _run([interpreter, "-I", "-m", "venv", "--without-pip", "."], folder):
            cause = f"was not installed, because creating a virtual environment failed: {failure}"
            yield warning("install-skipped", "", cause)
            return
        python = environment_python(Path(folder))
        if failure := _run(_pip_install(python, wheel.path, companions), folder):
            yield error("install-failed", "", f"does not install: {failure}")
            return
        yield from _import_each(wheel, importance, python, folder)


def environment_python(environment: Path) -> str:
    """Returns the path of the interpreter in a virtual environment that has been created."""
    on_windows = environment / "Scripts" / "python.exe"
    return str(on_windows if on_windows.exists() else environment / "bin" / "python")


def _python_for(wheel: Wheel, provisioner: Provisioner) -> str | None:
    """Returns an interpreter that suits the wheel: the running one, or else a provisioned one."""
    if _runs_on(wheel, platform.python_version(), set(tags.sys_tags())):
        return sys.executable
    if provisioner.host not in HOSTS:
        return None  # The Pythons that can be provisioned do not run on this host.
    platforms = list(tags.platform_tags())
    for version in PYTHON_VERSIONS:
        # A version looks like "3.12", or like "3.14t" if it is free-threaded.
        minor, abi = int(version[2:].rstrip("t")), f"cp{version.replace('.', '')}"
        supported = {
            *tags.cpython_tags((3, minor), [abi], platforms),
            *tags.compatible_tags((3, minor), abi.rstrip("t"), platforms),
        }
        if _runs_on(wheel, f"3.{minor}.99", supported):
            return str(provisioner.host_python(version) / "bin" / f"python{version}")
    return None


def _runs_on(wheel: Wheel, version: str, supported: Collection[tags.Tag]) -> bool:
    try:
        is_allowed = version in SpecifierSet(wheel.metadata.get("requires_python", ""))
    except InvalidSpecifier:
        is_allowed = True
    return is_allowed and any(tag in supported for tag in wheel.tags)


def _pip_install(python: str, wheel: Path, companions: Sequence[Path]) -> list[str]:
    links = {f"--find-links={each.absolute().parent.as_uri()}" for each in companions}
    options = ["--quiet", "--no-input", "--disable-pip-version-check", *sorted(links)]
    return [*pypi.pip_command(), "--python", python, "install", *options, str(wheel.absolute())]


def _import_each(
    wheel: Wheel, importance: Importance, python: str, folder: str
) -> Iterator[RawFinding]:
    failed: set[str] = set()
    for name, path in sorted(_names_to_import(wheel).items()):
        if any(name.startswith(f"{package}.") for package in failed):
            continue
        if failure := _run([python, "-I", "-c", _IMPORT_PROGRAM, name], folder, IMPORT_SECONDS):
            failed.add(name)
            is_error = path not in wheel.modules or not importance.is_optional(path)
            yield finding("import-failed", path, f"fails to import as {name}: {failure}", is_error)


def _names_to_import(wheel: Wheel) -> dict[str, str]:
    """Maps each extension module, outermost package and top-level module to its file."""
    found = {name: path for path, name in wheel.modules.items()}
    sources = [member for member in wheel.members if member.installed_path.endswith(".py")]
    taken: set[tuple[str, ...]] = set()
    for member in sorted(sources, key=lambda member: member.installed_path.count("/")):
        *folders, stem = member.installed_path.removesuffix(".py").split("/")
        if stem == "__init__":
            parts = tuple(folders)
        elif not folders and stem != "__main__":
            parts = (stem,)
        else:
            continue
        is_outermost = not any(parts[:end] in taken for end in range(len(parts)))
        if parts and is_outermost and all(map(str.isidentifier, parts)):
            taken.add(parts)
            found[".".join(parts)] = member.path
    return found


def _run(command: Sequence[str], folder: str, timeout: int | None = None) -> str | None:
    """Runs a command in `folder`. Returns the reason if it failed, and None if it succeeded."""
    variables = {key: os.environ[key] for key in os.environ if key not in _SEARCH_PATH_VARIABLES}
    # stderr goes to a file, because a daemon that the import starts would keep a pipe open.
    with tempfile.TemporaryFile() as log:
        try:
            status = subprocess.run(
                command,
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                timeout=timeout,
            ).returncode
        except subprocess.TimeoutExpired:
            return f"it took more than {timeout} seconds"
        log.seek(max(0, log.tell() - _STDERR_BYTES_KEPT))
        stderr = log.read().decode(errors="replace")
    return describe_failure(status, stderr) if status else None


def describe_failure(status: int, stderr: str) -> str:
    """Says on one line why a process failed, given its exit status and the end of its stderr."""
    if status < 0:
        return f"it crashed ({signal.strsignal(-status)})"
    if status >= _FIRST_WINDOWS_CRASH_STATUS:
        return f"it crashed (status 0x{status:X})"
    # Keep the last exception with its whole message, or else only the last line.
    lines = stderr.strip().splitlines()
    start = max((at for at, line in enumerate(lines) if _EXCEPTION_LINE.match(line)), default=-1)
    words = " ".join(lines[start:]).split()
    return " ".join(words) or f"exit status {status}"
