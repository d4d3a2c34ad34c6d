import json

import pytest

from support.commands import bazelwheel
from support.forging import NATIVE, extension, forge, library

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
