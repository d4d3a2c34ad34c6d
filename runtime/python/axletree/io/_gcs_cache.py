"""Reading objects through a cache of their metadata and one of their blocks."""

import contextlib
import threading
import time
from collections.abc import Callable

from axletree import _core
from axletree.errors import InvalidArgumentError, NotFoundError
from axletree.io._gcs_store import GcsSettings, ReplacedError, Store, Version

_ATTEMPTS = 3
_UNKNOWN = Version(0, 0), 0.0


class CachedStore:
    def __init__(self, store: Store, settings: GcsSettings) -> None:
        if not all(0 <= value < 2**53 for value in settings):
            raise InvalidArgumentError(f"{settings} has a value that is negative or too large")
        self._store, self._settings = store, settings
        self._versions: dict[str, tuple[Version, float]] = {}  # With the times that they expire.
        self._lock = threading.Lock()
        self._drops = 0
        # A fetch runs on the thread that reads. It must not hold `self`, which holds it.
        reading = self._reading = threading.local()
        self._blocks = _core.BlockCache(
            lambda path, offset, size: store.download(path, reading.version, offset, size),
            settings.block_size,
            settings.cache_size,
            round(settings.cache_age * 1e6),
        )

    def version(self, path: str, *, fresh: bool = False) -> Version | None:
        known = self._versions.get(path)
        if known is not None and not fresh and time.monotonic() < known[1]:
            return known[0]
        drops, version = self._drops, self._store.version(path)
        with self._lock:
            self._versions.pop(path, None)
            # An answer that overlapped a write may already be out of date.
            if version is not None and drops == self._drops:
                self._versions[path] = version, time.monotonic() + self._settings.metadata_age
            if len(self._versions) > self._settings.metadata_entries:
                del self._versions[next(iter(self._versions))]
        return version

    def read_into(self, path: str, buffer: memoryview, offset: int) -> int:
        for attempt in range(1, _ATTEMPTS + 1):
            version = self.version(path)
            if version is not None and offset >= version.size:  # It may have grown.
                version = self.version(path, fresh=True)
            if version is None:
                break
            if offset >= version.size:
                return 0
            try:
                return self._read(path, version, buffer[: version.size - offset], offset)
            except (ReplacedError, NotFoundError):
                self.drop(path)
                if attempt == _ATTEMPTS:
                    raise
        raise NotFoundError("no such object")

    def read_all(self, path: str) -> bytes:
        for _ in range(_ATTEMPTS):
            version = self.version(path, fresh=True)
            if version is None:
                raise NotFoundError("no such object")
            with contextlib.suppress(ReplacedError):
                self._read(path, version, memoryview(data := bytearray(version.size)), 0)
                return bytes(data)
        raise ReplacedError("the object keeps changing while it is read")

    def _read(self, path: str, version: Version, buffer: memoryview, offset: int) -> int:
        self._reading.version = version
        return self._blocks.read_into(path, version.generation, offset, buffer)

    def drop(self, path: str | None) -> None:
        """Forget one object, or all."""
        with self._lock:
            self._drops += 1
            self._versions.clear() if path is None else self._versions.pop(path, None)
        self._blocks.drop(path)


class CachedReader:
    def __init__(
        self,
        cache: CachedStore,
        path: str,
        explaining: Callable[[str], contextlib.AbstractContextManager[None]],
    ) -> None:
        self._cache, self._path, self._explaining = cache, path, explaining

    def read_into(self, buffer: memoryview, offset: int) -> int:
        # The usual case is spelt out, since each further call would add a tenth to a hit.
        cache, path = self._cache, self._path
        version, expiry = cache._versions.get(path, _UNKNOWN)
        if offset + len(buffer) <= version.size and time.monotonic() < expiry:
            cache._reading.version = version
            try:
                return cache._blocks.read_into(path, version.generation, offset, buffer)
            except (ReplacedError, NotFoundError):
                cache.drop(path)
        with self._explaining(path):
            return cache.read_into(path, buffer, offset)

    def close(self) -> None:
        """It holds nothing."""
