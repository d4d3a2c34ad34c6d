"""`bazelwheel diff`: its JSON, and what it shows as text and as Markdown."""

import json

import pytest

from bazelwheel.examine import diff, diff_text
from support.commands import bazelwheel
from support.forging import INFO, NATIVE, extension, forge, library

HOSTILE = "demo/`<img src=x> @someone.txt"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diff")
    old = {
        "demo/__init__.py": "import os\nfrom ._core import add, sub\nraise SystemExit('ran')",
        "demo/_core.cpython-311-x86_64-linux-gnu.so": extension(),
        "demo/model.py": "class Model:\n def fit(self, x, rate=1): ...\n def save(self): ...",
        "demo/gone.py": "def a(): ...\ndef b(): ...",
        "demo/_private.py": "def helper(): ...",
        "demo.libs/libx-0123abcd.so.1": library("int kept, dropped;"),
    }
    new = {
        "demo/__init__.py": "from ._core import add, mul",
        "demo/_core.abi3.so": extension(),
        "demo/model.py": "class Model:\n def fit(self, x): ...",
        "demo.libs/libx-4567abcd.so.1": library("int kept, fresh;"),
        HOSTILE: "12345",
    }
    return (
        forge(folder, old, NATIVE, "Requires-Dist: numpy>=1"),
        forge(folder, new, "cp311-abi3-manylinux_2_28_x86_64", "Requires-Dist: numpy>=2", "2.0"),
    )


def test_json(pair):
    found = json.loads(bazelwheel("diff", "--json", *pair).stdout)

    assert found["api"] == {
        "added": ["demo.mul"],
        "removed": ["demo.gone", "demo.model.Model.save", "demo.sub"],
        "changed": ["demo.model.Model.fit(rate): Parameter was removed"],
        "unread": [],
    }
    assert found["symbols"] == {"demo.libs/libx-*.so": {"added": ["fresh"], "removed": ["dropped"]}}
    assert found["requirements"] == {"added": ["numpy>=2"], "removed": ["numpy>=1"]}
    assert found["tags"]["removed"] == [NATIVE]
    assert found["new"]["size"] == pair[1].stat().st_size
    assert {"path": HOSTILE, "old_size": None, "new_size": 5} in found["files"]
    assert "*.dist-info/METADATA" in [file["path"] for file in found["files"]]


def test_text_and_markdown(pair):
    assert "  - demo.sub\n" in bazelwheel("diff", *pair).stdout
    assert f"- Added `` {HOSTILE} ``, 5 B\n" in bazelwheel("diff", "--markdown", *pair).stdout
    assert bazelwheel("diff", pair[0], pair[0]).stdout.endswith("No file differs.\n")


def test_awkward_sources(tmp_path):
    old = {"demo/bare/a.py": "def f(): ...", "demo/odd.py": "x = 1", "demo/latin.py": "y = 1"}
    new = {
        "demo/__init__.py": "from os.path import *",
        "demo/bare/a.py": "",
        "demo/odd.py": "x = 1\nsyntax of the future",
        "demo/latin.py": b"# coding: latin-1\ny = 1  # \xe9",
    }
    wheels = forge(tmp_path, old), forge(tmp_path, new, version="2.0")

    assert json.loads(bazelwheel("diff", "--json", *wheels).stdout)["api"] == {
        "added": [],
        "removed": ["demo.bare.a.f"],
        "changed": [],
        "unread": ["demo/odd.py"],
    }
    assert "? demo/odd.py, which this Python cannot parse" in bazelwheel("diff", *wheels).stdout


def test_a_damaged_wheel_is_an_error(pair, tmp_path):
    (cut := tmp_path / pair[0].name).write_bytes(pair[0].read_bytes()[:1000])

    for command in (["diff", pair[0], cut], ["inspect", cut]):
        result = bazelwheel(*command, check=False)
        assert result.returncode == 1
        assert result.stderr.startswith(f"error: {cut}: is not a zip file")


def sections(old, new):
    """Compares two wheels, and maps each section's title to its rows, in the order printed."""
    _, *blocks = diff_text.text(diff.compare(old, new)).split("\n\n")
    lines = [[line.strip() for line in block.splitlines()] for block in blocks]
    return {title: rows for title, *rows in lines}


def exporting(*symbols):
    return library("".join(f"int {name}(void) {{ return 0; }}" for name in symbols))


