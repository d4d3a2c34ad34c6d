"""Tests what `init` writes in new and existing workspaces, and how it pins bazelwheel."""

import hashlib
import tomllib

import pytest
from packaging.requirements import Requirement

from bazelwheel.errors import UsageError
from bazelwheel.scaffold import pin
from bazelwheel.scaffold.init import initialize
from support.commands import require, run
from support.workspace import write

COMMIT = "0123456789" * 4
ORIGIN = pin.parse(f"git+ssh://git@example.org/team/bazelwheel.git@{COMMIT}")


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

    assert contents(tmp_path) == mine
    assert {file.name for file in outcome.to_add} == {"WORKSPACE.bazel", "BUILD", "pyproject.toml"}
    calls = outcome.to_add[tmp_path / "WORKSPACE.bazel"].splitlines()
    assert [line for line in calls if line.startswith("bazelwheel_")] == [
        "bazelwheel_dependencies()",
        "bazelwheel_register_python_toolchains()",
    ]


def test_project_without_bazel_gets_a_workspace_and_no_sample(tmp_path):
    write(tmp_path / "My Project", {"main.py": ""})
    initialize(tmp_path / "My Project", ORIGIN)

    files = contents(tmp_path / "My Project")
    assert set(files) == {
        ".bazelrc",
        ".bazelversion",
        "BUILD",
        "MODULE.bazel",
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


@pytest.mark.parametrize("version", ["8.7.0", "9.0.0", "9.x", "latest"])
def test_new_workspace_for_a_later_bazel(tmp_path, version):
    write(tmp_path, {".bazeliskrc": f"USE_BAZEL_VERSION={version}"})
    initialize(tmp_path, ORIGIN)

    files = contents(tmp_path)
    assert not {"WORKSPACE", ".bazelversion"} & set(files)
    assert b"bzlmod" not in files[".bazelrc"]
    assert b'bazel_dep(name = "rules_python"' in files["MODULE.bazel"]


def test_new_workspace_keeps_a_version_that_only_this_user_has_set(tmp_path, monkeypatch):
    monkeypatch.setenv("USE_BAZEL_VERSION", "8.7.0")
    initialize(tmp_path, ORIGIN)

    assert contents(tmp_path)[".bazelversion"] == b"8.7.0\n"


MODULES = 'bazel_dep(name = "rules_cc")'


@pytest.mark.parametrize(
    ("version", "module", "bazelrc", "expected"),
    [
        ("7.7.1", "# Bazel wrote this", "", "WORKSPACE"),
        ("7.7.1", MODULES, "", "MODULE.bazel"),
        ("7.7.1", MODULES, "common --noenable_bzlmod", "WORKSPACE"),
        ("7.7.1", MODULES, "common:old --noenable_bzlmod", "MODULE.bazel"),
        ("8.7.0", "", "", "MODULE.bazel"),
        ("8.7.0", "", "common --enable_workspace", "WORKSPACE"),
        ("9.0.0", "", "common --noenable_bzlmod --enable_workspace", "MODULE.bazel"),
    ],
)
def test_lines_go_to_the_file_that_bazel_reads(tmp_path, version, module, bazelrc, expected):
    files = {".bazelversion": version, ".bazelrc": bazelrc, "MODULE.bazel": module}
    write(tmp_path, files | {"WORKSPACE": 'workspace(name = "a")'})
    assert list(initialize(tmp_path, ORIGIN).to_add) == [tmp_path / expected]


def test_workspace_keeps_its_python_and_compiler(tmp_path):
    write(tmp_path, {"MODULE.bazel": 'python.toolchain(\n python_version = "3.12")'})
    (lines,) = initialize(tmp_path, ORIGIN).to_add.values()
    assert "\nregister_toolchains" not in lines


@pytest.mark.parametrize(("name", "text"), [("setup.py", "setup()"), ("BUILD", "py_wheel()")])
def test_project_with_other_packaging_is_sent_to_migrate(tmp_path, name, text):
    write(tmp_path, {"WORKSPACE": "", name: text})
    outcome = initialize(tmp_path, ORIGIN)

    assert "`bazelwheel migrate`" in outcome.advice[0]
    assert set(contents(tmp_path)) == {"WORKSPACE", ".bazelrc", name}


def test_outputs_are_ignored_by_git_or_it_says_what_to_add(tmp_path):
    run(require("git"), "init", tmp_path)
    write(tmp_path, {"WORKSPACE": "", ".gitignore": "dist\n", "py/a.py": ""})
    outcome = initialize(tmp_path / "py", ORIGIN)

    assert outcome.to_add[tmp_path / ".gitignore"] == "/bazel-*\n/compile_commands.json\n"
    assert (tmp_path / "py/.gitignore").read_text() == "/dist-*/\n"


def test_wheel_origin_gets_its_hash(tmp_path):
    wheel = tmp_path / "a folder" / "bazelwheel-1-py3-none-any.whl"
    write(wheel.parent, {wheel.name: b"wheel"})

    digest = hashlib.sha256(b"wheel").hexdigest()
    assert pin.parse(str(wheel)).url == f"{wheel.as_uri()}#sha256={digest}"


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
        pin.parse(text)
