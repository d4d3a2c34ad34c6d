"""Google Cloud Storage as a filesystem. A directory is a prefix that some key has."""

import contextlib
import importlib
import io
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from axletree.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
)
from axletree.io._errors import FAILURES, check_not_directory
from axletree.io._filesystem import Filesystem, Leftovers, Reader, Stat
from axletree.io._gcs_cache import CachedReader, CachedStore
from axletree.io._gcs_store import GcsSettings, ReplacedError, Store, Version, split


class GcsFilesystem(Filesystem):
    buffer_size = 512  # Whole blocks are in memory anyway, so more would only slow random reads.

    def __init__(self, client: Any = None, settings: GcsSettings | None = None) -> None:
        self._settings = settings or GcsSettings()
        self._store = Store(client, self._settings)
        self._cache = CachedStore(self._store, self._settings)

    def normalize(self, path: str) -> str:
        bucket, slash, key = path.partition("/")
        if not bucket or not slash:
            raise InvalidArgumentError("expected gs://BUCKET/ or gs://BUCKET/KEY")
        return f"/{bucket}{super().normalize(key)}".rstrip("/")

    def open_reader(self, path: str) -> Reader:
        reader = CachedReader(self._cache, _of_object(path), self._explaining_absence)
        return reader if self._cache.has_blocks else _ReadAhead(reader, self._settings.block_size)

    def open_writer(self, path: str, *, append: bool) -> "_Writer":
        self._check_can_write(path)
        earlier = self._cache.version(path, fresh=True) if append else None
        return _Writer(self, path, () if earlier is None else self.chunks(path), earlier)

    def open_region(self, path: str) -> memoryview:
        data = self.read_all(path)
        if not data:
            raise InvalidArgumentError("an empty object cannot be mapped")
        return memoryview(data)

    def read_all(self, path: str) -> bytes:
        with self._explaining_absence(_of_object(path)):
            return self._cache.read_all(path)

    def chunks(self, path: str) -> Iterator[memoryview]:
        with self._explaining_absence(_of_object(path)):
            yield from self._cache.chunks(path)

    def replace(self, path: str, chunks: Iterable[memoryview]) -> None:
        self._check_can_write(path)
        _Writer(self, path, chunks, None).close()

    def stat(self, path: str) -> Stat:
        has_key = bool(split(path)[1])
        if has_key and (version := self._cache.version(path)) is not None:
            return Stat(version.size, False)
        if self._store.has_keys(f"{path}/") or not has_key:
            return Stat(0, True)
        self._check_parents(path)
        raise NotFoundError("no such object or directory")

    def children(self, path: str) -> list[str]:
        names = set(self._store.keys(f"{path}/", delimiter="/"))
        if not names:
            self.check_directory(path)
        return list(names - {""})

    def make_directory(self, path: str) -> None:
        with contextlib.suppress(NotFoundError):
            self.stat(path)
            raise AlreadyExistsError("it exists")
        if not split(path)[1]:
            raise NotFoundError("no such bucket, and axletree makes none")
        self.upload(f"{path}/", io.BytesIO(), 0, {})

    def make_directories(self, path: str) -> None:
        try:
            self.make_directory(path)
        except AlreadyExistsError:
            self.check_directory(path)

    def remove_file(self, path: str) -> None:
        with self._explaining_absence(_of_object(path)):
            self._delete(path)

    def remove_directory(self, path: str) -> None:
        if self.children(_of_object(path)):
            raise FailedPreconditionError("the directory is not empty")
        self._delete(f"{path}/")

    def remove_tree(self, path: str) -> Leftovers:
        try:
            # Other programs can give one name to an object and a directory.
            paths = ([] if self.stat(path).is_directory else [path]) + self._under(path)
        except FAILURES as error:
            return Leftovers(0, 1, error)
        failed: dict[str, Exception] = {}
        for each in paths:
            try:
                self._discard(each)
            except FAILURES as error:
                failed[each] = error
        # A directory is left as long as any key under it is.
        directories = _directories_of(failed, path)
        files = sum(not key.endswith("/") for key in failed)
        return Leftovers(files, len(directories), next(iter(failed.values()), None))

    def copy(self, source: str, target: str) -> None:
        self.size(_of_object(source))
        self._check_can_write(target)
        self._copy(source, target)

    def rename(self, source: str, target: str) -> None:
        is_directory = self.stat(_of_object(source)).is_directory
        if source == target:
            return
        paths = self._under(source) if is_directory else [source]
        moves = {path: target + path[len(source) :] for path in paths}
        if is_directory:
            self._check_can_merge(source, _of_object(target), moves.values())
        else:
            self._check_can_write(target)
        for old, new in moves.items():
            self._move(old, new)

    def _move(self, old: str, new: str) -> None:
        """An object that another writer puts at the old name in the meantime stays there."""
        if (version := self._store.version(old)) is None:
            raise NotFoundError("no such object")
        self._copy(old, new, version.generation)
        with contextlib.suppress(ReplacedError):
            self._discard(old, version.generation)

    def _check_can_merge(self, source: str, target: str, new: Iterable[str]) -> None:
        if target.startswith(f"{source}/") or source.startswith(f"{target}/"):
            raise InvalidArgumentError("a directory cannot be moved into itself, or over a parent")
        self._check_parents(f"{target}/")
        paths = {*new, *self._under(target)}
        if clashes := paths & _directories_of(paths, target):
            raise FailedPreconditionError(f"gs:/{min(clashes)} would be an object and a directory")

    def clear_caches(self) -> None:
        self._cache.drop(None)

    def upload(self, path: str, file: IO[bytes], size: int, properties: Mapping[str, Any]) -> None:
        with self._changing(path):
            self._store.upload(path, file, size, properties)

    def _copy(self, source: str, target: str, generation: int | None = None) -> None:
        with self._changing(target):
            self._store.copy(source, target, generation)

    def _delete(self, path: str, generation: int | None = None) -> None:
        with self._changing(path):
            self._store.delete(path, generation)

    def _discard(self, path: str, generation: int | None = None) -> None:
        with contextlib.suppress(NotFoundError):  # An attempt whose answer was lost removed it.
            self._delete(path, generation)

    @contextlib.contextmanager
    def _changing(self, path: str) -> Iterator[None]:
        try:
            yield
        finally:  # A request that failed may still have taken effect.
            self._cache.drop(path)

    def _under(self, path: str) -> list[str]:
        return [f"{path}/{key}" for key in self._store.keys(f"{path}/")]

    @contextlib.contextmanager
    def _explaining_absence(self, path: str) -> Iterator[None]:
        """Tell an object that is missing from a directory, and from a path through an object."""
        try:
            yield
        except NotFoundError:
            with contextlib.suppress(PermissionError):
                self.size(path)
            raise

    def _check_can_write(self, path: str) -> None:
        with contextlib.suppress(PermissionError):  # An account may be allowed only to write.
            check_not_directory(self._store.has_keys(f"{_of_object(path)}/"))
            self._check_parents(path)

    def _check_parents(self, path: str) -> None:
        while split(path := posixpath.dirname(path))[1]:
            if self._cache.version(path) is not None:
                raise FailedPreconditionError(f"gs:/{path} is an object, not a directory")


