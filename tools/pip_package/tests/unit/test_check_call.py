"""The public Python call, `bazelwheel.check`."""

import dataclasses
import inspect
import json
import re
import sys

import pytest

import bazelwheel
from support import commands
from support.commands import CHECKOUT, run
from support.forging import NATIVE, extension, forge, forge_sdist


def test_the_public_interface_stays_as_it_is():
    parameters = inspect.signature(bazelwheel.check).parameters.values()
    fields = [field.name for field in dataclasses.fields(bazelwheel.Finding)]

    assert bazelwheel.__all__ == ["Finding", "UsageError", "check"]
    assert set(bazelwheel.__all__) <= set(dir(bazelwheel))
    assert not hasattr(bazelwheel, "checks")
    assert [(each.name, each.kind.name) for each in parameters] == [
        ("path", "POSITIONAL_OR_KEYWORD"),
        ("max_size", "KEYWORD_ONLY"),
    ]
    assert fields == ["code", "severity", "wheel", "path", "message"]


def test_it_returns_what_the_command_prints_and_prints_nothing(tmp_path, capfd):
    files = {"demo/_core.so": extension("-Wl,-rpath,/opt", needs=("libx.so",))}
    wheel = forge(tmp_path, files, NATIVE, metadata="\nA `link`_ to nowhere")
    sdist = forge_sdist(tmp_path, name="Demo-1.0.tar.gz")
    printed = commands.bazelwheel("check", "--json", wheel, sdist, check=False).stdout
    capfd.readouterr()

    found = bazelwheel.check(wheel) + bazelwheel.check(str(sdist))

    assert capfd.readouterr() == ("", "")
    assert list(map(dataclasses.asdict, found)) == json.loads(printed)["findings"]
    assert [each.severity for each in found] == ["error", "error", "warning", "error"]
    assert all(isinstance(each, bazelwheel.Finding) for each in found)
    with pytest.raises(dataclasses.FrozenInstanceError):
        found[0].severity = "warning"


def test_only_the_argument_limits_the_size(tmp_path, monkeypatch):
    size = (wheel := forge(tmp_path)).stat().st_size
    pyproject = '[project]\nname = "demo"\n[tool.bazelwheel]\nmax-size = "1 B"\n'
    (tmp_path / "pyproject.toml").write_text(pyproject)
    monkeypatch.chdir(tmp_path)

    assert bazelwheel.check(wheel) == bazelwheel.check(wheel, max_size=size) == []
    assert [each.code for each in bazelwheel.check(wheel, max_size=size - 1)] == ["size-budget"]
    with pytest.raises(TypeError, match="max_size must be an int"):
        bazelwheel.check(wheel, max_size="15MB")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent.whl", "does not exist"), (".", "is not a file"), ("a.whl.asc", "only a signature")],
)
def test_a_path_with_nothing_to_check_raises(tmp_path, name, cause):
    (tmp_path / "a.whl.asc").touch()

    with pytest.raises(bazelwheel.UsageError, match=cause):
        bazelwheel.check(tmp_path / name)


def test_a_damaged_file_is_a_finding(tmp_path):
    (wheel := forge(tmp_path)).write_text("<html>Not found</html>")

    assert [(each.code, each.path) for each in bazelwheel.check(wheel)] == [
        ("archive-unreadable", "")
    ]


def test_importing_the_package_imports_nothing_else():
    code = "import sys; old = set(sys.modules); import bazelwheel; print(*set(sys.modules) - old)"
    source = {"PYTHONPATH": str(CHECKOUT / "tools/pip_package")}

    assert run(sys.executable, "-S", "-c", code, env=source).stdout == "bazelwheel\n"


def test_the_example_in_the_manual(tmp_path):
    manual = (CHECKOUT / "docs/checking.md").read_text()
    (example,) = re.findall(r"(?s)```python\n(.*?)```", manual)

    forge(tmp_path / "dist")
    assert run(sys.executable, "-c", example, cwd=tmp_path).stdout == ""

    forge(tmp_path / "dist", version="1.0+cpu")
    result = run(sys.executable, "-c", example, cwd=tmp_path, check=False)
    assert result.returncode == 1
    assert result.stdout.startswith("error version-local ")
    assert "Traceback" not in result.stderr
