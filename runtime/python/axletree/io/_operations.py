"""The functions of `axletree.io`. Each finds a path's filesystem, and names the path in errors."""

import contextlib
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from axletree._base.discovery import Path
from axletree.errors import FailedPreconditionError, InvalidArgumentError, UnimplementedError
from axletree.io._errors import FAILURES, file_error
from axletree.io._filesystem import MISSING, Filesystem, Leftovers, Stat
from axletree.io._gcs import GcsFilesystem
from axletree.io._gcs_store import GcsSettings
from axletree.io._registry import filesystems, resolve
from axletree.io._streams import ReadableFile, WritableFile, bytes_of

_MODES = [action + kind for action in "rwa" for kind in ("", "t", "b")]


@contextlib.contextmanager
def _about(*paths: Path) -> Iterator[None]:
    names = list(map(os.fsdecode, paths))
    try:
        yield
    except FAILURES as error:
        raise file_error(names[0], error, " to ".join(names)) from None


def _names_directory(path: Path) -> bool:
    """Normalising a path drops such an ending, so it has to be seen before."""
    return os.fsdecode(path).endswith(("/", "/.", os.sep))


def _resolve_file(path: Path) -> tuple[Filesystem, str]:
    filesystem, inner = resolve(path)
    if _names_directory(path):
        raise FailedPreconditionError("a path that ends in a slash is a directory, not a file")
    return filesystem, inner


def _resolve_entry(path: Path) -> tuple[Filesystem, str]:
    filesystem, inner = resolve(path)
    if _names_directory(path):
        with contextlib.suppress(*MISSING):
            filesystem.check_directory(inner)
    return filesystem, inner


@contextlib.contextmanager
def _at(
    path: Path, find: Callable[[Path], tuple[Filesystem, str]] = resolve
) -> Iterator[tuple[Filesystem, str]]:
    with _about(path):
        yield find(path)


def open(
    path: Path, mode: str = "r", *, encoding: str = "utf-8", newline: str | None = None
) -> Any:
    """Open a file to read ("r"), write ("w") or append to ("a"), as text or with "b" as bytes."""
    name = os.fsdecode(path)
    file: Any
    with _at(path, _resolve_file) as (filesystem, inner):
        if mode not in _MODES:
            raise InvalidArgumentError(f"mode {mode!r} is not one of {', '.join(_MODES)}")
        io.TextIOWrapper(io.BytesIO(), encoding, newline=newline)  # Refuse before truncating.
        if mode[0] == "r":
            file = ReadableFile(name, filesystem, inner)
        else:
            writer = filesystem.open_writer(inner, append=mode[0] == "a")
            file = WritableFile(name, mode[0] + "b", writer)
    return file if "b" in mode else file.as_text(encoding, newline)


def read_bytes(path: Path, /) -> bytes:
    """Return a whole file."""
    with _at(path, _resolve_file) as (filesystem, inner):
        return filesystem.read_all(inner)


def write_bytes(path: Path, data: bytes, /) -> None:
    """Replace a whole file, or on failure leave the old one."""
    with _at(path, _resolve_file) as (filesystem, inner):
        filesystem.replace(inner, [bytes_of(data)])


def write_checkpoint(path: Path, pieces: Iterable[bytes]) -> None:
    """Do the same piece by piece, after clearing up what killed saves left."""
    with _at(path, _resolve_file) as (filesystem, inner):
        filesystem.remove_abandoned(inner)
        filesystem.replace(inner, map(memoryview, pieces))


def map_file(path: Path, /) -> memoryview:
    """Return a file, which cannot be empty, as read-only memory."""
    with _at(path, _resolve_file) as (filesystem, inner):
        return filesystem.open_region(inner)


def stat(path: Path, /) -> Stat:
    """Return an entry's size, and whether it is a directory."""
    with _at(path, _resolve_entry) as (filesystem, inner):
        return filesystem.stat(inner)


def size(path: Path, /) -> int:
    """Return the size of a file. A directory is an error."""
    with _at(path, _resolve_file) as (filesystem, inner):
        return filesystem.size(inner)


