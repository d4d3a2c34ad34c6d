"""Fetches wheels that are pinned by hash. pip does it, so the user's index and proxy apply."""

import contextlib
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision.cache import Progress
from bazelwheel.target import Target

_PIP_SETTINGS = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_INPUT": "1",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_USER": "0",
}
_LINES_SHOWN_ON_FAILURE = 8


def install(lock: Path, folder: Path, target: Target, progress: Progress) -> None:
    """Installs exactly the wheels of `lock` in `folder`, choosing those that suit `target`."""
    arguments = ["install", "--no-compile", f"--target={folder}", *_wheels_for(lock, target)]
    _run_pip(lock.name, [*pip_command(), *arguments], progress)


def install_with(prefix: Path, lock: Path, folder: Path, progress: Progress) -> None:
    """Installs a user's requirements file with the pip of the Python at `prefix`.

    That way the file's markers are judged for that Python. Dependencies are followed, so pip
    refuses a file that leaves one out.
    """
    (wheel,) = prefix.glob("lib/python3.??/ensurepip/_bundled/pip-*.whl")
    pip = [str(prefix / "bin" / "python3"), "-I", "-B", str(wheel / "pip")]
    arguments = ["install", "--no-compile", f"--target={folder}", *_pinned_wheels(lock)]
    _run_pip(str(lock), [*pip, *arguments], progress)
    # Scripts and RECORD files hold this machine's paths, which would defeat a shared Bazel cache.
    shutil.rmtree(folder / "bin", ignore_errors=True)
    for record in folder.glob("*.dist-info/RECORD"):
        record.unlink()


def unpack(
    requirement: str, hashes: Sequence[str], folder: Path, target: Target, progress: Progress
) -> None:
    """Downloads one wheel and unzips it into `folder`, without moving files as pip would."""
    with (
        _pinning(requirement, hashes, folder) as lock,
        downloaded(lock, target, folder, progress, requirement) as wheel,
    ):
        shutil.unpack_archive(wheel, folder, "zip")


def unpack_sdist(requirement: str, hashes: Sequence[str], folder: Path, progress: Progress) -> None:
    """Downloads one sdist, and puts the contents of its top folder in `folder`.

    pip checks the hash, and then asks the sdist's build backend for its name and version.
    """
    with _pinning(requirement, hashes, folder) as lock:
        only_sdist = f"--no-binary={requirement.partition('=')[0]}"
        options = ["--requirement", str(lock), "--require-hashes", "--no-deps", only_sdist]
        scratch = lock.with_name("sdist")
        _run_pip(requirement, [*pip_command(), "download", f"--dest={scratch}", *options], progress)
        (archive,) = scratch.iterdir()
        with tarfile.open(archive) as sdist:
            sdist.extractall(scratch, filter="data")
        (metadata,) = scratch.glob("*/PKG-INFO")
        for entry in list(metadata.parent.iterdir()):
            entry.rename(folder / entry.name)


@contextlib.contextmanager
def downloaded(
    lock: Path, target: Target, beside: Path, progress: Progress, subject: str = ""
) -> Iterator[Path]:
    """Yields the one wheel of `lock`, in a temporary folder next to the folder `beside`."""
    with tempfile.TemporaryDirectory(dir=beside.parent) as scratch:
        arguments = ["download", "--dest", scratch, *_wheels_for(lock, target)]
        _run_pip(subject or lock.name, [*pip_command(), *arguments], progress)
        (wheel,) = Path(scratch).glob("*.whl")
        yield wheel


def pip_command() -> list[str]:
    """Returns the command that runs the installed pip, or else the copy inside ensurepip."""
    if (installed := importlib.util.find_spec("pip")) and installed.origin:
        return [sys.executable, "-I", str(Path(installed.origin).parent)]
    if (ensurepip := importlib.util.find_spec("ensurepip")) and ensurepip.origin:
        for wheel in Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl"):
            return [sys.executable, "-I", str(wheel / "pip")]
    raise BazelwheelError(
        sys.executable,
        "has no pip, which bazelwheel needs to fetch its tools",
        "Install pip for it, or set BAZELWHEEL_PYTHON to a Python that has pip.",
    )


@contextlib.contextmanager
def _pinning(requirement: str, hashes: Sequence[str], beside: Path) -> Iterator[Path]:
    """Yields a requirements file with that one requirement, in a temporary folder."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]*==[\w.+!-]+", requirement):
        raise BazelwheelError(repr(requirement), "pins no version", "Write it as NAME==VERSION.")
    with tempfile.TemporaryDirectory(dir=beside.parent) as scratch:
        lock = Path(scratch, "pinned.txt")
        lock.write_text(" ".join([requirement, *(f"--hash=sha256:{digest}" for digest in hashes)]))
        yield lock


def _pinned_wheels(lock: Path) -> list[str]:
    return ["--requirement", str(lock), "--require-hashes", "--only-binary=:all:"]


def _wheels_for(lock: Path, target: Target) -> list[str]:
    platforms = [f"--platform={tag}" for tag in target.pip_platforms]
    return [*_pinned_wheels(lock), "--no-deps", f"--python-version={target.python}", *platforms]


def _run_pip(subject: str, command: Sequence[str], progress: Progress) -> None:
    with subprocess.Popen(
        command,
        env=os.environ | _PIP_SETTINGS,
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
        last_lines = "    ".join(output[-_LINES_SHOWN_ON_FAILURE:]).rstrip()
        raise BazelwheelError(
            subject,
            f"pip could not fetch it:\n    {last_lines}",
            "Check the version and hashes, and that pip reaches your package index.",
        )
