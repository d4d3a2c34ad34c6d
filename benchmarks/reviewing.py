"""Times the review of a docs-only change to this repository, beside its full test run."""

import os
import shutil
import subprocess
from pathlib import Path

from bazelwheel.provision import cache
from benchmarks import measure
from benchmarks.measure import Cost

_MESSAGE = (
    "Add a page of notes\n\nIt stands for any change to the docs, which should build nothing."
)


def compare(scratch: Path) -> tuple[Cost, Cost]:
    """Times both in a clone of the commit that is checked out, with a warm cache."""
    clone = scratch / "reviewed"
    subprocess.run(["git", "clone", "--quiet", os.curdir, clone], check=True)
    git = ["git", "-C", str(clone), "-c", "user.name=Bench", "-c", "user.email=bench@example.org"]
    (clone / "docs" / "notes.md").write_text("# Notes\n")
    subprocess.run([*git, "add", "docs"], check=True)
    subprocess.run([*git, "commit", "--quiet", f"--message={_MESSAGE}"], check=True)
    nox, home = clone / "ci" / "nox", cache.folder("review", ascii(str(clone.resolve())))
    review = ["-s", "review", "--", "--base", "HEAD~"]
    try:
        measure.command(nox, *review)
        reviewed = measure.typical(lambda: measure.command(nox, *review))
        measure.command(nox, "-s", "wheel", "debug")
        return measure.command(nox, "-s", "tests"), reviewed
    finally:
        for workspace in (clone, home / "checkout"):
            subprocess.run(["bazelwheel", "bazel", "clean", "--expunge"], cwd=workspace)
        shutil.rmtree(home)
