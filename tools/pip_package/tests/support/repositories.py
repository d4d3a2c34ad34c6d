"""Real git repositories in which tests commit a change and run `bazelwheel review` on it."""

import contextlib
import json
import shutil

from bazelwheel.provision import cache
from support.commands import bazelwheel, require, run
from support.workspace import cleaned_up, write

AUTHOR, KEEPER = "New Author <author@example.org>", "Old Keeper <keeper@example.org>"
MESSAGE = "Teach the parser about comments\n\nThey were taken for code."


class Repository:
    """A new git repository. Its branch `main` starts with `files`, and is the base for reviews."""

    def __init__(self, folder, files=None):
        self.folder = self.project = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit(files or {}, "Start", KEEPER)

    def git(self, *words):
        """Runs git in the repository, and returns its output."""
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        settings = [*identity, "-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"]
        return run(require("git"), *settings, *words, cwd=self.folder).stdout.strip()

    def commit(self, files, message=MESSAGE, author=AUTHOR):
        """Writes and commits the files, given by path. A content of None deletes the file."""
        for name in (name for name, content in files.items() if content is None):
            (self.folder / name).unlink()
        write(self.folder, {name: data for name, data in files.items() if data is not None})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", f"--author={author}", f"--message={message}")
        return self

    def propose(self, files, *arguments, **options):
        """Starts the branch `change` afresh from `main`, and calls `commit` on it."""
        self.git("checkout", "--quiet", "--force", "-B", "change", "main")
        return self.commit(files, *arguments, **options)

    def attempt(self, *options, base="main"):
        """Runs `bazelwheel review`, and returns the finished process even if it failed."""
        return bazelwheel("review", self.project, f"--base={base}", *options, check=False)

    def review(self, *options):
        """Runs a whole review, and returns its JSON report."""
        result = self.attempt("--json", *options)
        assert result.stdout, result.stderr
        report = json.loads(result.stdout)
        assert result.returncode == (report["verdict"] != "ready")
        return report

    def triage(self, *options):
        """Runs only the triage, and returns its JSON report."""
        return self.review("--triage-only", *options)

    @contextlib.contextmanager
    def cleaned_up(self):
        """Removes the clone that review keeps in the cache, and its Bazel state, afterwards."""
        home = cache.folder("review", ascii(str(self.folder)))
        try:
            with cleaned_up(home / "checkout"):
                yield self
        finally:
            shutil.rmtree(home)


def codes(report):
    """Returns the code of each finding in a JSON report."""
    return [finding["code"] for finding in report["findings"]]
