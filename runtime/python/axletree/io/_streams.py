"""Python's file objects, over the readers and writers of a filesystem."""

import contextlib
import io
import operator
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from axletree.errors import InvalidArgumentError
from axletree.io._errors import FAILURES, closed_error, file_error
from axletree.io._filesystem import CHUNK, Filesystem, Reader, Writer

T = TypeVar("T")


def bytes_of(data: Any) -> memoryview:
    view = memoryview(data)
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(bytes(view))


class _RawReader(io.RawIOBase):
    # Slots and a built-in method, since every seek and read goes through them.
    __slots__ = ("_position", "_reader", "mode", "name")
    readable = seekable = True.__bool__

    def __init__(self, name: str, reader: Reader) -> None:
        self.name, self.mode = name, "rb"
        self._reader, self._position = reader, 0

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._reader.read_into(buffer, self._position)
        except FAILURES as error:
            raise file_error(self.name, error) from None
        self._position += count
        return count

    def readall(self) -> bytes:
        """The inherited one reads 8 kB at a time."""
        parts, length = [], 1 << 16
        while count := self.readinto(buffer := memoryview(bytearray(length))):
            parts.append(buffer[:count])
            length = min(4 * length, CHUNK)
        return b"".join(parts)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence != os.SEEK_SET:
            try:
                offset += self._position if whence == os.SEEK_CUR else self._reader.size()
            except FAILURES as error:
                raise file_error(self.name, error) from None
        if offset < 0:
            raise file_error(self.name, InvalidArgumentError(f"position {offset} is negative"))
        self._position = offset
        return offset

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._reader.close()


class ReadableFile(io.BufferedReader):
    """What `open` returns for mode "rb"."""

    def __init__(self, name: str, filesystem: Filesystem, path: str) -> None:
        self._reader = filesystem.open_reader(path)
        super().__init__(_RawReader(name, self._reader), filesystem.buffer_size)

    def read_at(self, offset: int, size: int, /) -> bytes:
        """Read without moving, so threads can share the file. It is short only at the end."""
        if self.closed:
            raise closed_error(self.name)
        if not 0 <= operator.index(offset) <= offset + size < 2**63:
            raise file_error(self.name, InvalidArgumentError(f"no {size} bytes are at {offset}"))
        parts, end = [], offset + size
        try:
            while offset < end:
                room = memoryview(bytearray(min(CHUNK, end - offset)))  # The file may be shorter.
                if not (count := self._reader.read_into(room, offset)):
                    break
                parts.append(room[:count])
                offset += count
        except FAILURES as error:
            raise file_error(self.name, error) from None
        return b"".join(parts)

    def as_text(self, encoding: str, newline: str | None) -> io.TextIOWrapper:
        return io.TextIOWrapper(self, encoding, newline=newline)


class WritableFile(io.BufferedIOBase):
    """What `open` returns for the modes "wb" and "ab"."""

    def __init__(self, name: str, mode: str, writer: Writer) -> None:
        self.name, self.mode = name, mode
        self._writer: Writer | None = writer
        self._lock = threading.RLock()

    @property
    def closed(self) -> bool:
        return self._writer is None

    def writable(self) -> bool:
        return True

    def as_text(self, encoding: str, newline: str | None) -> io.TextIOWrapper:
        # Only over a file that claims to seek does the wrapper use `tell`, and write a BOM.
        with contextlib.suppress(*FAILURES):
            self.tell()
            self.__dict__["seekable"] = lambda: True
        text = io.TextIOWrapper(self, encoding, newline=newline)
        self.__dict__.pop("seekable", None)
        return text

    def write(self, data: Any, /) -> int:
        flat = bytes_of(data)
        self._use(lambda writer: writer.write(flat))
        return len(flat)

    def tell(self) -> int:
        return self._use(lambda writer: writer.tell())

    def flush(self) -> None:
        self._use(lambda writer: writer.flush())

    def sync(self) -> None:
        """Flush, and wait until the data would survive a crash."""
        self._use(lambda writer: writer.sync())

    def close(self) -> None:
        with self._lock:
            try:
                if not self.closed:
                    self._use(lambda writer: writer.close())
            finally:
                self._writer = None

    def _use(self, action: Callable[[Writer], T]) -> T:
        with self._lock:
            if self._writer is None:
                raise closed_error(self.name)
            try:
                return action(self._writer)
            except FAILURES as error:
                raise file_error(self.name, error) from None
