"""The change under review: the commits that a branch adds to its base, and the files they touch."""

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
# git takes a file for binary if it has a NUL among this many bytes at its start.
_BINARY_TEST_BYTES = 8000
_UNSHALLOW = "Run `git fetch --unshallow`. In a workflow, give actions/checkout `fetch-depth: 0`."


class Commit(NamedTuple):
    """One commit of the change, with the name and email address of its author."""

    id: str
    name: str
    email: str
    message: str
    mailmap_author: tuple[str, str]
    """The author's name and email address after .mailmap has been applied."""


class ChangedFile(NamedTuple):
    """A file that the change adds, removes, renames or edits."""

    old_path: str | None
    """Its path before the change, or None if the change adds it."""
    new_path: str | None
    """Its path after the change, or None if the change removes it."""
    changed_lines: int
    """The number of lines added plus those removed. It is 0 for a binary file."""

    @property
    def path(self) -> str:
        """The new path, or the old one if the file was removed."""
        return self.new_path or self.old_path or ""


@dataclasses.dataclass(frozen=True)
class Change:
    """The difference between a branch and its base. It is read from git without a checkout."""

    repository: Repository
    base: str
    """The latest commit of the branch to merge into. The rules of review are read from it."""
    fork: str
    """The commit at which the change branched off the base, which git calls the merge base."""
    head: str
    """The latest commit of the change."""

    @classmethod
    def between(cls, repository: Repository, base: str, head: str = "HEAD") -> "Change":
        """Returns what `head` adds to `base`. Each may be any name that git has for a commit."""
        base_id, head_id = _require_commit(repository, base), _require_commit(repository, head)
        if fork := repository.try_run("merge-base", base_id, head_id):
            return cls(repository, base_id, fork, head_id)
        if repository.is_shallow():
            cause = f"is a shallow clone that lacks the commit where {head} branched off {base}"
            raise UsageError(repository.root, cause, _UNSHALLOW)
        raise UsageError(base, f"has no history in common with {head}", "Name another base.")

    @functools.cached_property
    def commits(self) -> list[Commit]:
        """The commits that the base does not have, oldest first and without merges."""
        format_option = "--format=%an%x00%ae%x00%B%x00%aN%x00%aE%x00"
        options = ["--no-merges", "--reverse", "--encoding=UTF-8", format_option]
        output = self.repository.run("rev-list", *options, self.head, f"^{self.base}")
        fields = output.decode(errors="replace").split("\0")
        commits = []
        for start in range(0, len(fields) - 4, 5):
            header_and_name, email, message, mapped_name, mapped_email = fields[start : start + 5]
            # rev-list prints the line "commit ID" before the fields of each commit.
            header, _, name = header_and_name.lstrip().partition("\n")
            commit_id = header.removeprefix("commit ")
            commits.append(
                Commit(commit_id, name, email, message.strip(), (mapped_name, mapped_email))
            )
        return commits

    @functools.cached_property
    def files(self) -> list[ChangedFile]:
        """The files that differ between the fork and the head."""
        options = ["-r", "-z", "--find-renames", "--numstat"]
        with self.repository.without_work_tree() as bare:
            records = iter(bare.run("diff-tree", *options, self.fork, self.head).split(b"\0"))
        files = []
        for record in filter(None, records):
            *counts, path = os.fsdecode(record).split("\t", 2)
            # A rename has an empty path here, and its two paths follow as records of their own.
            old, new = (path, path) if path else map(os.fsdecode, (next(records), next(records)))
            old_path = old if old in self.before else None
            new_path = new if new in self.after else None
            changed_lines = sum(int(count) for count in counts if count != "-")
            files.append(ChangedFile(old_path, new_path, changed_lines))
        if len(files) > MAX_FILES:
            cause = f"touches {len(files):,} files, and review handles at most {MAX_FILES:,}"
            raise BazelwheelError("the change", cause, "Check the base, or split the change.")
        return files

    @functools.cached_property
    def paths(self) -> list[str]:
        """The sorted paths that the change touches, including both paths of a renamed file."""
        return sorted(
            {path for file in self.files for path in (file.old_path, file.new_path) if path}
        )

    @functools.cached_property
    def before(self) -> Mapping[str, Blob]:
        """Every file of the repository at the fork, by its path."""
        return self.repository.tree(self.fork)

    @functools.cached_property
    def after(self) -> Mapping[str, Blob]:
        """Every file of the repository at the head, by its path."""
        return self.repository.tree(self.head)

    def read_from_base(self, path: str, limit: int) -> bytes | None:
        """Returns the content of a file in the base, or None if the base has no such file.

        A file over `limit` bytes is not read. The result is then `limit + 1` zero bytes, so that
        the caller's own check of the size fails.
        """
        name = f"{self.base}:{path}"
        size = self.repository.try_run("cat-file", "-s", name)
        if size is None or self.repository.try_run("cat-file", "-t", name) != "blob":
            return None
        if int(size) > limit:
            return bytes(limit + 1)
        return self.repository.run("cat-file", "blob", name)

    def texts(self, file: ChangedFile) -> tuple[str | None, str | None]:
        """Returns the file's text before and after the change.

        A side is None if the file is absent there, binary, a link, a submodule or too large.
        """
        old, new = self.before.get(file.old_path or ""), self.after.get(file.new_path or "")
        return self._texts.get(old), self._texts.get(new)

    @functools.cached_property
    def _texts(self) -> Mapping[Blob | None, str]:
        touched = {
            tree[path] for tree in (self.before, self.after) for path in self.paths if path in tree
        }
        # Take the smallest files first, so that as many as possible fit within the limit.
        blobs = _files_within_limits(sorted(touched, key=lambda blob: blob.size))
        return {
            blob: data.decode("utf-8-sig", "replace")
            for blob, data in zip(blobs, self.repository.contents(blobs), strict=True)
            if b"\0" not in data[:_BINARY_TEST_BYTES]
        }


def _files_within_limits(blobs: Sequence[Blob]) -> list[Blob]:
    chosen, total = [], 0
    for blob in blobs:
        total += blob.size
        fits = blob.size <= MAX_FILE_BYTES and total <= MAX_READ_BYTES
        if fits and blob.mode not in (SUBMODULE, SYMLINK):
            chosen.append(blob)
    return chosen


def _require_commit(repository: Repository, name: str) -> str:
    if commit := repository.find_commit(name):
        return commit
    if repository.find_commit(f"origin/{name}"):
        remedy = f"Did you mean origin/{name}?"
    else:
        remedy = _UNSHALLOW if repository.is_shallow() else "Name a branch, or fetch it first."
    raise UsageError(name, f"is not a commit of {repository.root}", remedy)
