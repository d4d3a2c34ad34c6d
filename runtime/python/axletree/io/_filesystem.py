"""What a filesystem provides, and the operations that can be built from the rest."""

import contextlib
import functools
import os
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from axletree.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    NotFoundError,
    UnimplementedError,
)
from axletree.io._errors import FAILURES, check_not_directory

CHUNK = 1 << 22
PARTIAL = ".partial-"  # The name of a file starts with this until the file is whole.
MISSING = (NotFoundError, FileNotFoundError)


class Stat(NamedTuple):
    """The size of a file in bytes. That of a directory is 0."""

    size: int
    is_directory: bool


class Leftovers(NamedTuple):
    """What `remove_tree` could not remove, and the first reason."""

    files: int = 0
    directories: int = 0
    error: Exception | None = None


class Reader(Protocol):
    def read_into(self, buffer: memoryview, offset: int) -> int:
        """Return how many bytes were read, which is 0 only at the end. Threads can share this."""

    def size(self) -> int:
        """Return that of the open file, which may no longer be the one at its path."""

    def close(self) -> None: ...


class Writer(Protocol):
    def write(self, data: memoryview, /) -> object: ...
    def tell(self) -> int: ...
    def flush(self) -> None: ...
    def sync(self) -> None: ...
    def close(self) -> None: ...


class Filesystem:
    """Paths are normalised, and have no scheme. Errors need not name them."""

    has_own_rename = True
    buffer_size = 8192

    def normalize(self, path: str) -> str:
        return posixpath.normpath("/" + path.lstrip("/"))

    def open_reader(self, path: str) -> Reader:
        raise NotImplementedError

    def open_writer(self, path: str, *, append: bool) -> Writer:
        raise NotImplementedError

    def open_region(self, path: str) -> memoryview:
        raise NotImplementedError

    def stat(self, path: str) -> Stat:
        raise NotImplementedError

    def children(self, path: str) -> list[str]:
        raise NotImplementedError

    def make_directory(self, path: str) -> None:
        raise NotImplementedError

    def remove_file(self, path: str) -> None:
        raise NotImplementedError

    def remove_directory(self, path: str) -> None:
        raise NotImplementedError

    def clear_caches(self) -> None:
        """Most have none."""

    def size(self, path: str) -> int:
        size, is_directory = self.stat(path)
        check_not_directory(is_directory)
        return size

    def check_directory(self, path: str) -> None:
        if not self.stat(path).is_directory:
            raise FailedPreconditionError("it is a file, not a directory")

    def check_paths(self, paths: Sequence[str]) -> list[Exception | None]:
        return list(map(self._check_path, paths))

    def _check_path(self, path: str) -> Exception | None:
        try:
            self.stat(path)
        except FAILURES as error:
            return error
        return None

    def make_directories(self, path: str) -> None:
        missing = []
        while isinstance(self._check_path(path), MISSING) and path not in ("", "/"):
            missing.append(path)
            path = posixpath.dirname(path)
        self.check_directory(path or ".")
        for directory in reversed(missing):
            try:
                self.make_directory(directory)
            except (AlreadyExistsError, FileExistsError):
                self.check_directory(directory)

    def holds_others(self, path: str) -> bool:
        """Say whether removing the entry means removing what is under it."""
        return self.stat(path).is_directory

    def remove_tree(self, path: str) -> Leftovers:
        try:
            self.holds_others(path)
        except FAILURES as error:
            return Leftovers(0, 1, error)
        left: dict[bool, int] = {False: 0, True: 0}
        errors, due = [], [(path, False)]
        while due:
            path, is_emptied = due.pop()
            is_directory = is_emptied
            try:
                is_directory = is_emptied or self.holds_others(path)
                if is_directory and not is_emptied:
                    names = self.children(path)
                    due += [(path, True), *((posixpath.join(path, name), False) for name in names)]
                else:
                    (self.remove_directory if is_directory else self.remove_file)(path)
            except FAILURES as error:
                left[is_directory] += 1
                errors.append(error)
        return Leftovers(left[False], left[True], errors[0] if errors else None)

    def chunks(self, path: str) -> Iterator[memoryview]:
        with contextlib.closing(self.open_reader(path)) as reader:
            offset = 0
            while count := reader.read_into(buffer := memoryview(bytearray(CHUNK)), offset):
                offset += count
                yield buffer[:count]

    def read_all(self, path: str) -> bytes:
        return b"".join(self.chunks(path))

    def replace(self, path: str, chunks: Iterable[memoryview]) -> None:
        """Write a whole file, or leave what was there."""
        if not self.has_own_rename:
            return self._replace_in_place(path, chunks)
        partial = posixpath.join(
            posixpath.dirname(path), self.partial_prefix() + os.urandom(8).hex()
        )
        try:
            with contextlib.ExitStack() as claims:
                with contextlib.closing(self.open_writer(partial, append=False)) as writer:
                    claims.enter_context(self.claiming(writer))
                    self.inherit(partial, path)
                    _fill(writer, chunks)
                return self.rename(partial, path)
        except BaseException:
            with contextlib.suppress(*FAILURES):
                self.remove_file(partial)
            raise

    def partial_prefix(self) -> str:
        return PARTIAL

    def claiming(self, partial: Any) -> contextlib.AbstractContextManager[object]:
        """Keep `remove_abandoned` away from a writer's file for the length of a `with` block."""
        return contextlib.nullcontext()

    def remove_abandoned(self, beside: str) -> None:
        """Remove the partial files that are known to be from killed processes, beside a path."""

    def _replace_in_place(self, path: str, chunks: Iterable[memoryview]) -> None:
        """The best that can be done without a rename: put the old content back after a failure."""
        new = list(chunks)
        with self._restoring(path, after=BaseException):
            self._write(path, new)

    @contextlib.contextmanager
    def _restoring(self, path: str, *, after: type[BaseException]) -> Iterator[None]:
        undo: Callable[[], None] | None
        try:
            undo = functools.partial(self._write, path, [memoryview(self.read_all(path))])
        except MISSING:
            undo = functools.partial(self.remove_file, path)
        except UnimplementedError:  # A filesystem that only writes.
            undo = None
        try:
            yield
        except after:
            if undo is not None:
                with contextlib.suppress(*FAILURES):
                    undo()
            raise

    def inherit(self, path: str, replaced: str) -> None:
        """Give a new, still empty file the permissions of the one that it will replace."""

    def _write(self, path: str, chunks: Iterable[memoryview]) -> None:
        with contextlib.closing(self.open_writer(path, append=False)) as writer:
            _fill(writer, chunks)

    def copy(self, source: str, target: str) -> None:
        self.size(source)
        self.replace(target, self.chunks(source))

    def rename(self, source: str, target: str) -> None:
        self.size(source)
        if source == target:
            return
        # Not after an interrupt, which may come once the source is gone.
        with self._restoring(target, after=Exception):
            self.copy(source, target)
            self.remove_file(source)


def _fill(writer: Writer, chunks: Iterable[memoryview]) -> None:
    for chunk in chunks:
        writer.write(chunk)
    writer.sync()