def check_directory(path: Path, /) -> None:
    """Raise an error unless the path is a directory."""
    with _at(path) as (filesystem, inner):
        filesystem.check_directory(inner)


def check_paths(paths: Iterable[Path], /) -> list[Exception | None]:
    """Return None for each path that exists, and for each other the reason."""
    located = []
    for path in paths:
        with _at(path) as (filesystem, inner):
            located.append((filesystem, inner, os.fsdecode(path)))
    results: list[Exception | None] = []
    for filesystem, group in itertools.groupby(located, lambda entry: entry[0]):
        _, inners, names = zip(*group, strict=True)
        with _about(names[0]):
            pairs = zip(names, filesystem.check_paths(inners), strict=True)
        results += [
            _entry_error(name) if error is None else file_error(name, error)
            for name, error in pairs
        ]
    return results


def _entry_error(name: str) -> Exception | None:
    try:
        _resolve_entry(name)
    except FAILURES as error:
        return file_error(name, error)
    return None


def exists(*paths: Path) -> bool:
    """Say whether all the paths exist. If that cannot be told, raise the reason."""
    reasons = list(filter(None, check_paths(paths)))
    for reason in reasons:
        if not isinstance(reason, (*MISSING, FailedPreconditionError)) or isinstance(
            reason, PermissionError
        ):
            raise reason
    return not reasons


def listdir(path: Path, /) -> list[str]:
    """Return the names in a directory, sorted. On `gs://`, those of directories end in a slash."""
    with _at(path) as (filesystem, inner):
        return sorted(filesystem.children(inner))


def mkdir(path: Path, /) -> None:
    """Make one directory."""
    with _at(path) as (filesystem, inner):
        filesystem.make_directory(inner)


def makedirs(path: Path, /) -> None:
    """Make a directory and its parents, unless they exist."""
    with _at(path) as (filesystem, inner):
        filesystem.make_directories(inner)


def remove(path: Path, /) -> None:
    """Remove a file."""
    with _at(path, _resolve_file) as (filesystem, inner):
        filesystem.remove_file(inner)


def rmdir(path: Path, /) -> None:
    """Remove an empty directory."""
    with _at(path) as (filesystem, inner):
        filesystem.remove_directory(inner)


def remove_tree(path: Path, /, *, check: bool = True) -> Leftovers:
    """Remove as much as possible, following no link. Then, with `check`, raise the first error."""
    with _at(path, _resolve_entry) as (filesystem, inner):
        left = filesystem.remove_tree(inner)
    if left.error is None:
        return left
    name = os.fsdecode(path)
    subject = f"{name} ({left.files} file(s) and {left.directories} folder(s) left)"
    error = file_error(name, left.error, subject)
    if check:
        raise error
    return left._replace(error=error)


def copy(source: Path, target: Path, /) -> None:
    """Copy a file, also between schemes, replacing any other. A failure changes nothing."""
    with _about(source, target):
        (first, old), (second, new) = _resolve_file(source), _resolve_file(target)
        first.copy(old, new) if first is second else second.replace(new, first.chunks(old))


def rename(source: Path, target: Path, /) -> None:
    """Rename a file, replacing any other. Only `gs://` also moves directories, key by key."""
    with _about(source, target):
        (first, old), (second, new) = _resolve_entry(source), resolve(target)
        if first is not second:
            raise UnimplementedError("the schemes differ; copy it, and then remove it")
        if _names_directory(target) and not first.stat(old).is_directory:
            _resolve_file(target)
        first.rename(old, new)


def clear_caches() -> None:
    """Forget all cached data and metadata."""
    for filesystem in list(filesystems.values()):
        filesystem.clear_caches()


def configure_gcs(client: Any = None, settings: GcsSettings | None = None) -> None:
    """Choose the `google.cloud.storage.Client` and the settings of `gs://`, with empty caches."""
    filesystems["gs"] = GcsFilesystem(client, settings)
