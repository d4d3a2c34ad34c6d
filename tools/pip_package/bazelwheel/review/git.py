"""Runs git in a repository.

Output is read from git's plumbing commands, because the user's settings do not change their format.
"""

import contextlib
import dataclasses
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError, UsageError

# git sets these variables when it runs a hook. If they were passed on, every command would work on
# the hook's repository instead of the one that we name.
REPOSITORY_VARIABLES = ("GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
# These are the values of `Blob.mode` for the entries that are not regular files.
SYMLINK, SUBMODULE = "120000", "160000"


class Blob(NamedTuple):
    """One entry of a commit's tree: a file, a symbolic link or a submodule."""

    mode: str
    id: str
    size: int


@dataclasses.dataclass(frozen=True)
class Repository:
    """A git repository on this machine."""

    root: Path
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """Environment variables to add for every git command."""

    @classmethod
    def containing(cls, folder: Path) -> "Repository":
        """Returns the repository that the folder is in, or raises if there is none."""
        top = cls(folder).try_run("rev-parse", "--show-toplevel") if folder.is_dir() else None
        if not top:
            remedy = "Name a folder inside a clone. git refuses a clone that another user owns."
            raise UsageError(folder, "is not in a git repository", remedy)
        return cls(Path(top))

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """Runs git and returns its output. Raises with git's own message if it fails."""
        result = self._execute(arguments, stdin)
        if result.returncode:
            cause = f"git {arguments[0]} failed: {result.stderr.decode(errors='replace').strip()}"
            raise BazelwheelError(self.root, cause, "Fix the problem that git reports.")
        return result.stdout

    def try_run(self, *arguments: str) -> str | None:
        """Runs git and returns its output without the last newline, or None if git fails."""
        result = self._execute(arguments, b"")
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")

    def find_commit(self, name: str) -> str | None:
        """Returns the id of the commit that a branch, tag or other name stands for, or None."""
        return self.try_run("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def is_shallow(self) -> bool:
        """Returns whether the clone has only the recent part of the history."""
        return self.try_run("rev-parse", "--is-shallow-repository") == "true"

    def is_dirty(self) -> bool:
        """Returns whether the working tree has uncommitted changes or untracked files."""
        return bool(self.run("status", "--porcelain", "--untracked-files=normal"))

    def tree(self, commit: str) -> dict[str, Blob]:
        """Returns every file of the commit, by its path."""
        files = {}
        for record in self.run("ls-tree", "-r", "-l", "-z", commit).split(b"\0")[:-1]:
            columns, _, path = record.partition(b"\t")
            mode, _, blob_id, size = columns.decode().split()
            files[os.fsdecode(path)] = Blob(mode, blob_id, int(size) if size.isdigit() else 0)
        return files

    def contents(self, blobs: Sequence[Blob]) -> Iterator[bytes]:
        """Yields the content of each blob in order, from a single run of git."""
        ids = "".join(f"{blob.id}\n" for blob in blobs).encode()
        output, start = self.run("cat-file", "--batch", stdin=ids), 0
        for blob in blobs:
            # git prints a header line, then the content, then a newline.
            start = output.index(b"\n", start) + 1
            yield output[start : start + blob.size]
            start += blob.size + 1

    def conflicts(self, one: str, other: str) -> list[str]:
        """Returns the paths that would conflict in a merge of two commits.

        The list is always empty with git older than 2.38, which lacks `merge-tree --write-tree`.
        """
        options = ["--write-tree", "--name-only", "--no-messages", "-z"]
        with self.without_work_tree() as bare:
            output = bare._execute(["merge-tree", *options, one, other], b"").stdout
        # The first record is the id of the merged tree.
        return os.fsdecode(output).split("\0")[1:-1]

    @contextlib.contextmanager
    def without_work_tree(self) -> Iterator["Repository"]:
        """Yields the same repository with an empty working tree and index.

        Commits are compared there, because a change could otherwise hide its edits with a
        .gitattributes file that declares every file binary.
        """
        with tempfile.TemporaryDirectory() as empty:
            variables = {
                "GIT_DIR": self.try_run("rev-parse", "--absolute-git-dir") or "",
                "GIT_INDEX_FILE": f"{empty}/index",
                "GIT_WORK_TREE": empty,
            }
            yield Repository(Path(empty), variables)

    def _execute(
        self, arguments: Sequence[str], stdin: bytes
    ) -> subprocess.CompletedProcess[bytes]:
        env = {key: value for key, value in os.environ.items() if key not in REPOSITORY_VARIABLES}
        env.update(self.variables)
        command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", str(self.root)]
        try:
            return subprocess.run([*command, *arguments], input=stdin, capture_output=True, env=env)
        except FileNotFoundError as error:
            raise BazelwheelError("git", "is not on PATH", "Install it.") from error