def _directories_of(paths: Iterable[str], top: str) -> set[str]:
    return {path[:end] for path in paths for end in range(len(top), len(path)) if path[end] == "/"}


def _of_object(path: str) -> str:
    if not split(path)[1]:
        raise InvalidArgumentError("expected a key after the bucket")
    return path


class _ReadAhead:
    """A reader for when the block cache is off."""

    def __init__(self, reader: Reader, block_size: int) -> None:
        self._reader, self._block_size, self.size = reader, block_size, reader.size
        self._ahead = 0, memoryview(b"")

    def read_into(self, buffer: memoryview, offset: int) -> int:
        start, data = self._ahead
        if not start <= offset < start + len(data):
            room = memoryview(bytearray(max(len(buffer), self._block_size)))
            start, data = self._ahead = offset, room[: self._reader.read_into(room, offset)]
        found = data[offset - start :][: len(buffer)]
        buffer[: len(found)] = found
        return len(found)

    def close(self) -> None:
        self._ahead = 0, memoryview(b"")


class _Writer:
    """Collects the whole object in a temporary file."""

    def __init__(
        self,
        filesystem: GcsFilesystem,
        path: str,
        start: Iterable[memoryview],
        earlier: Version | None,
    ) -> None:
        self._filesystem, self._path, self._has_news = filesystem, path, earlier is None
        self._properties = {} if earlier is None else earlier.properties
        self._file = importlib.import_module("tempfile").TemporaryFile()
        self._file.writelines(start)

    def write(self, data: memoryview, /) -> None:
        self._has_news |= bool(self._file.write(data))

    def tell(self) -> int:
        return int(self._file.tell())

    def flush(self) -> None:
        if self._has_news:
            try:
                self._filesystem.upload(self._path, self._file, self.tell(), self._properties)
            finally:
                self._file.seek(0, os.SEEK_END)
            self._has_news = False

    sync = flush

    def close(self) -> None:
        with self._file:
            self.flush()
