"""Reads a target's outputs from the Build Event Protocol's JSON file."""

import contextlib
import dataclasses
import datetime
import hashlib
import io
import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

_CHUNK_SIZE = 1 << 20


class OutputReplacedError(Exception):
    """Another build replaced an output before we had read it.

    That can happen because Bazel releases its lock as soon as its command ends.
    """


@dataclasses.dataclass(frozen=True)
class Output:
    """One file that a build reported."""

    path: Path
    digest: str | None
    """Bazel's digest of it. That is usually SHA-256, but the events do not name the function."""
    finished_ns: int
    """The time at which the build that reported this file ended."""

    def read(self) -> bytes:
        """Returns the whole contents."""
        with self.opened() as file:
            return file.read()

    def copy_to(self, destination: BinaryIO) -> None:
        """Copies the contents into an empty file."""
        with self.opened() as file:
            shutil.copyfileobj(file, destination, _CHUNK_SIZE)

    @contextlib.contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Opens the file, or raises OutputReplacedError if it is another build's.

        It cannot change after that, because Bazel replaces files and never rewrites them.
        """
        with self._open() as file:
            # The time is quick to check, and serves with any digest function. The digest helps on a
            # file system whose clock runs ahead of this machine's.
            if os.fstat(file.fileno()).st_ctime_ns > self.finished_ns:
                if hashlib.file_digest(file, "sha256").hexdigest() != self.digest:
                    raise OutputReplacedError
                file.seek(0)
            yield file

    def _open(self) -> io.BufferedReader:
        try:
            return self.path.open("rb")
        except FileNotFoundError as error:
            raise OutputReplacedError from error


def read(events_file: Path) -> list[Any]:
    """Parses the file that --build_event_json_file names."""
    with events_file.open("rb") as lines:
        return [json.loads(line) for line in lines]


def output_groups(events: Sequence[Any]) -> dict[str, list[Output]]:
    """Returns the files of each output group, with directories expanded."""
    (root,) = (Path(e["workspaceInfo"]["localExecRoot"]) for e in events if "workspaceInfo" in e)
    sets = {
        e["id"]["namedSet"]["id"]: e["namedSetOfFiles"] for e in events if "namedSetOfFiles" in e
    }
    (finished,) = (e["finished"]["finishTime"] for e in events if "finished" in e)
    finished_ns = int(datetime.datetime.fromisoformat(finished).timestamp() * 1e9)
    groups: dict[str, list[Output]] = {}
    for event in events:
        for group in event.get("completed", {}).get("outputGroup", ()):
            groups.setdefault(group["name"], []).extend(
                Output(_path(file, root), file.get("digest"), finished_ns)
                for file in _files(group, sets)
            )
    return groups


def _files(holder: Mapping[str, Any], sets: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield from holder.get("files", ())
    for reference in holder.get("fileSets", ()):
        yield from _files(sets[reference["id"]], sets)


def _path(file: Mapping[str, Any], root: Path) -> Path:
    return root.joinpath(*file.get("pathPrefix", ()), repaired(file["name"]))


def repaired(name: str) -> str:
    """Decodes a name from Bazel. Some versions send each byte of UTF-8 as a character."""
    try:
        return name.encode("latin-1").decode()
    except UnicodeError:
        return name
