import re

import pytest

from support.commands import CHECKOUT, bazelwheel, require, run
from support.repositories import Repository

ORIGIN = f"git+https://example.org/bazelwheel.git@{'a' * 40}"


@pytest.fixture(params=["ours", "from init"])
def workflows(request, tmp_path):
    if request.param == "from init":
        project = Repository(tmp_path).folder / "my: 'project'"
        bazelwheel("init", project, "--ci=github", "--origin", ORIGIN)
    found = sorted((CHECKOUT if request.param == "ours" else tmp_path).glob(".github/workflows/*"))
    assert [file.stem for file in found] == ["nightly", "pull-request", "release", "route"]
    return {file: file.read_text() for file in found}


def test_actionlint_accepts_them(workflows):
    run(require("actionlint"), "-shellcheck", require("shellcheck"), *workflows)


def test_code_from_a_fork_never_meets_a_token_that_can_write(workflows):
    for file, text in workflows.items():
        assert "\npermissions:\n" in text
        assert not re.search(r"pull_request_target|run:.*\$\{\{", text)
        if file.stem == "pull-request":
            assert not re.search(r": write|secrets\.|github\.token", text)
        elif ": write" in text:
            assert not re.search(r"(?m)^ +(ref|repository|pull_request\w*):", text)
