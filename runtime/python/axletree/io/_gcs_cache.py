"""Reading objects through a cache of their metadata and one of their blocks."""

import contextlib
import functools
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator

from axletree import _core
from axletree.errors import InvalidArgumentError, NotFoundError, UnimplementedError
from axletree.io._filesystem import CHUNK
from axletree.io._gcs_store import GcsSettings, ReplacedError, Store, Version

_ATTEMPTS = 3
_UNKNOWN = Version(0, 0), "", 0.0


class CachedStore:
    def __init__(self, store: Store, settings: GcsSettings) -> None:
        for (name, usual), value in zip(GcsSettings.__annotations__.items(), settings, strict=True):
            if not isinstance(value, int | usual) or not 0 <= value < 2**40:
                raise InvalidArgumentError(f"GcsSettings: {name} cannot be {value!r}")
        self._store, self._settings = store, settings
        self.has_blocks = 0 < settings.block_size <= settings.cache_size
        # Each with the name of its blocks, and the time that it expires.
        self._versions: dict[str, tuple[Version, str, float]] = {}
        self._drops = 0
        self._start_over()
        _all_stores.add(self)

    def _start_over(self) -> None:
        self._lock = threading.Lock()
        self._blocks = _core.BlockCache(
            functools.partial(_fetch, self._store),
            self._settings.block_size,
            self._settings.cache_size if self.has_blocks else 0,
            round(self._settings.cache_age * 1e6),
        )

    def version(self, path: str, *, fresh: bool = False) -> Version | None:
        known, name, expiry = self._versions.get(path, _UNKNOWN)
        if not fresh and time.monotonic() < expiry:
            return known
        drops, version = self._drops, self._store.version(path)
        if name and version != known:
            self._blocks.drop(name)
        with self._lock:
            self._versions.pop(path, None)
            # An answer that overlapped a write may already be out of date.
            if version is not None and not _is_encoded(version) and drops == self._drops:
                expiry = time.monotonic() + self._settings.metadata_age
                self._versions[path] = version, _name_of(path, version), expiry
            if len(self._versions) > self._settings.metadata_entries:
                del self._versions[next(iter(self._versions))]
        return version

    def existing_version(self, path: str, *, fresh: bool = False) -> Version:
        if (version := self.version(path, fresh=fresh)) is None:
            raise NotFoundError("no such object")
        if _is_encoded(version):
            raise UnimplementedError(
                f"the object has the Content-Encoding {version.encoding}, so its bytes are not "
                "its content; store it without one"
            )
        return version

    def read_into(self, path: str, buffer: memoryview, offset: int, *, fresh: bool) -> int:
        for _ in range(_ATTEMPTS):
            version = self.existing_version(path, fresh=fresh)
            if offset < version.size:
                with contextlib.suppress(ReplacedError):
                    return self._read(path, version, buffer[: version.size - offset], offset)
            elif fresh:
                return 0
            fresh = True  # It has changed, or may have grown.
        raise ReplacedError("the object keeps changing while it is read")

    def read_all(self, path: str) -> bytes:
        for _ in range(_ATTEMPTS):
            version = self.existing_version(path, fresh=True)
            with contextlib.suppress(ReplacedError):
                self._read(path, version, memoryview(data := bytearray(version.size)), 0)
                return bytes(data)
        raise ReplacedError("the object keeps changing while it is read")

    def chunks(self, path: str) -> Iterator[memoryview]:
        """All are of the present generation."""
        version = self.existing_version(path, fresh=True)
        for offset in range(0, version.size, CHUNK):
            buffer = memoryview(bytearray(min(CHUNK, version.size - offset)))
            self._read(path, version, buffer, offset)
            yield buffer

    def _read(self, path: str, version: Version, buffer: memoryview, offset: int) -> int:
        return self._blocks.read_into(_name_of(path, version), offset, buffer)

    def drop(self, path: str | None) -> None:
        """Forget one object, or all."""
        with self._lock:
            self._drops += 1
            if path is None:
                self._versions.clear()
            self._blocks.drop(path and self._versions.pop(path, _UNKNOWN)[1])


def _is_encoded(version: Version) -> bool:
    return version.encoding not in (None, "", "identity")


def _name_of(path: str, version: Version) -> str:
    """With the generation in it, no race lets the blocks of two generations meet."""
    return f"{version.size} {version.generation} {path}"


def _fetch(store: Store, wanted: tuple[str, int, int]) -> bytes:
    name, offset, count = wanted
    size, generation, path = name.split(" ", 2)
    return store.download(path, Version(int(size), int(generation)), offset, count)


def _after_fork() -> None:
    """A fetch that was under way would never end in the child."""
    for cache in _all_stores:
        cache._store.forget_default_client()
        cache._start_over()


_all_stores: weakref.WeakSet[CachedStore] = weakref.WeakSet()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


class CachedReader:
    """Its first read asks for the present generation, so that it does not start in an old one."""

    def __init__(
        self,
        cache: CachedStore,
        path: str,
        explaining: Callable[[str], contextlib.AbstractContextManager[None]],
    ) -> None:
        self._cache, self._path, self._explaining = cache, path, explaining
        self._has_read = False

    def read_into(self, buffer: memoryview, offset: int) -> int:
        # The usual case is spelt out, since each further call would add a tenth to a hit.
        version, name, expiry = self._cache._versions.get(self._path, _UNKNOWN)
        if offset + len(buffer) <= version.size and self._has_read and time.monotonic() < expiry:
            try:
                return self._cache._blocks.read_into(name, offset, buffer)
            except ReplacedError:
                self._cache.drop(self._path)
        with self._explaining(self._path):
            count = self._cache.read_into(self._path, buffer, offset, fresh=not self._has_read)
        self._has_read = True
        return count

    def size(self) -> int:
        with self._explaining(self._path):
            return self._cache.existing_version(self._path, fresh=not self._has_read).size

    def close(self) -> None:
        """It holds nothing."""
