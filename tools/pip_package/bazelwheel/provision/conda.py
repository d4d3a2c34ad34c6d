"""conda-forge packages, installed by py-rattler with no conda and no root.

Runs py-rattler in a child process.

Its threads can still be calling Python when the interpreter shuts down, which crashes it now and
then. A forked child leaves without shutting down.
"""

import asyncio
import importlib
import multiprocessing
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache, locks, pypi

# "linux-64/zlib-1.3.1-hb9d3cd8_2.conda"
_PACKAGE = re.compile(r"([\w-]+)/(([\w.+-]+)-([\w.+!]+)-([\w.+]+)\.(?:conda|tar\.bz2))")
_SHA256 = re.compile(r"[0-9a-f]{64}")
_OLDEST_HOST = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}


def install(
    packages: Mapping[str, str], target: Path, prefix: Path, progress: cache.Progress
) -> None:
    """Installs exactly `packages` (file → SHA-256) in `target`, as if that were `prefix`."""
    pinned = [(_parse(file, digest), digest) for file, digest in packages.items()]

    async def task(rattler: Any) -> None:
        await rattler.install(
            [_record(rattler, *package) for package in pinned],
            target,
            cache_dir=cache.root() / "conda-packages",
            alternative_target_prefix=prefix,
            execute_link_scripts=False,
            client=rattler.Client.default_client(),
            reporter=_reporter(rattler, progress),
        )

    _run_with_rattler(task, "conda-forge download", progress)


def solve(
    specs: Sequence[str], progress: cache.Progress, platform: str = "linux-64"
) -> dict[str, str]:
    """The packages (file → SHA-256) that satisfy `specs` on an old Linux host."""

    async def task(rattler: Any) -> dict[str, str]:
        records = await rattler.solve(
            [_channel(rattler)],
            specs,
            platforms=[platform, "noarch"],
            virtual_packages=_oldest_host(rattler),
            gateway=rattler.Gateway(cache_dir=cache.root() / "conda-index"),
        )
        return {f"{record.subdir}/{record.file_name}": record.sha256.hex() for record in records}

    return _run_with_rattler(task, " ".join(specs), progress)


def _oldest_host(rattler: Any) -> list[object]:
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_HOST.items()
    ]


def _channel(rattler: Any) -> Any:
    return rattler.Channel(os.environ.get("BAZELWHEEL_CONDA_CHANNEL") or "conda-forge")


def _parse(file: str, digest: str) -> re.Match[str]:
    match = _PACKAGE.fullmatch(file)
    if not match or not _SHA256.fullmatch(digest):
        raise BazelwheelError(
            file,
            "is not a conda package with its SHA-256",
            'Write it as "linux-64/NAME-VERSION-BUILD.conda": "<64 hexadecimal digits>".',
        )
    return match


def _record(rattler: Any, file: re.Match[str], digest: str) -> Any:
    subdir, file_name, name, version, build = file.groups()
    package = rattler.PackageRecord(
        name, version, rattler.BuildString(build), 0, subdir, sha256=bytes.fromhex(digest)
    )
    channel = _channel(rattler).base_url.rstrip("/")
    return rattler.RepoDataRecord(package, file_name, f"{channel}/{file[0]}", channel)


def _reporter(rattler: Any, progress: cache.Progress) -> object:
    class Reporter(rattler.InstallerReporter):  # type: ignore[misc]
        """Whole lines, once a second at most: a terminal, Bazel and a CI log all show them."""

        def __init__(self) -> None:
            self._names: list[str] = []
            self._last_line = -1.0

        def on_populate_cache_start(self, _operation: int, name: str) -> int:
            self._names.append(name)
            return len(self._names) - 1

        def on_download_start(self, package: int) -> int:
            return package

        def on_download_progress(self, package: int, done: int, total: int | None) -> None:
            if time.monotonic() - self._last_line >= 1:
                self._last_line = time.monotonic()
                of_total = f" of {total / 1e6:.1f}" if total else ""
                progress(f"Downloading {self._names[package]}: {done / 1e6:.1f}{of_total} MB")

    return Reporter()


Result = TypeVar("Result")
Task = Callable[[Any], Coroutine[None, None, Result]]
"""It is given the `rattler` module."""

_REMEDY = (
    "Check the network and the pinned names and hashes, or set BAZELWHEEL_CONDA_CHANNEL to a "
    "mirror of conda-forge."
)


def _run_with_rattler(task: Task[Result], subject: str, progress: cache.Progress) -> Result:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    arguments = (task, _locked_rattler(progress), sender)
    child = multiprocessing.get_context("fork").Process(target=_serve, args=arguments, daemon=True)
    with receiver:
        with sender:
            child.start()
        try:
            result: Result
            failure, result = receiver.recv()
        except EOFError as error:
            raise BazelwheelError(subject, "py-rattler was killed", "Try again.") from error
        finally:
            child.kill()
            child.join()
    if failure is not None:
        raise BazelwheelError(subject, failure, _REMEDY)
    return result


def _locked_rattler(progress: cache.Progress) -> Path:
    lock = locks.path("rattler")
    return cache.ensure(
        cache.folder("rattler", lock.read_text()),
        lambda target: pypi.install(lock, target, "3.11", progress),
    )


def _serve(task: Task[Result], rattler: Path, sender: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.path.insert(0, str(rattler))
    try:
        sender.send((None, asyncio.run(task(importlib.import_module("rattler")))))
    except BaseException as error:  # py-rattler's exceptions share no other base class.
        sender.send((str(error).strip(), None))


def _exit_with_parent() -> None:
    """An orphan would keep the cache's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
