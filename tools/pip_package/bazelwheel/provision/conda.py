"""Solves and installs conda-forge packages with py-rattler, which needs neither conda nor root.

py-rattler runs in a forked child. Its threads can still be calling into Python when the interpreter
shuts down, which crashes it now and then, and a forked child exits without shutting down.
"""

import asyncio
import dataclasses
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
from bazelwheel.provision import cache

_Result = TypeVar("_Result")
_Task = Callable[[Any], Coroutine[None, None, _Result]]
"""Work for the child process. Its argument is the `rattler` module."""

# This matches a name such as "linux-64/zlib-1.3.1-hb9d3cd8_2.conda".
_PACKAGE = re.compile(r"([\w-]+)/(([\w.+-]+)-([\w.+!]+)-([\w.+]+)\.(?:conda|tar\.bz2))")
_SHA256 = re.compile(r"[0-9a-f]{64}")
# Locks are solved for an old system, so that they work on every newer one.
_OLDEST_SYSTEMS = {
    "linux": {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"},
    "osx": {"__osx": "11.0", "__unix": "0"},
    "win": {"__win": "10"},
}
_REMEDY = (
    "Check the network and the pinned names and hashes, or set BAZELWHEEL_CONDA_CHANNEL to a "
    "mirror of conda-forge."
)


@dataclasses.dataclass(frozen=True)
class Client:
    """Talks to conda-forge. A set of packages is a map from each file's name to its SHA-256."""

    rattler_folder: Path
    """The folder to import py-rattler from."""
    progress: cache.Progress

    def install(self, packages: Mapping[str, str], folder: Path, prefix: Path) -> None:
        """Installs exactly `packages` in `folder`. Files that name their place say `prefix`."""
        pinned = [(_parse(file, digest), digest) for file, digest in packages.items()]

        async def task(rattler: Any) -> None:
            await rattler.install(
                [_record(rattler, *package) for package in pinned],
                folder,
                cache_dir=cache.root() / "conda-packages",
                alternative_target_prefix=prefix,
                execute_link_scripts=False,
                client=rattler.Client.default_client(),
                reporter=_reporter(rattler, self.progress),
            )

        self._run_in_child(task, "conda-forge download")

    def solve(self, specs: Sequence[str], subdir: str) -> dict[str, str]:
        """Returns the packages that satisfy `specs` on the platform `subdir`, such as linux-64."""

        async def task(rattler: Any) -> dict[str, str]:
            records = await rattler.solve(
                [_channel(rattler)],
                specs,
                platforms=[subdir, "noarch"],
                virtual_packages=_oldest_system(rattler, subdir),
                gateway=rattler.Gateway(cache_dir=cache.root() / "conda-index"),
            )
            return {f"{each.subdir}/{each.file_name}": each.sha256.hex() for each in records}

        return self._run_in_child(task, " ".join(specs))

    def newest(self, spec: str) -> dict[str, str]:
        """Returns the newest package for a spec such as "win-64::zlib=1", without what it needs."""
        subdir, _, wanted = spec.partition("::")

        async def task(rattler: Any) -> dict[str, str]:
            gateway = rattler.Gateway(cache_dir=cache.root() / "conda-index")
            found = await gateway.query([_channel(rattler)], [subdir], [wanted], recursive=False)
            best = max(found[0], key=lambda each: (each.version, each.build_number))
            return {f"{best.subdir}/{best.file_name}": best.sha256.hex()}

        return self._run_in_child(task, spec)

    def _run_in_child(self, task: _Task[_Result], subject: str) -> _Result:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(
            target=_child_main, args=(task, self.rattler_folder, sender), daemon=True
        )
        with receiver:
            with sender:
                child.start()
            try:
                result: _Result
                failure, result = receiver.recv()
            except EOFError as error:
                raise BazelwheelError(subject, "py-rattler was killed", "Try again.") from error
            finally:
                child.kill()
                child.join()
        if failure is not None:
            raise BazelwheelError(subject, failure, _REMEDY)
        return result


def _child_main(task: _Task[_Result], rattler_folder: Path, sender: Connection) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    sys.path.insert(0, str(rattler_folder))
    try:
        sender.send((None, asyncio.run(task(importlib.import_module("rattler")))))
    except BaseException as error:  # py-rattler's exceptions share no other base class.
        sender.send((str(error).strip(), None))


def _exit_with_parent() -> None:
    """Ends this child if its parent is killed, so that it stops writing to the cache."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _oldest_system(rattler: Any, subdir: str) -> list[object]:
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _OLDEST_SYSTEMS[subdir.partition("-")[0]].items()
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
        """Prints at most one line a second. Unlike a progress bar, that shows in any log."""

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
