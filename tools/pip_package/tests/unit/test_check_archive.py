"""`check` reports wheels that PyPI would refuse, and archives that are damaged or hostile."""

import io
import json
import random
import struct
import zipfile

import pytest

from support.commands import bazelwheel
from support.forging import INFO, append, findings, forge, verdicts

ENTRY_POINTS = f"{INFO}/entry_points.txt"
MEBIBYTE = random.Random(0).randbytes(1 << 20)
# Each verdict maps to the arguments of `forge` that must cause it and nothing else.
FORGED = {
    "error path-unsafe": [
        {"files": {name: ""}} for name in ("../x.py", "/etc/x", "a/../../x", "C:x")
    ],
    "error path-invalid": [{"files": {"demo/a\x1bb": ""}}],
    "error path-collision": [{"files": {"demo/a": "", "demo/a.b": "", "demo/a/b": ""}}],
    "warning path-collision": [{"files": {"demo/a.py": "", "demo/A.py": ""}}],
    "error data-folder": [{"files": {"demo-1.0.data/lib/x": ""}}],
    "warning duplicate-file": [{"files": {"demo/a": MEBIBYTE, "demo/b": MEBIBYTE}}],
    "error record-missing": [{"after": {f"{INFO}/RECORD": data}} for data in (None, b"\xff")],
    "error record-mismatch": [
        {"after": {"demo/new.py": ""}},
        {"after": {"demo/__init__.py": None}},
        {"after": {"demo/__init__.py": "longer"}},
        {"files": {"demo/a": "this"}, "after": {"demo/a": "that"}},
    ],
    "error filename": [
        {"files": {f"{INFO}/METADATA": "Metadata-Version: 2.1\nName: demo\nVersion: 2"}},
        {"files": {f"{INFO}/METADATA": "Metadata-Version: 2.1\nName: other\nVersion: 1.0"}},
        {"name": "demo-1.0.whl"},
        {"name": f"demo-1.0-{'1' * 222}-py3-none-any.whl"},
    ],
    "error dist-info": [
        {"name": "demo-1.0.0-py3-none-any.whl"},
        {"files": {"other-1.dist-info/METADATA": ""}},
    ],
    "error wheel-file": [{"files": {f"{INFO}/WHEEL": None}}],
    "warning wheel-file": [{"name": "demo-1.0-py2-none-any.whl"}],
    "error platform-refused": [{"tag": "py3-none-linux_x86_64"}],
    "error version-local": [{"version": "1.0+cpu"}],
    "error requirement-url": [{"metadata": "Requires-Dist: a @ https://example.org/a.whl"}],
    "error classifier": [
        {"metadata": f"Classifier: {name}"}
        for name in ("Private :: Do Not Upload", "Natural Language :: Ukranian")
    ],
    "error description": [{"metadata": "\nA `link`_ to nowhere"}],
    "error license-conflict": [{"metadata": "License: MIT\nLicense-Expression: MIT"}],
    "error license-file-missing": [{"metadata": "License-File: LICENSE"}],
    "error metadata-invalid": [
        {"metadata": f"Summary: {'x' * 513}"},
        {"metadata": f"Project-URL: {'x' * 33}, https://example.org"},
        {"metadata": "Project-URL: Home, example.org"},
        {"metadata": "Author-email: nobody"},
        {"metadata": "Requires-Dist: a b"},
        {"files": {f"{INFO}/METADATA": None}},
    ],
    "error over-limit": [{"files": {ENTRY_POINTS: "#" * (3 << 20)}}],
    "error entry-points": [
        {"files": {ENTRY_POINTS: text}}
        for text in ("a = b:c", "[console_scripts]\n../a = b:c", "[gui_scripts]\na = b")
    ],
}


@pytest.mark.parametrize(
    ("verdict", "fault"), [(verdict, fault) for verdict, each in FORGED.items() for fault in each]
)
def test_each_fault_alone(tmp_path, verdict, fault):
    assert verdicts(forge(tmp_path, **fault)) == {verdict}


def test_what_is_unusual_and_allowed(tmp_path):
    old = "Metadata-Version: 2.1\r\nName: Demo\r\nVersion: 1\r\nLicense-File: L\r\n\r\nText\r\n"
    files = {f"{INFO}/METADATA": old, "demo/模型, 1.py": "", "demo-1.0.data/scripts/x": ""}
    wheel = append(append(forge(tmp_path, files), "demo/"), f"{INFO}/RECORD.jws")

    assert not findings(wheel)


