"""Hash-pinned wheels, fetched by pip so that the user's index, proxy and certificates apply."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from bazelwheel import host
from bazelwheel.errors import BazelwheelError
from bazelwheel.provision.cache import Progress

# pip takes a --platform literally: a newer manylinux tag does not imply the older ones.
_PLATFORMS = [f"manylinux_2_{minor}" for minor in range(5, 50)] + ["manylinux2014"]


def install(lock: Path, target: Path, python: str, progress: Progress) -> None:
    """Installs exactly the wheels of `lock` for CPython version `python`."""
    arguments = ["install", "--no-compile", "--target", str(target)]
    _run_pip(lock.name, [*arguments, *_selection(lock, python, host.ARCHITECTURE)], progress)


def install_for_this_python(lock: Path, target: Path, progress: Progress) -> None:
    _run_pip(lock.name, ["install", "--target", str(target), *_exactly(lock)], progress)


def install_with(prefix: Path, lock: Path, target: Path, progress: Progress) -> None:
    """Runs the pip of a provisioned Python, so that markers in `lock` are judged for that Python.

    Without --no-deps, pip also refuses a lock that lacks a dependency.
    """
    (wheel,) = prefix.glob("lib/python3.??/ensurepip/_bundled/pip-*.whl")
    pip = [str(prefix / "bin" / "python3"), "-I", "-B", str(wheel / "pip")]
    selection = [word for word in _exactly(lock) if word != "--no-deps"]
    _run_pip(
        str(lock), ["install", "--no-compile", f"--target={target}", *selection], progress, pip
    )
    # Scripts and RECORD depend on this machine's paths, which would keep caches from being shared.
    shutil.rmtree(target / "bin", ignore_errors=True)
    for record in target.glob("*.dist-info/RECORD"):
        record.unlink()


def unpack(
    requirement: str,
    hashes: Sequence[str],
    target: Path,
    python: str,
    architecture: str,
    progress: Progress,
) -> None:
    """Unpacks one wheel as it is, with no installation scheme applied."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*==[\w.+!-]+", requirement):
        raise BazelwheelError(repr(requirement), "pins no version", "Write it as NAME==VERSION.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        lock = Path(scratch, "pinned.txt")
        lock.write_text(" ".join([requirement, *(f"--hash=sha256:{digest}" for digest in hashes)]))
        selection = _selection(lock, python, architecture)
        _run_pip(requirement, ["download", "--dest", scratch, *selection], progress)
        (wheel,) = Path(scratch).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(target)


def pip_command() -> list[str]:
    """Runs the installed pip, else the one that Python carries for making environments."""
    if (installed := importlib.util.find_spec("pip")) and installed.origin:
        return [sys.executable, "-I", str(Path(installed.origin).parent)]
    if (ensurepip := importlib.util.find_spec("ensurepip")) and ensurepip.origin:
        for wheel in Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl"):
            return [sys.executable, "-I", str(wheel / "pip")]
    raise BazelwheelError(
        sys.executable,
        "has no pip, which fetches the locked tools",
        "Install pip for it, or set BAZELWHEEL_PYTHON to a Python that has pip.",
    )


def _exactly(lock: Path) -> list[str]:
    return ["--requirement", str(lock), "--require-hashes", "--no-deps", "--only-binary=:all:"]


def _selection(lock: Path, python: str, architecture: str) -> list[str]:
    return [
        *_exactly(lock),
        f"--python-version={python}",
        *(f"--platform={platform}_{architecture}" for platform in _PLATFORMS),
    ]


def _run_pip(
    subject: str, arguments: list[str], progress: Progress, pip: Sequence[str] = ()
) -> None:
    settings = {
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_INPUT": "1",
        "PIP_REQUIRE_VIRTUALENV": "0",
        "PIP_USER": "0",
    }
    with subprocess.Popen(
        [*(pip or pip_command()), *arguments],
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        output = []
        for line in process.stdout or ():
            output.append(line)
            if line.lstrip().startswith("Downloading"):
                progress(line.strip())
    if process.returncode:
        raise BazelwheelError(
            subject,
            "pip could not fetch it:\n    " + "    ".join(output[-8:]).rstrip(),
            "Check the version and hashes, and that pip reaches your package index.",
        )
