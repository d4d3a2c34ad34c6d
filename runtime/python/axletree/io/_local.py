"""The machine's own files."""

import contextlib
import io
import mmap
import os
import re
import stat
import sys
import threading
import time
import zlib
from collections.abc import Iterable, Iterator

from axletree.errors import InvalidArgumentError
from axletree.io._errors import check_not_directory
from axletree.io._filesystem import PARTIAL, Filesystem, Stat

if sys.platform != "win32":
    import fcntl

# A lock may be unseen from another machine, so only age shows that such a file is abandoned.
_SECONDS_UNTIL_OLD = 24 * 3600


class _Reader:
    def __init__(self, path: str) -> None:
        self._file = io.FileIO(path)
        self._position_lock = threading.Lock()

    def read_into(self, buffer: memoryview, offset: int) -> int:
        if sys.platform != "win32":
            return os.preadv(self._file.fileno(), [buffer], offset)
        with self._position_lock:
            self._file.seek(offset)
            return self._file.readinto(buffer) or 0

    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def close(self) -> None:
        self._file.close()


class _Writer(io.BufferedWriter):
    def sync(self) -> None:
        self.flush()
        if stat.S_ISREG(os.fstat(self.fileno()).st_mode):
            os.fsync(self.fileno())


class LocalFilesystem(Filesystem):
    def normalize(self, path: str) -> str:
        if not path:
            raise InvalidArgumentError("a path must follow the scheme")
        if sys.platform == "win32":
            # Windows takes either kind of slash, and the code for all filesystems only this one.
            return os.path.normpath(path).replace("\\", "/")
        # After a link, ".." is the parent of the link's target.
        start, up, rest = f"{path}/".rpartition("/../")
        return os.path.normpath(f"{os.path.realpath(start + up)}/{rest}" if up else path)

    def open_reader(self, path: str) -> _Reader:
        return _Reader(path)

    def open_writer(self, path: str, *, append: bool) -> _Writer:
        return _Writer(io.FileIO(path, "a" if append else "w"))

    def open_region(self, path: str) -> memoryview:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                raise InvalidArgumentError("an empty file cannot be mapped")
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def read_all(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def stat(self, path: str) -> Stat:
        status = os.stat(path)
        return Stat(0, True) if stat.S_ISDIR(status.st_mode) else Stat(status.st_size, False)

    def holds_others(self, path: str) -> bool:
        return stat.S_ISDIR(os.lstat(path).st_mode)

    def children(self, path: str) -> list[str]:
        return os.listdir(path)

    def make_directory(self, path: str) -> None:
        os.mkdir(path)

    def remove_file(self, path: str) -> None:
        os.unlink(path)

    def remove_directory(self, path: str) -> None:
        os.rmdir(path)

    def rename(self, source: str, target: str) -> None:
        check_not_directory(self.holds_others(source))
        os.replace(source, target)

    def inherit(self, path: str, replaced: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.chmod(path, stat.S_IMODE(os.stat(replaced).st_mode))

    def partial_prefix(self) -> str:
        """It names this machine, where the writers of partial files lock them."""
        if sys.platform == "win32":
            return PARTIAL
        return f"{PARTIAL}{zlib.crc32(os.fsencode(os.uname().nodename)):08x}-"

    @contextlib.contextmanager
    def claiming(self, partial: _Writer) -> Iterator[None]:
        """A second descriptor keeps the lock after the writer is closed, until the process ends."""
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32":
                stack.callback(os.close, descriptor := os.dup(partial.fileno()))
                with contextlib.suppress(OSError):  # Where locks do not work, nothing is removed.
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    def remove_abandoned(self, beside: str) -> None:
        with contextlib.suppress(OSError):
            folder = os.path.dirname(os.path.realpath(beside))
            for name in os.listdir(folder):
                if re.fullmatch(re.escape(PARTIAL) + "([0-9a-f]{8}-)?[0-9a-f]{16}", name):
                    with contextlib.suppress(OSError):
                        self._remove_if_abandoned(os.path.join(folder, name))

    def _remove_if_abandoned(self, path: str) -> None:
        status = os.lstat(path)
        is_old = time.time() - status.st_mtime > _SECONDS_UNTIL_OLD
        # An empty file may be so new that its writer has yet to lock it.
        is_lockable = sys.platform != "win32" and status.st_size > 0
        is_ours = is_lockable and os.path.basename(path).startswith(self.partial_prefix())
        if stat.S_ISREG(status.st_mode) and (is_ours or is_old):
            if sys.platform != "win32":
                with open(path, "rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            os.unlink(path)

    def replace(self, path: str, chunks: Iterable[memoryview]) -> None:
        """Links are followed, and a pipe or a device is written to rather than replaced."""
        if os.path.exists(path) and not os.path.isfile(path):
            return self._write(path, chunks)
        return super().replace(self.normalize(os.path.realpath(path)), chunks)
