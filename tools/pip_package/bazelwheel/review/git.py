"""A git repository, read through plumbing commands, whose output no setting changes."""

import contextlib
import dataclasses
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError, UsageError

# A hook sets these, and they would send every command to the hook's repository.
REPOSITORY_VARIABLES = ("GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
SYMLINK, SUBMODULE = "120000", "160000"


class Blob(NamedTuple):
    mode: str
    id: str
    size: int


@dataclasses.dataclass(frozen=True)
class Repository:
    root: Path
    variables: Mapping[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        top = cls(folder).ask("rev-parse", "--show-toplevel") if folder.is_dir() else None
        if not top:
            remedy = "Name a folder of a clone that you own."
            raise UsageError(folder, "is not in a git repository", remedy)
        return cls(Path(top))

    @contextlib.contextmanager
    def detached(self) -> Iterator["Repository"]:
        """The same objects without the working tree, whose .gitattributes can hide any change."""
        with tempfile.TemporaryDirectory() as empty:
            variables = {
                "GIT_DIR": self.ask("rev-parse", "--absolute-git-dir") or "",
                "GIT_INDEX_FILE": f"{empty}/index",
                "GIT_WORK_TREE": empty,
            }
            yield Repository(Path(empty), variables)

    def conflicts(self, one: str, other: str) -> list[str]:
        """The paths that would not merge. None before git 2.38, which cannot tell."""
        words = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", one, other]
        with self.detached() as detached:
            return os.fsdecode(detached._attempt(words, b"").stdout).split("\0")[1:-1]

    def run(self, *words: str, data: bytes = b"") -> bytes:
        result = self._attempt(words, data)
        if result.returncode:
            cause = f"git {words[0]} failed: {result.stderr.decode(errors='replace').strip()}"
            raise BazelwheelError(self.root, cause, "Mend what git names.")
        return result.stdout

    def ask(self, *words: str) -> str | None:
        """None if git fails."""
        result = self._attempt(words, b"")
        return None if result.returncode else os.fsdecode(result.stdout).removesuffix("\n")

    def commit(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def is_dirty(self) -> bool:
        return bool(self.run("status", "--porcelain", "--untracked-files=normal"))

    def tree(self, commit: str) -> dict[str, Blob]:
        files = {}
        for record in self.run("ls-tree", "-r", "-l", "-z", commit).split(b"\0")[:-1]:
            facts, _, path = record.partition(b"\t")
            mode, _, name, size = facts.decode().split()
            files[os.fsdecode(path)] = Blob(mode, name, int(size) if size.isdigit() else 0)
        return files

    def contents(self, blobs: Sequence[Blob]) -> Iterator[bytes]:
        names = "".join(f"{blob.id}\n" for blob in blobs).encode()
        output, start = self.run("cat-file", "--batch", data=names), 0
        for blob in blobs:
            start = output.index(b"\n", start) + 1
            yield output[start : start + blob.size]
            start += blob.size + 1

    def _attempt(self, words: Sequence[str], data: bytes) -> subprocess.CompletedProcess[bytes]:
        kept = {key: value for key, value in os.environ.items() if key not in REPOSITORY_VARIABLES}
        kept.update(self.variables)
        command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", str(self.root)]
        try:
            return subprocess.run([*command, *words], input=data, capture_output=True, env=kept)
        except FileNotFoundError as error:
            raise BazelwheelError("git", "is not on PATH", "Install it.") from error
