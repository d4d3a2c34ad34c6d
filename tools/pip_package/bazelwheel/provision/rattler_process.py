"""Runs py-rattler in a child process.

Its threads can still be calling Python when the interpreter shuts down, which crashes it now and
then. A forked child leaves without shutting down.
"""

import asyncio
import importlib
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache, locks, pypi

Result = TypeVar("Result")
Task = Callable[[Any], Coroutine[None, None, Result]]
"""It is given the `rattler` module."""

_REMEDY = (
    "Check the network and the pinned names and hashes, or set BAZELWHEEL_CONDA_CHANNEL to a "
    "mirror of conda-forge."
)


def run(task: Task[Result], subject: str, progress: cache.Progress) -> Result:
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
