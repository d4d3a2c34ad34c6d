"""Tests what all migrations share: --like, quoting, bad input, and never overwriting a file."""

import ast
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import diff
from bazelwheel.migrate import carry_over, pyproject, starlark
from support.commands import bazelwheel
from support.forging import INFO, forge
from support.migrating import ORIGIN, Migrated
from support.workspace import write

PUBLISHED = """\
Summary: "Quoted" \\ and ünïcode
Keywords: a,b c
Author: First, Second
Author-email: "Doe, J." <j@example.org>, K <k@example.org>
License-Expression: MIT AND Zlib
License-File: LICENSE
License-File: vendor/zlib/COPYING
Classifier: Programming Language :: C
Project-URL: Bug Tracker, https://example.org/bugs
Requires-Python: >=3.9
Requires-Dist: attrs>=20; os_name == "nt" or os_name == "posix"
Provides-Extra: empty
Provides-Extra: fast
Requires-Dist: lz4[a]; (os_name == "nt" or os_name == "posix") and extra == 'fast'
Requires-Dist: zstd; extra == "fast"
Description-Content-Type: text/markdown

# Published

From the wheel.
"""
DIST_INFO = {
    "entry_points.txt": "[console_scripts]\ndemo = demo:main\n\n[a.b]\nc.d = demo:e [fast]\n",
    "licenses/LICENSE": "Ours\r\n",
    "licenses/vendor/zlib/COPYING": "Theirs\n",
}
COMPUTED = "import about\nfrom setuptools import setup\nsetup(**about.everything())\n"
TABLE = "[tool.setuptools]\n[project]\nname = 'a'\nversion = '1'\n"
SOURCES = {
    "computed": {"setup.py": COMPUTED},
    "stale": {"setup.cfg": "[metadata]\nname = old\nversion = 1.0\nmaintainer = Gone\n"},
    "py_wheel": {"BUILD": 'py_wheel(name = "a", distribution = "demo", version = "1.0")\n'},
    "table": {
        "setup.py": "setup(version='1.0')",
        "pyproject.toml": """
            [project]
            name = "demo"
            dynamic = ["version"]
            maintainers = [{ name = "Gone" }]
            [project.urls]
            Old = "https://example.org/old"
        """,
    },
    "none": {},
}


def publish(folder, metadata=PUBLISHED, dist_info=DIST_INFO):
    return forge(
        folder, {f"{INFO}/{name}": dist_info[name] for name in dist_info}, metadata=metadata
    )


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("source", SOURCES)
def test_like_leaves_no_difference_in_dist_info(tmp_path, source):
    published = publish(tmp_path / "published")
    files = SOURCES[source] | {"demo/__init__.py": "", "LICENSE": b"Ours\r\n", "AUTHORS": "Me"}
    info = Migrated(tmp_path / "project", files, like=published).dist_info()

    found = diff.compare(published, publish(tmp_path / "ours", dist_info=info))
    assert (found.metadata, found.entry_points, bool(found.requirements)) == ({}, {}, False)
    assert {file.path.partition("/")[2] for file in found.files} <= {"METADATA", "RECORD"}


def test_like_keeps_the_files_that_agree_with_the_wheel(tmp_path):
    files = {
        "setup.cfg": "[metadata]\nname = demo\nversion = file: V\n[options]\n"
        "install_requires = file: needs.txt\n",
        "V": "2.0",
        "needs.txt": "attrs >= 20\n",
        "README.md": b"# Same\r\n\r\nText\r\n",
    }
    metadata = "Requires-Dist: attrs>=20\nHome-page: https://example.org\n\n# Same\n\nText\n"
    migrated = Migrated(tmp_path / "a", files, like=publish(tmp_path, metadata, {}))

    assert migrated.settings == {
        "version": {"file": "V"},
        "dynamic": {"dependencies": {"file": "needs.txt"}},
    }
    assert migrated.project["readme"] == "README.md"
    assert "Home-page becomes a Project-URL" in migrated.remarks


@pytest.mark.parametrize("name", ["../../LICENSE", "LICENSE/BUILD", "license.py", ".git/LICENSE"])
def test_wheel_cannot_plant_a_file(tmp_path, name):
    published = publish(tmp_path, "", {f"licenses/{name}": "planted"})
    migrated = Migrated(tmp_path / "a" / "b", SOURCES["computed"], like=published)

    assert name in migrated.left_out
    assert b"planted" not in contents(tmp_path).values()