def commented():
    entry = zipfile.ZipInfo("demo/")
    entry.comment = b"hello"
    return entry


def streamed(data):
    """Rewrites a zip file as if to a pipe, which gives every entry a data descriptor."""

    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(pipe := Pipe(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    return pipe.getvalue()


@pytest.mark.parametrize(
    ("verdict", "damage"),
    [
        ("archive-unreadable", lambda data: b""),
        ("archive-unreadable", lambda data: b"<html>Not found</html>"),
        ("archive-unreadable", lambda data: data[: len(data) // 2]),
        ("archive-layout", lambda data: b"#!/bin/sh\n" + data),
        ("archive-layout", lambda data: data + b"more"),
        ("archive-layout", lambda data: data.replace(b"__init__", b"__main__", 1)),
        ("archive-layout", streamed),
        ("archive-damaged", lambda data: data[:5000] + b"\0\0" + data[5002:]),
    ],
)
def test_damage(tmp_path, verdict, damage):
    wheel = forge(tmp_path, {"demo/data": MEBIBYTE})
    wheel.write_bytes(damage(wheel.read_bytes()))

    assert verdicts(wheel) == {f"error {verdict}"}


def test_entries_that_pypi_refuses(tmp_path):
    squeezed = append(forge(tmp_path), "demo/x", compress_type=zipfile.ZIP_BZIP2)
    assert "error archive-method" in verdicts(squeezed)
    assert verdicts(append(forge(tmp_path), "demo/__init__.py")) == {"error archive-duplicate"}
    assert verdicts(append(forge(tmp_path), commented())) == {"error archive-layout"}


def test_zip64_passes_until_its_end_record_lies(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    wheel = forge(tmp_path)
    assert not findings(wheel)

    data = bytearray(wheel.read_bytes())
    data[data.rindex(b"PK\6\6") + 24] += 1
    wheel.write_bytes(data)
    assert verdicts(wheel) == {"error archive-layout"}


def test_a_bomb_is_not_read_whether_or_not_it_admits_its_size(tmp_path):
    wheel = forge(tmp_path, {"demo/zeros": bytes(65 << 20)})
    assert verdicts(wheel) == {"error archive-expansion"}

    wheel.write_bytes(wheel.read_bytes().replace(struct.pack("<I", 65 << 20), bytes([9, 0, 0, 0])))
    assert "error archive-damaged" in verdicts(wheel)


def test_a_huge_directory_is_not_read_and_a_huge_wheel_is_noted(tmp_path):
    wheel = forge(tmp_path)
    with wheel.open("r+b") as file:
        file.seek(101 << 20)
        file.write(b"PK\5\6" + struct.pack("<4x2H2IH", 1, 1, 101 << 20, 0, 0))
    assert verdicts(wheel) == {"error over-limit"}

    large = append(forge(tmp_path), "demo/large", bytes(101 << 20))
    assert "warning size-pypi" in verdicts(large)


def test_the_command_reports_everything_at_once(tmp_path):
    good = forge(tmp_path / "good")
    bad = forge(tmp_path, {"../\x1b[2J": ""}, version="1+x", tag="py3-none-linux_x86_64")
    (scratch := tmp_path / "scratch").mkdir()
    options = {"check": False, "cwd": scratch, "env": {"TMPDIR": str(scratch)}}

    assert bazelwheel("check", good).stdout == "Errors: 0. Warnings: 0.\n"
    text = bazelwheel("check", "--install", bad, **options)
    assert (text.returncode, "\x1b" in text.stdout) == (1, False)
    found = json.loads(bazelwheel("check", "--json", good, bad, **options).stdout)["findings"]
    assert [list(each) for each in found] == [["code", "severity", "wheel", "path", "message"]] * 4
    assert {each["wheel"] for each in found} == {str(bad)}
    assert sorted(tmp_path.iterdir()) == [bad, good.parent, scratch]
    assert not list(scratch.iterdir())
    assert bazelwheel("check", tmp_path / "absent.whl", check=False).returncode == 2


def test_the_size_budget_comes_from_the_option_or_the_project(tmp_path):
    wheel = forge(tmp_path)
    pyproject = '[project]\nname = "Demo"\n[tool.bazelwheel]\nmax-size = "0.1 kB"\n'
    (tmp_path / "pyproject.toml").write_text(pyproject)

    assert "error[size-budget]" in bazelwheel("check", wheel, cwd=tmp_path, check=False).stdout
    bazelwheel("check", "--max-size=1MB", wheel, cwd=tmp_path)
