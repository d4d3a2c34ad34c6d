"""The requests that `gs://` makes, through Google's client. A path is "/bucket/key"."""

import contextlib
import errno
import functools
from collections.abc import Iterator, Mapping
from typing import IO, Any, NamedTuple

from axletree import errors
from axletree._base.extras import import_extra

_KEPT_PROPERTIES = (
    "cache_control",
    "content_disposition",
    "content_language",
    "content_type",
    "metadata",
)

# One time limit covers the sending of a whole chunk. If the large ones fail, the smallest that the
# store takes are tried.
_CHUNK_SIZES = (16 << 20, 256 << 10)


class GcsSettings(NamedTuple):
    """Sizes are in bytes, and times in seconds. A size or a metadata age of 0 turns a cache off."""

    block_size: int = 4 << 20
    cache_size: int = 256 << 20
    cache_age: float = 0  # 0 is no limit.
    metadata_entries: int = 1024
    metadata_age: float = 5
    request_time: float = 60
    retry_time: float = 120


class Version(NamedTuple):
    size: int
    generation: int
    encoding: str | None = None
    properties: Mapping[str, Any] = {}  # Those that an append keeps, by their names on a blob.


class ReplacedError(errors.UnavailableError):
    """The object is no longer the one whose metadata was read."""


def split(path: str) -> tuple[str, str]:
    bucket, _, key = path[1:].partition("/")
    return bucket, key


class Store:
    def __init__(self, client: Any, settings: GcsSettings) -> None:
        self._given_client, self._settings = client, settings

    @functools.cached_property
    def _client(self) -> Any:
        # No request here needs a project, and without None the client insists on finding one.
        return self._given_client or import_extra("google.cloud.storage", "gcs").Client(
            project=None
        )

    def forget_default_client(self) -> None:
        """A forked child must not share its connections."""
        self.__dict__.pop("_client", None)

    @functools.cached_property
    def _options(self) -> dict[str, Any]:
        """Every request here is safe to repeat, so all are, with a growing pause."""
        usual = import_extra("google.cloud.storage.retry", "gcs").DEFAULT_RETRY
        limit = self._settings.retry_time
        retry = usual.with_timeout(limit).with_delay(initial=min(0.25, limit / 100), maximum=30)
        return {"retry": retry, "timeout": self._settings.request_time}

    def _blob(self, path: str) -> Any:
        bucket, key = split(path)
        return self._client.bucket(bucket).blob(key)

    def version(self, path: str) -> Version | None:
        with contextlib.suppress(errors.NotFoundError), _translated():
            blob = self._blob(path)
            blob.reload(**self._options)
            properties = {name: getattr(blob, name) for name in _KEPT_PROPERTIES}
            return Version(blob.size, blob.generation, blob.content_encoding, properties)
        return None

    def keys(self, prefix: str, *, delimiter: str | None = None) -> Iterator[str]:
        """List what follows the prefix. With a delimiter, what lies deeper is listed once."""
        bucket, start = split(prefix)
        with _translated():
            options = {"prefix": start, "delimiter": delimiter, **self._options}
            for page in self._client.list_blobs(bucket, **options).pages:
                for key in [*(blob.name for blob in page), *page.prefixes]:
                    yield key[len(start) :]

    def has_keys(self, prefix: str) -> bool:
        bucket, start = split(prefix)
        with _translated():
            found = self._client.list_blobs(bucket, prefix=start, max_results=1, **self._options)
            return any(True for _ in found)

    def download(self, path: str, version: Version, offset: int, size: int) -> bytes:
        size = min(size, version.size - offset)
        if size <= 0:
            return b""
        gone = ReplacedError("the object was removed while it was read")
        with self._expecting(path, version.generation), _translated(gone):
            data: bytes = self._blob(path).download_as_bytes(
                start=offset,
                end=offset + size - 1,
                raw_download=True,
                checksum=None,  # The store gives none for a range.
                if_generation_match=version.generation,
                **self._options,
            )
        if len(data) != size:
            raise errors.InternalError(f"the store gave {len(data)} of {size} bytes at {offset}")
        return data

    def upload(self, path: str, file: IO[bytes], size: int, properties: Mapping[str, Any]) -> None:
        for chunk_size in _CHUNK_SIZES:
            try:
                with _translated():
                    blob = self._blob(path)
                    for name, value in {**properties, "chunk_size": chunk_size}.items():
                        if value is not None:
                            setattr(blob, name, value)
                    # Given the size, the client would send up to 8 MiB in one request.
                    known = size if chunk_size != _CHUNK_SIZES[-1] else None
                    blob.upload_from_file(file, rewind=True, size=known, **self._options)
                return
            except errors.UnavailableError:
                if size <= _CHUNK_SIZES[-1] or chunk_size == _CHUNK_SIZES[-1]:
                    raise

    def copy(self, source: str, target: str, generation: int | None = None) -> None:
        with self._expecting(source, generation), _translated():
            old, new, token = self._blob(source), self._blob(target), None
            options = {"if_source_generation_match": generation, **self._options}
            while (token := new.rewrite(old, token, **options)[0]) is not None:
                pass

    def delete(self, path: str, generation: int | None = None) -> None:
        with self._expecting(path, generation), _translated():
            self._blob(path).delete(if_generation_match=generation, **self._options)

    @contextlib.contextmanager
    def _expecting(self, path: str, generation: int | None) -> Iterator[None]:
        """A policy refuses with the same status as a wrong generation, so look at the object."""
        try:
            yield
        except errors.FailedPreconditionError:
            if generation is None or getattr(self.version(path), "generation", 0) == generation:
                raise
            raise ReplacedError("the object was replaced while it was read") from None


@contextlib.contextmanager
def _translated(gone: Exception | None = None) -> Iterator[None]:
    try:
        yield
    except errors.Error:
        raise
    except Exception as error:
        raise _error_for(error, gone) from None


def _error_for(error: Exception, gone: Exception | None) -> Exception:
    """The client's errors come from several libraries. Those from the store have an HTTP status."""
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None) or getattr(error, "code", None)
    if status == 404:
        return gone or errors.NotFoundError("no such object or bucket")
    if status == 412:
        return errors.FailedPreconditionError(f"the store refused: {error}")
    if status in (401, 403) or type(error).__module__.startswith("google.auth"):
        return PermissionError(errno.EACCES, f"{error}; see axletree.io.configure_gcs")
    if status == 400 or isinstance(error, ValueError):
        return errors.InvalidArgumentError(str(error))
    return errors.UnavailableError(f"the store failed: {error}")
