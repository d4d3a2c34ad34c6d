import hashlib
import tomllib

import pytest
from packaging.requirements import Requirement

from bazelwheel.errors import UsageError
from bazelwheel.scaffold import origin
from bazelwheel.scaffold.init import initialize
from support.workspace import write

COMMIT = "0123456789" * 4
ORIGIN = origin.parse(f"git+ssh://git@example.org/team/bazelwheel.git@{COMMIT}")


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def test_sample_pins_the_origin_in_both_places(tmp_path):
    (tmp_path / ".git").mkdir()
    initialize(tmp_path, ORIGIN)

    (required,) = tomllib.loads((tmp_path / "pyproject.toml").read_text())["build-system"][
        "requires"
    ]
    assert Requirement(required).url == f"git+ssh://git@example.org/team/bazelwheel.git@{COMMIT}"
    workspace = (tmp_path / "WORKSPACE").read_text()
    assert f'commit = "{COMMIT}"' in workspace
    assert 'remote = "ssh://git@example.org/team/bazelwheel.git"' in workspace
    assert "bazelwheel_offline_stand_ins()" in workspace


def test_second_run_has_nothing_to_do(tmp_path):
    initialize(tmp_path, ORIGIN)
    outcome = initialize(tmp_path, ORIGIN)

    assert (outcome.written, outcome.to_add) == ([], {})


def test_existing_files_are_left_and_their_additions_listed(tmp_path):
    mine = {
        "WORKSPACE.bazel": b"\xff",
        ".bazelrc": b"#",
        "py/BUILD": b"#",
        "py/pyproject.toml": b"#",
    }
    write(tmp_path, mine)
    outcome = initialize(tmp_path / "py", ORIGIN)

    assert contents(tmp_path) == mine | {".bazelversion": b"7.7.1\n"}
    assert {file.name for file in outcome.to_add} == {"WORKSPACE.bazel", "BUILD", "pyproject.toml"}
    assert "stand_ins" not in "".join(outcome.to_add.values())


def test_project_without_bazel_gets_a_workspace_and_no_sample(tmp_path):
    write(tmp_path / "My Project", {"main.py": ""})
    initialize(tmp_path / "My Project", ORIGIN)

    files = contents(tmp_path / "My Project")
    assert set(files) == {
        ".bazelrc",
        ".bazelversion",
        "BUILD",
        "WORKSPACE",
        "main.py",
        "pyproject.toml",
    }
    assert tomllib.loads(files["pyproject.toml"].decode())["project"]["name"] == "my-project"


def test_sample_joins_a_workspace_only_if_that_is_set_up(tmp_path):
    write(tmp_path, {"WORKSPACE": ""})
    initialize(tmp_path / "first", ORIGIN)
    initialize(tmp_path / "first" / "second", ORIGIN)

    assert (tmp_path / "first" / "WORKSPACE").exists()
    assert not (tmp_path / "first" / "second" / "WORKSPACE").exists()


def test_advice_for_bzlmod_and_another_backend(tmp_path):
    write(tmp_path, {"MODULE.bazel": "", ".bazelrc": "", "pyproject.toml": "[build-system]"})
    advice = initialize(tmp_path, ORIGIN).to_add

    assert 'module_name = "bazelwheel"' in advice[tmp_path / "MODULE.bazel"]
    assert not (tmp_path / "WORKSPACE").exists()
    assert advice[tmp_path / "pyproject.toml"].startswith("# In place of")


def test_wheel_origin_gets_its_hash(tmp_path):
    wheel = tmp_path / "a folder" / "bazelwheel-1-py3-none-any.whl"
    write(wheel.parent, {wheel.name: b"wheel"})

    digest = hashlib.sha256(b"wheel").hexdigest()
    assert origin.parse(str(wheel)).url == f"{wheel.as_uri()}#sha256={digest}"


@pytest.mark.parametrize(
    "text",
    [
        "bazelwheel",
        "git+https://example.org/a.git",
        "git+ssh://git@example.org/a.git@main",
        "http://[x",
        "https://example.org/a.whl",
    ],
)
def test_origin_that_pins_nothing_is_refused(text):
    with pytest.raises(UsageError, match="--origin"):
        origin.parse(text)
