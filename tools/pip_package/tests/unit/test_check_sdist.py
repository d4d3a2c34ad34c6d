"""`check` reports what PyPI or pip would refuse in an sdist."""

import json
import random
import tarfile

import pytest

from bazelwheel.examine import opened_sdist
from support.commands import CHECKOUT, bazelwheel, module
from support.forging import findings, forge, forge_sdist, verdicts


def entry(name="demo-1.0/odd", **fields):
    """Returns the arguments with which `forge_sdist` adds a tar header with these fields."""
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return {"entries": [info]}


# Each code maps to the arguments of `forge_sdist` that must cause it and nothing else.
FORGED = {
    "sdist-name": [
        {"name": name}
        for name in ("Demo-1.0.tar.gz", "demo-1.0.0.tar.gz", "demo-2.tar.gz", "demo-1.0.zip")
    ],
    "sdist-layout": [
        {"files": {"other/file": ""}},
        {"files": {"demo-1.0/pyproject.toml": None}},
        entry(type=tarfile.FIFOTYPE),
        entry(type=tarfile.GNUTYPE_SPARSE),
    ],
    "path-unsafe": [
        {"files": {"demo-1.0/a/../b": ""}},
        entry(type=tarfile.SYMTYPE, linkname="../../outside"),
        entry(type=tarfile.LNKTYPE, linkname="/outside"),
    ],
    "metadata-invalid": [
        {"files": {"demo-1.0/PKG-INFO": None, "demo-1.0/demo.egg-info/PKG-INFO": "Name: demo"}},
        {"metadata": "\n" + "x" * (2 << 20)},
        {"metadata": "Project-URL: Home, https://example.com:99999"},
    ],
    "description": [{"metadata": "\nA `link`_ to nowhere"}],
    "license-file-missing": [{"metadata": "License-File: LICENSE"}],
    "over-limit": [entry(size=5 << 30), entry(pax_headers={"comment": "x" * (1 << 20)})],
}


@pytest.mark.parametrize(
    ("code", "fault"), [(code, fault) for code, each in FORGED.items() for fault in each]
)
def test_each_fault_alone(tmp_path, code, fault):
    assert verdicts(forge_sdist(tmp_path, **fault)) == {f"error {code}"}


def test_what_is_unusual_and_allowed(tmp_path):
    files = {"demo-1.0/vendor/x/PKG-INFO": "", f"demo-1.0/{'模型' * 40}/LICENSE": ""}
    link = entry("demo-1.0/vendor/link", type=tarfile.SYMTYPE, linkname="../pyproject.toml")

    assert not findings(
        forge_sdist(tmp_path, files, f"License-File: {'模型' * 40}/LICENSE", **link)
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"<html>Not found</html>",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4],
        lambda data: data[:50_000] + b"\0\0" + data[50_002:],
    ],
)
def test_damage(tmp_path, damage):
    sdist = forge_sdist(tmp_path, {"demo-1.0/data": random.Random(0).randbytes(100_000)})
    sdist.write_bytes(damage(sdist.read_bytes()))

    assert verdicts(sdist) == {"error archive-unreadable"}


def test_too_many_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(opened_sdist, "MAX_ENTRIES", 2)

    assert not findings(forge_sdist(tmp_path))
    assert verdicts(forge_sdist(tmp_path, {"demo-1.0/third": ""})) == {"error over-limit"}


def test_the_command_takes_a_whole_dist_folder(tmp_path):
    module("hatchling", "build", "--target=sdist", f"--directory={tmp_path}", cwd=CHECKOUT)
    (tmp_path / f"{forge(tmp_path).name}.publish.attestation").write_text("{}")
    assert bazelwheel("check", *tmp_path.iterdir()).stdout == "Errors: 0. Warnings: 0.\n"

    misnamed = forge_sdist(tmp_path, name="Demo-1.0.tar.gz")
    result = bazelwheel("check", "--json", "--install", misnamed, check=False)
    wrong_name, skipped = json.loads(result.stdout)["findings"]
    assert result.returncode == 1
    assert wrong_name["message"].startswith("The sdist is not named demo-1.0.tar.gz")
    assert skipped["code"] == "install-skipped"
    assert "only `check` reads" in bazelwheel("inspect", misnamed, check=False).stderr
