"""What a change makes Bazel compress again, by its execution log."""

import pytest

from support.spawns import log_flag, spawns
from support.workspace import Project, write

TARGETS = """
    cc_binary(name = "pkg/libone.so", srcs = ["one.c"], linkshared = True)
    cc_binary(name = "pkg/libtwo.so", srcs = ["two.c"], linkshared = True)
"""
WHEEL = 'deps = [":pkg/libone.so", ":pkg/libtwo.so"] + glob(["pkg/*"])'
FILES = {
    "one.c": "int one(void) { return 1; }",
    "two.c": "int two(void) { return 2; }",
    "pkg/__init__.py": "",
    "pkg/api.h": "",
    "pkg/weights.bin": bytes(2_000_000),
}


@pytest.fixture(scope="module")
def built(workspace):
    return Project(workspace / "incremental").define(TARGETS, WHEEL, FILES)


@pytest.fixture
def rebuild(built, tmp_path):
    """Applies a change to an up-to-date build. Gives the wheel, and the files compressed anew."""
    built.build()

    def after(files, env=None):
        write(built.folder, files)
        wheel = built.build("--", log_flag(tmp_path), env=env)
        packs = [spawn for spawn in spawns(tmp_path) if spawn.mnemonic == "WheelPack"]
        inputs = {path for pack in packs for path in pack.inputs}
        return wheel, {path.rpartition("/")[2] for path in inputs if "incremental/pkg/" in path}

    return after


def test_no_change_runs_nothing(rebuild, tmp_path):
    rebuild({})

    assert not spawns(tmp_path)


@pytest.mark.parametrize("name", ["__init__.py", "added.py"])
def test_editing_or_adding_a_module_compresses_only_python(rebuild, name):
    wheel, compressed = rebuild({f"pkg/{name}": "NEW = 1\n"})

    assert wheel.read(f"pkg/{name}") == b"NEW = 1\n"
    assert {name} <= compressed <= {"__init__.py", "added.py"}


def test_a_new_version_compresses_nothing(rebuild, built):
    pyproject = (built.folder / "pyproject.toml").read_text()
    wheel, compressed = rebuild({"pyproject.toml": pyproject.replace('"1.0"', '"1.1"')})

    assert wheel.headers("METADATA")["Version"] == "1.1"
    assert not compressed


def test_a_new_time_stamp_runs_only_the_last_actions(rebuild, tmp_path):
    rebuild({}, env={"SOURCE_DATE_EPOCH": "1700000000"})

    assert sorted(spawn.mnemonic for spawn in spawns(tmp_path)) == ["WheelAssemble", "WheelBundle"]


def test_changing_one_library_compresses_that_library(rebuild):
    wheel, compressed = rebuild({"one.c": "int uno(void) { return 1; }"})

    assert b"uno" in wheel.read("pkg/libone.so")
    assert compressed == {"libone.so"}