def test_nothing_is_overwritten_and_a_second_run_asks_for_nothing(tmp_path):
    mine = {"DESCRIPTION.md": "mine", "LICENSE": "mine", "pyproject.toml": "[tool.ruff]\n"}
    write(folder := tmp_path / "a", mine | SOURCES["computed"] | {"WORKSPACE": "", "BUILD": ""})
    before, published = contents(folder), publish(tmp_path)
    carry_over.migrate(folder, ORIGIN, published)
    assert contents(folder).items() >= before.items()

    assert Migrated(folder, like=published).project["readme"] == "DESCRIPTION2.md"
    again = carry_over.migrate(folder, ORIGIN, published)
    assert (again.changes, again.outcome.written, again.outcome.to_add) == ([], [], {})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.py": ""}, "has no setup.py"),
        ({"setup.py": COMPUTED}, "has no name that can be read.*\n.*--like"),
        ({"setup.py": "print 'old'"}, "cannot be parsed.*line 1"),
        ({"setup.py": b"# \xff"}, "not UTF-8"),
        ({"setup.py": "a = " + "[" * 999}, "cannot be parsed"),
        ({"setup.py": "[0 for a in range(9999) for b in range(9999)]"}, "steps to read"),
        ({"setup.py": "setup(name='a', package_dir=[1])"}, "wrong type"),
        ({"setup.cfg": "[metadata]\nname"}, "setup.cfg: is malformed"),
        ({"setup.py": "", "pyproject.toml": "project = 1"}, "project is not a table"),
        ({"pyproject.toml": TABLE + "license-files = [1]"}, r"license-files is \[1\]"),
        ({"pyproject.toml": TABLE + "readme = ''"}, "gives '' as a file"),
        ({"BUILD": "py_wheel(name = "}, "BUILD: cannot be parsed"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(BazelwheelError, match=message):
        carry_over.migrate(tmp_path, ORIGIN)
    assert len(contents(tmp_path)) == len(files)


def test_command_line_keeps_escapes_out_of_the_terminal(tmp_path):
    files = {
        "setup.py": "setup(name='a', description='\\x1b[2J', scripts=['\\x1b[2J'])",
        "pyproject.toml": "",
    }
    write(tmp_path / "my project", files)
    output = bazelwheel("migrate", "my project", "--origin", ORIGIN.url, cwd=tmp_path).stdout

    assert "\x1b" not in output
    assert "\"$(bazelwheel build 'my project')\"" in output


TEXT = st.text(st.characters(codec="utf-8") | st.sampled_from("\"'\\\n\r\x1b\x7f#"))


@given(TEXT, TEXT)
def test_any_text_survives_toml_and_starlark(key, text):
    table = {"keywords": [text], "license": {"text": text}, "urls": {key: text}}

    assert tomllib.loads(pyproject.text({"project": table})) == {"project": table}
    assert ast.literal_eval(starlark.expression({key: [text]}, "")) == {key: [text]}


def test_like_takes_a_description_that_is_more_than_the_readme(tmp_path):
    files = {
        "setup.py": "setup(name='demo', long_description=open('README.md').read() + 'More')",
        "README.md": "# Demo\n\nText\n",
    }
    published = publish(tmp_path, "\n# Demo\n\nText\nMore\n", {})

    assert "adds to README.md" in Migrated(tmp_path / "a", files).left_out
    migrated = Migrated(tmp_path / "b", files, like=published)
    assert migrated.dist_info()["METADATA"].endswith(b"Text\nMore\n")
    assert not migrated.left_out


def test_like_keeps_the_version_and_what_other_machines_need(tmp_path):
    code = """
        import sys
        needs = ["a", "gone", "old; os_name == 'posix'", "tomli; python_version < '3.11'"]
        needs.append("colorama" if sys.platform == "win32" else "uvloop")
        extras = {"Fast_IO": ["b", "c; sys_platform == 'darwin'"]}
        setup(name="demo", version="2.0", install_requires=needs, extras_require=extras)
    """
    metadata = "Requires-Dist: a\nRequires-Dist: uvloop\nRequires-Dist: new\n"
    metadata += "Provides-Extra: fast-io\nRequires-Dist: d; extra == 'fast-io'\n"
    name = "demo-1.0-cp312-cp312-manylinux_2_28_x86_64.whl"
    published = publish(tmp_path, metadata, {}).rename(tmp_path / name)
    migrated = Migrated(tmp_path / "a", {"setup.py": code}, like=published)

    assert migrated.project["version"] == "2.0"
    assert sorted(each.replace("'", '"') for each in migrated.project["dependencies"]) == [
        "a",
        'colorama; sys_platform == "win32"',
        "new",
        'tomli; python_version < "3.11"',
        'uvloop; sys_platform != "win32"',
    ]
    assert migrated.project["optional-dependencies"] == {
        "fast-io": ["d", "c; sys_platform == 'darwin'"]
    }
    assert "dependencies, as the wheel lacks them: gone, old;" in migrated.remarks
    assert "the extra Fast_IO, as the wheel lacks them: b." in migrated.remarks
