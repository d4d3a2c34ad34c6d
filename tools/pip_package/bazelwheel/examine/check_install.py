"""Installs a wheel in a new environment and imports it. Nothing else runs a wheel's code."""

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

from bazelwheel.examine.findings import Finding, error, finding, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.provision import environments, locks, pypi
from bazelwheel.provision.cache import Progress

IMPORT_SECONDS = 120
_RAISED = re.compile(r"[\w.]*(Error|Exception)\b")
_IMPORT = "import importlib, sys; importlib.import_module(sys.argv[1])"


def check(
    wheel: Wheel, importance: Importance, companions: Sequence[Path], progress: Progress
) -> Iterator[Finding]:
    """The folders of `companions` may supply its requirements."""
    if not (interpreter := _python_for(wheel, progress)):
        yield warning("install-skipped", "", "is for no Python that runs on this machine")
        return
    with tempfile.TemporaryDirectory(prefix="bazelwheel-") as scratch:
        progress(f"Installing {wheel.path.name}")
        if reason := _failure(
            [interpreter, "-I", "-m", "venv", "--without-pip", "."], scratch, None
        ):
            yield warning("install-skipped", "", f"got no environment: {reason}")
            return
        python = f"{scratch}/bin/python"
        links = {f"--find-links={each.absolute().parent.as_uri()}" for each in companions}
        options = ["--quiet", "--no-input", "--disable-pip-version-check", *sorted(links)]
        install = ["--python", python, "install", *options, str(wheel.path.absolute())]
        if reason := _failure([*pypi.pip_command(), *install], scratch, None):
            yield error("install-failed", "", f"does not install: {reason}")
            return
        failed: set[str] = set()
        for name, path in sorted(_importable(wheel).items()):
            if any(name.startswith(f"{package}.") for package in failed):
                continue
            if reason := _failure([python, "-I", "-c", _IMPORT, name], scratch, IMPORT_SECONDS):
                failed.add(name)
                breaks = path not in wheel.modules or not importance.is_optional(path)
                yield finding("import-failed", path, f"fails as {name}: {reason}", breaks)


def _python_for(wheel: Wheel, progress: Progress) -> str | None:
    if _runs_on(wheel, platform.python_version(), set(tags.sys_tags())):
        return sys.executable
    platforms = list(tags.platform_tags())
    for version in locks.python_versions():
        number, abi = (3, int(version[2:].rstrip("t"))), f"cp{version.replace('.', '')}"
        supported = {
            *tags.cpython_tags(number, [abi], platforms),
            *tags.compatible_tags(number, abi.rstrip("t"), platforms),
        }
        if _runs_on(wheel, f"3.{number[1]}.99", supported):
            return str(environments.python(version, progress) / "bin" / f"python{version}")
    return None


def _runs_on(wheel: Wheel, version: str, supported: Collection[tags.Tag]) -> bool:
    try:
        is_allowed = version in SpecifierSet(wheel.metadata.get("requires_python", ""))
    except InvalidSpecifier:
        is_allowed = True
    return is_allowed and any(tag in supported for tag in wheel.tags)


def _importable(wheel: Wheel) -> dict[str, str]:
    """The file of each extension module, outermost package and top-level module, by name."""
    found = {name: path for path, name in wheel.modules.items()}
    sources = [member for member in wheel.members if member.installed.endswith(".py")]
    packages: set[tuple[str, ...]] = set()
    for member in sorted(sources, key=lambda member: member.installed.count("/")):
        *folders, file = member.installed.removesuffix(".py").split("/")
        parts = tuple(folders if file == "__init__" else [] if folders else [file])
        is_outermost = not any(parts[:end] in packages for end in range(len(parts)))
        if parts and is_outermost and all(map(str.isidentifier, parts)) and file != "__main__":
            packages.add(parts)
            found[".".join(parts)] = member.path
    return found


def _failure(command: Sequence[str], folder: str, seconds: int | None) -> str | None:
    # Its search path would hide a missing library. A file, as a daemon would hold a pipe open.
    environment = {key: value for key, value in os.environ.items() if key != "LD_LIBRARY_PATH"}
    with tempfile.TemporaryFile() as log:
        try:
            status = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                timeout=seconds,
            ).returncode
        except subprocess.TimeoutExpired:
            return f"it took more than {seconds} seconds"
        log.seek(max(0, log.tell() - 4096))
        lines = log.read().decode(errors="replace").strip().splitlines()
    if status < 0:
        return f"it crashed ({signal.strsignal(-status)})"
    start = max((at for at, line in enumerate(lines) if _RAISED.match(line)), default=-1)
    return (
        (" ".join(" ".join(lines[start:]).split()) or f"exit status {status}") if status else None
    )
