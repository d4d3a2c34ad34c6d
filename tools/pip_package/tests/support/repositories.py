import contextlib
import json
import shutil

from bazelwheel.provision import cache
from support.commands import bazelwheel, require, run
from support.workspace import cleaned_up, write

AUTHOR, KEEPER = "New Author <author@example.org>", "Old Keeper <keeper@example.org>"
MESSAGE = "Teach the parser about comments\n\nThey were taken for code."


class Repository:
    """A real one, whose branch `main` is the base."""

    def __init__(self, folder, files=None):
        self.folder = self.project = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit(files or {}, "Start", KEEPER)

    def git(self, *words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        settings = [*identity, "-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"]
        return run(require("git"), *settings, *words, cwd=self.folder).stdout.strip()

    def commit(self, files, message=MESSAGE, author=AUTHOR):
        """None deletes a file."""
        for name in (name for name, content in files.items() if content is None):
            (self.folder / name).unlink()
        write(self.folder, {name: data for name, data in files.items() if data is not None})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", f"--author={author}", f"--message={message}")
        return self

    def propose(self, files, *how, **more):
        self.git("checkout", "--quiet", "--force", "-B", "change", "main")
        return self.commit(files, *how, **more)

    def attempt(self, *options, base="main"):
        return bazelwheel("review", self.project, f"--base={base}", *options, check=False)

    def review(self, *options):
        result = self.attempt("--json", *options)
        assert result.stdout, result.stderr
        report = json.loads(result.stdout)
        assert result.returncode == (report["verdict"] != "ready")
        return report

    def triage(self, *options):
        return self.review("--triage-only", *options)

    @contextlib.contextmanager
    def cleaned_up(self):
        home = cache.folder("review", ascii(str(self.folder)))
        try:
            with cleaned_up(home / "checkout"):
                yield self
        finally:
            shutil.rmtree(home)


def codes(report):
    return [finding["code"] for finding in report["findings"]]
