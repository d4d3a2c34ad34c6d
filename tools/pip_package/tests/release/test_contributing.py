import re

import pytest

from support.commands import CHECKOUT, copy_checkout, run
from support.repositories import Repository
from support.workspace import cleaned_up


@pytest.mark.release
def test_its_commands_work_as_written(tmp_path):
    clone = Repository(copy_checkout(tmp_path / "clone"))
    guide = (CHECKOUT / "CONTRIBUTING.md").read_text()
    message = (
        "Add a page of notes\n\nIt stands for the very first change that a new contributor sends."
    )
    clone.propose({"docs/notes.md": "# Notes\n"}, message)
    commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", guide))

    with cleaned_up(clone.folder), clone.cleaned_up():
        output = run("bash", "-euc", commands, cwd=clone.folder, input="").stdout

    assert "Verdict: ready" in output
    assert re.search(r"Breakpoint 1, [^)]*\)\s+at runtime/core/", output)
