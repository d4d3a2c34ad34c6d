"""Reads a target's outputs from the Build Event Protocol's JSON file."""

import contextlib
import dataclasses
import hashlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

_CHUNK_SIZE = 1 << 20


class OutputReplacedError(Exception):
    """Bazel's lock ends with its command, so another build may get at an output first."""


@dataclasses.dataclass(frozen=True)
class Output:
    path: Path
    sha256: str | None

    def chunks(self) -> Iterator[bytes]:
        """Ends with OutputReplacedError unless these were the bytes that Bazel reported."""
        digest = hashlib.sha256()
        with self._open() as file:
            while chunk := file.read(_CHUNK_SIZE):
                digest.update(chunk)
                yield chunk
        if self.sha256 not in (None, digest.hexdigest()):
            raise OutputReplacedError

    def read(self) -> bytes:
        return b"".join(self.chunks())

    @contextlib.contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Checked first. Bazel replaces a file and never rewrites it, so it stays as it is."""
        with self._open() as file:
            if self.sha256 not in (None, hashlib.file_digest(file, "sha256").hexdigest()):
                raise OutputReplacedError
            yield file

    def _open(self) -> io.BufferedReader:
        try:
            return self.path.open("rb")
        except FileNotFoundError as error:
            raise OutputReplacedError from error


def read(events_file: Path) -> list[Any]:
    with events_file.open("rb") as lines:
        return [json.loads(line) for line in lines]


def output_groups(events: Sequence[Any]) -> dict[str, list[Output]]:
    """The files of each output group, with directories expanded."""
    (root,) = (Path(e["workspaceInfo"]["localExecRoot"]) for e in events if "workspaceInfo" in e)
    sets = {
        e["id"]["namedSet"]["id"]: e["namedSetOfFiles"] for e in events if "namedSetOfFiles" in e
    }
    is_sha256 = _digests_are_sha256(events)
    groups: dict[str, list[Output]] = {}
    for event in events:
        for group in event.get("completed", {}).get("outputGroup", ()):
            groups.setdefault(group["name"], []).extend(
                Output(_path(file, root), file.get("digest") if is_sha256 else None)
                for file in _files(group, sets)
            )
    return groups


def _digests_are_sha256(events: Sequence[Any]) -> bool:
    options = (
        word for e in events for word in e.get("optionsParsed", {}).get("startupOptions", ())
    )
    return all(word.endswith("256") for word in options if "digest_function" in word.lower())


def _files(holder: Mapping[str, Any], sets: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield from holder.get("files", ())
    for reference in holder.get("fileSets", ()):
        yield from _files(sets[reference["id"]], sets)


def _path(file: Mapping[str, Any], root: Path) -> Path:
    return root.joinpath(*file.get("pathPrefix", ()), repaired(file["name"]))


def repaired(name: str) -> str:
    """Some Bazel versions send each byte of a UTF-8 name as a character."""
    try:
        return name.encode("latin-1").decode()
    except UnicodeError:
        return name
