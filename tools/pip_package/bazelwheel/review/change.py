"""The commits and the files that a branch adds to its base."""

import dataclasses
import functools
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.review.git import SUBMODULE, SYMLINK, Blob, Repository

MAX_FILES = 20_000
MAX_FILE_BYTES = 4 << 20
MAX_READ_BYTES = 256 << 20
_UNSHALLOW = "Run `git fetch --unshallow`. In a workflow, give actions/checkout `fetch-depth: 0`."


class Commit(NamedTuple):
    id: str
    name: str
    email: str
    message: str
    mapped: tuple[str, str]
    """The name and address that .mailmap gives the author."""


class File(NamedTuple):
    old_path: str | None
    new_path: str | None
    lines: int
    """Added and removed."""

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


@dataclasses.dataclass(frozen=True)
class Change:
    repository: Repository
    base: str
    """The tip of the branch that it is to join, which has the rules of review."""
    fork: str
    """The commit that it started from."""
    head: str

    @classmethod
    def between(cls, repository: Repository, base: str, head: str = "HEAD") -> "Change":
        tip, own = (_commit(repository, name) for name in (base, head))
        if fork := repository.ask("merge-base", tip, own):
            return cls(repository, tip, fork, own)
        if repository.is_shallow():
            cause = f"is a shallow clone, whose history ends before {head} meets {base}"
            raise UsageError(repository.root, cause, _UNSHALLOW)
        raise UsageError(base, f"has no history in common with {head}", "Name another base.")

    @functools.cached_property
    def commits(self) -> list[Commit]:
        """Oldest first, without merges."""
        form = "--format=%an%x00%ae%x00%B%x00%aN%x00%aE%x00"
        options = ["--no-merges", "--reverse", "--encoding=UTF-8", form]
        output = self.repository.run("rev-list", *options, self.head, f"^{self.base}")
        fields = output.decode(errors="replace").split("\0")
        commits = []
        for start, email, message, *mapped in zip(*[iter(fields)] * 5, strict=False):
            header, _, name = start.lstrip().partition("\n")
            commit = header.removeprefix("commit ")
            commits.append(Commit(commit, name, email, message.strip(), (mapped[0], mapped[1])))
        return commits

    @functools.cached_property
    def files(self) -> list[File]:
        options = ["-r", "-z", "--find-renames", "--numstat"]
        with self.repository.detached() as detached:
            records = iter(detached.run("diff-tree", *options, self.fork, self.head).split(b"\0"))
        files = []
        for record in filter(None, records):
            *counts, path = os.fsdecode(record).split("\t", 2)
            old, new = (path, path) if path else map(os.fsdecode, (next(records), next(records)))
            lines = sum(int(count) for count in counts if count != "-")
            files.append(
                File(old if old in self.before else None, new if new in self.after else None, lines)
            )
        if len(files) > MAX_FILES:
            cause = f"touches {len(files):,} files, and review takes {MAX_FILES:,}"
            raise BazelwheelError("the change", cause, "Check the base, or split the change.")
        return files

    @functools.cached_property
    def paths(self) -> list[str]:
        """A rename has two."""
        return sorted({path for file in self.files for path in file[:2] if isinstance(path, str)})

    @functools.cached_property
    def before(self) -> Mapping[str, Blob]:
        return self.repository.tree(self.fork)

    @functools.cached_property
    def after(self) -> Mapping[str, Blob]:
        return self.repository.tree(self.head)

    def in_base(self, path: str, limit: int) -> bytes | None:
        """More than `limit` bytes only to show that there are more."""
        size = self.repository.ask("cat-file", "-s", f"{self.base}:{path}")
        if size is None or self.repository.ask("cat-file", "-t", f"{self.base}:{path}") != "blob":
            return None
        if int(size) > limit:
            return bytes(limit + 1)
        return self.repository.run("cat-file", "blob", f"{self.base}:{path}")

    def texts(self, file: File) -> tuple[str | None, str | None]:
        """Before and after. None for what is absent, binary, a link or too large."""
        old, new = self.before.get(file.old_path or ""), self.after.get(file.new_path or "")
        return self._texts.get(old), self._texts.get(new)

    @functools.cached_property
    def _texts(self) -> Mapping[Blob | None, str]:
        touched = {
            tree[path] for tree in (self.before, self.after) for path in self.paths if path in tree
        }
        blobs = _within_budget(sorted(touched, key=lambda blob: blob.size))
        return {
            blob: data.decode("utf-8-sig", "replace")
            for blob, data in zip(blobs, self.repository.contents(blobs), strict=True)
            if b"\0" not in data[:8000]  # As git decides it.
        }


def _within_budget(blobs: Sequence[Blob]) -> list[Blob]:
    chosen, total = [], 0
    for blob in blobs:
        total += blob.size
        is_small = blob.size <= MAX_FILE_BYTES and total <= MAX_READ_BYTES
        if is_small and blob.mode not in (SUBMODULE, SYMLINK):
            chosen.append(blob)
    return chosen


def _commit(repository: Repository, name: str) -> str:
    if commit := repository.commit(name):
        return commit
    if repository.commit(f"origin/{name}"):
        remedy = f"Did you mean origin/{name}?"
    else:
        remedy = _UNSHALLOW if repository.is_shallow() else "Name a branch, or fetch it first."
    raise UsageError(name, f"is not a commit of {repository.root}", remedy)