def test_a_project_that_moved_to_another_build_tool(tmp_path):
    published = {
        "demo/__init__.py": None,
        "demo-1.0.data/purelib/demo/__init__.py": "",
        "demo-1.0.data/purelib/demo/a.py": "",
        "demo-1.0.data/platlib/demo/_core.cpython-311-x86_64-linux-gnu.so": extension(
            source="int helper;", needs=("libz.so.1",)
        ),
        "Demo.libs/libx-0123abcd.so.1": library(),
        "demo/_version.py": "",
        "demo/tests/a.txt": "1",
        "demo/tests/b.txt": "22",
        f"{INFO}/entry_points.txt": "[console_scripts]\r\nkept=demo:a\r\nlost = demo:b\r\n",
    }
    ours = {
        "demo/a.py": "",
        "demo/_core.abi3.so": extension(),
        "demo.libs/libx.so": library(),
        f"{INFO}/entry_points.txt": "[console_scripts]\nkept = demo:a\n",
        f"{INFO}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {NATIVE}\n",
    }
    theirs = (
        "Summary: Old\nKeywords: a, b\nRequires-Dist: Ml_Dtypes (>=1,<2)\nHome-page: https://a\n"
    )
    mine = "Requires-Dist: ml-dtypes<2,>=1\nKeywords: b,a\nSummary: New\n"

    found = sections(
        forge(tmp_path / "published", published, NATIVE, f"{theirs}\nSame\nOne\n\n"),
        forge(tmp_path / "ours", ours, NATIVE, f"{mine}\nSame\nTwo\nThree"),
    )

    moved = [row.partition(", ")[0] for row in found["Moved files"]]
    assert list((found | {"Moved files": moved}).items()) == [
        ("Modules", ["- demo._version"]),
        ("Entry points", ["- [console_scripts] lost = demo:b"]),
        ("Libraries needed from outside", ["- libz.so.1"]),
        (
            "METADATA",
            [
                "~ Description, lines: 1 removed, 2 added",
                "- Home-page: https://a",
                "- Summary: Old",
                "+ Summary: New",
            ],
        ),
        ("WHEEL", ["- Root-Is-Purelib: false", "+ Root-Is-Purelib: true"]),
        ("Files", ["- demo/tests/, 2 files, 3 B", "- demo/_version.py, 0 B"]),
        (
            "Moved files",
            [
                "> *.data/platlib/demo/_core.cpython-311-x86_64-linux-gnu.so -> demo/_core.abi3.so",
                "> *.data/purelib/ -> ./",
                "> Demo.libs/libx-0123abcd.so.1 -> demo.libs/libx.so",
            ],
        ),
        ("Symbols of demo/_core.so", ["- helper"]),
    ]


def test_the_projects_own_symbols_come_first_and_are_demangled(tmp_path):
    standard = [f"_ZNSt6vectorI3T{n:02}SaIS0_EE5clearEv" for n in range(50)]
    borrowed = [f"_ZN4absl3f{n:02}Ev" for n in range(30)]
    own = ["_ZN4demo5ModelC1Ei", "_ZN4demo5ModelC2Ei", "_ZNK4demo5Model7predictEf"]
    old = forge(
        tmp_path, {"demo/libx.so": exporting(*standard, *borrowed, *own, "open_it")}, NATIVE
    )
    new = forge(tmp_path, {"demo/libx.so": exporting("_Znot")}, NATIVE, version="2")

    rows = sections(old, new)["Symbols of demo/libx.so"]

    assert rows[:4] == [
        "- demo::Model::Model(int)",
        "- demo::Model::predict(float) const",
        "- open_it",
        "- absl::f00()",
    ]
    assert rows[-3:] == [
        "+ _Znot",
        "~ absl::*, not listed: 24 removed",
        "of the C++ standard library, not listed: 50 removed",
    ]
    assert set(standard) < set(diff.compare(old, new).symbols["demo/libx.so"].removed)


def test_a_name_that_doubles_at_each_step_stays_mangled(tmp_path):
    steps = "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
    old = forge(tmp_path, {"demo/libx.so": exporting(bomb := f"_Z1f1AIiiE{steps}")}, NATIVE)
    new = forge(tmp_path, {"demo/libx.so": exporting()}, NATIVE, version="2")

    assert sections(old, new)["Symbols of demo/libx.so"][0].startswith(f"- {bomb[:200]}")


def test_a_damaged_binary_is_listed_and_the_rest_is_compared(tmp_path):
    old = forge(tmp_path / "old", {"demo/_core.so": extension(), "demo/a.py": "x = 1"}, NATIVE)
    new = forge(tmp_path / "new", {"demo/_core.so": extension()[:5000], "demo/a.py": ""}, NATIVE)

    found = sections(old, new)

    assert found["Damaged"][0].startswith("? demo/_core.so is a damaged binary")
    assert found["Python API"] == ["- demo.a.x"]
    assert not {"Modules", "Symbols of demo/_core.so"} & found.keys()


def test_an_inherited_method_takes_one_row_that_names_its_definition(tmp_path):
    heirs = {"demo/a.py": "from .z import Z\n" + "".join(f"class {n}(Z): ...\n" for n in "ABCD")}
    old = forge(tmp_path / "old", heirs | {"demo/z.py": "class Z:\n def save(self): ..."})
    new = forge(tmp_path / "new", heirs | {"demo/z.py": "class Z: ..."})

    assert sections(old, new)["Python API"] == ["- demo.z.Z.save, and that name in 4 more places"]


def test_shipped_tests_are_only_counted(tmp_path):
    old = forge(tmp_path / "old", {"demo/tests/a.py": "x = y = 1", "demo/b.py": "z = 1"})
    new = forge(tmp_path / "new", {"demo/tests/a.py": "", "demo/b.py": ""})

    assert sections(old, new)["Python API"] == ["- demo.b.z", "in packages of tests, not listed: 2"]
