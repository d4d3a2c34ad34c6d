"""Decides which binary of a bundle a frame is in, and that it is of the very same build."""

import functools
import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.linking import debug_info
from bazelwheel.symbols.bundle import Described
from bazelwheel.symbols.traces import Frame


class Identifier:
    def __init__(self, known: Sequence[Described], written: float | None, assume: bool) -> None:
        """`written` is the time of the trace, if known. A newer file cannot vouch for it."""
        self._known, self._written, self.assumes = known, written, assume
        self.witnesses: set[str] = set()
        """The files on this machine that gave a build id which the trace lacks."""
        self._names = tuple({posixpath.basename(binary.path) for binary in known})
        self._by_id = {binary.build_id: binary for binary in known}
        self._installed_id = functools.cache(self._read_id)

    def binary(self, frame: Frame) -> Described | None:
        if frame.build_id in self._by_id:
            return self._by_id[frame.build_id]
        if not frame.place.endswith(self._names):
            return None
        paths = frame.paths()
        path = next((each for each in paths if each.startswith("/")), paths[-1])
        build_id = frame.build_id or next(filter(None, map(self._installed_id, paths)), None)
        if build_id in self._by_id:
            return self._by_id[build_id]
        namesakes = [binary for binary in self._known if binary.is_at(path)]
        if not namesakes:
            return None
        if self.assumes and not frame.build_id and len({one.build_id for one in namesakes}) == 1:
            return namesakes[0]
        if build_id:
            raise namesakes[0].mismatch(path, build_id)
        raise BazelwheelError(
            path,
            "could be of any build: the trace has no build id for it, and the file is"
            " not on this machine or is newer than the trace",
            f"If you know that it came from {namesakes[0].bundle.index.wheel},"
            " name that one bundle and add --assume-same-build.",
        )

    def _read_id(self, path: str) -> str | None:
        if not os.path.isfile(path) or (self._written and os.stat(path).st_mtime > self._written):
            return None
        if (build_id := debug_info.build_id(Path(path))) in self._by_id:
            self.witnesses.add(path)
        return build_id
