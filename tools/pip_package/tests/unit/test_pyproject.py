"""Tests reading pyproject.toml: its settings, its metadata and a dynamic version."""

import email
import re
import tomllib
from pathlib import Path

import pytest
from packaging.version import Version

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings import document, dynamic_version, table
from bazelwheel.wheel import core_metadata

PYPROJECT = Path("pyproject.toml")


def settings(text):
    return table.parse(tomllib.loads(f"[tool.bazelwheel]\n{text}"), PYPROJECT)


def read_metadata(text, **data):
    parsed = tomllib.loads(f'[project]\nname = "pkg"\nversion = "1"\n{text}')
    return core_metadata.read(parsed, PYPROJECT, data, None)


def resolve_version(folder, content, source, stamp=""):
    (folder / "file").write_bytes(content)
    (folder / "stamp").write_text(stamp)
    parsed, data = {"project": {"dynamic": ["version"]}}, {"file": folder / "file"}
    return dynamic_version.resolve(parsed, PYPROJECT, source, data, folder / "stamp")


@pytest.mark.parametrize(
    ("text", "size"), [("15", 15), ('"15 MB"', 15_000_000), ('"1.5GiB"', 3 << 29), ('"2 kb"', 2000)]
)
def test_sizes(text, size):
    assert settings(f"max-size = {text}").max_size == size


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_size = 1", "Did you mean max-size?"),
        ("zzz = 1", "Use one of target, plugins"),
        ("manylinux = 2.17", 'such as "2_17"'),
        ("manylinux = 2_17", 'such as "2_17"'),
        ("max-size = true", 'such as "15 MB"'),
        ('max-size = "1,5 MB"', 'such as "15 MB"'),
        ('compression = "best"', '"fast", "balanced" or "small"'),
        ('target = "--flag"', "a Bazel label"),
        ('exclude-libs = ["libx.so"]', "a table"),
        ('exclude-libs = { a = "../up" }', "a table"),
        ('exclude-libs = { a = "/usr/lib" }', "a table"),
        ('exclude-libs = { libx.so = "" }', "a table"),
        ('version = { path = "x" }', "file ="),
        ('version = { tag = "v" }', 'tag = "v*"'),
        ('dynamic = { version = { file = "a" } }', "other than the name and version"),
        ('dynamic = { readme = "README.md" }', 'to { file = "PATH" }'),
    ],
)
def test_bad_settings(text, message):
    with pytest.raises(BazelwheelError, match=re.escape(message)):
        settings(text)


def test_glibc_version_with_a_dot():
    assert settings('manylinux = "2.28"').manylinux == "2_28"


@pytest.mark.parametrize(
    "name", ["tool.bazel-wheel", "tools.bazelwheel", "tool.Bazelwheel", "bazelwheel"]
)
def test_misspelled_table(name):
    with pytest.raises(BazelwheelError, match=rf"\[{name}\]\n  Did you mean \[tool.bazelwheel\]"):
        table.parse(tomllib.loads(f"[{name}]"), PYPROJECT)


def test_other_tables_are_left_alone():
    tables = "[tool.bazel]\n[tool.cibuildwheel]\n[dependency-groups]\nbazelwheel = []"
    assert table.parse(tomllib.loads(tables), PYPROJECT) == table.Settings()


def test_all_bad_settings_are_reported_at_once():
    with pytest.raises(BazelwheelError, match=r"(?s)'one' is not.*'two' is not"):
        settings("one = 1\ntwo = 2")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_pyproject_as_editors_save_it(tmp_path, encoding):
    (tmp_path / PYPROJECT).write_bytes('a = """é\r\n"""\r\n'.encode(encoding))
    assert document.read(tmp_path / PYPROJECT) == {"a": "é\n"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n# \xe9", "line 2 is not UTF-8"),
        (b"a = ", "Correct the TOML"),
        (b"a = " + b"[" * 5000, "nested"),
        (b"#" * (2 << 20), "larger than 1 MiB"),
    ],
    ids=["encoding", "syntax", "nesting", "size"],
)
def test_unreadable_pyproject(tmp_path, content, message):
    (tmp_path / PYPROJECT).write_bytes(content)
    with pytest.raises(BazelwheelError, match=message):
        document.read(tmp_path / PYPROJECT)


def test_readme_with_a_byte_order_mark_and_crlf(tmp_path):
    (tmp_path / "readme").write_bytes("\ufeff# Título\r\n".encode())
    found = read_metadata('readme = "README.md"', **{"README.md": tmp_path / "readme"})

    assert found.files["METADATA"].decode().endswith("\n\n# Título\n")


def test_licence_table_leaks_no_scratch_path(tmp_path):
    (tmp_path / "COPYING").write_text("Terms")
    text = 'license = { file = "COPYING" }\nimport-names = ["pkg"]'
    found = read_metadata(text, COPYING=tmp_path / "COPYING")

    assert email.message_from_bytes(found.files["METADATA"])["License-File"] == "COPYING"
    assert found.files["licenses/COPYING"] == b"Terms"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('readme = "README.md"', "`data` attribute"),
        ('readme = "../../../../etc/passwd.md"', "`data` attribute"),
        (f'license = {{ file = "{__file__}" }}', "not among the inputs"),
        ('license-files = [""]', "bad pattern"),
        ('entry-points.console_scripts = { x = "a:b" }', "PEP 621 forbids"),
        ('license = "Mine"', "SPDX"),
        ('dependencies = ["a b"]', "a b"),
        ('descripton = "x"', "descripton"),
        ('scripts = { "../x" = "a:b" }', "not a valid entry point"),
        ('scripts = { x = "a:b\\n[evil]" }', "not a valid entry point"),
        ('scripts = { x = "module" }', "not a valid entry point"),
    ],
)
def test_bad_metadata(text, message):
    with pytest.raises(BazelwheelError, match=message):
        read_metadata(text)


@pytest.mark.parametrize(
    "content",
    [
        b"1.2\n",
        b"\xef\xbb\xbfv1.2\r\n",
        b"# c\r\n__version__: str = '1.2'  # x\r\n",
        b'VERSION = "1.2"',
        b"version: str\n__version__ = version = '1.2'",
    ],
)
def test_version_files(tmp_path, content):
    assert resolve_version(tmp_path, content, table.VersionSource(file="./file")) == Version("1.2")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "needs both of its settings"),
        (table.VersionSource(file="other"), "not among the rule's inputs"),
        (table.VersionSource(file="file"), "'next' is not a version"),
        (table.VersionSource(stamp="STABLE_OTHER"), "has no value"),
        (table.VersionSource(stamp="STABLE_GIT"), "'1.0-3-gabc' is not a version"),
    ],
)
def test_bad_dynamic_versions(tmp_path, source, message):
    with pytest.raises(BazelwheelError, match=message):
        resolve_version(tmp_path, b"next", source, "STABLE_GIT 1.0-3-gabc\n")


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("1.2.3", "1.2.4.dev5+gabc"),
        ("2.0rc1", "2.0rc2.dev5+gabc"),
        ("1.0.post1", "1.0.post2.dev5+gabc"),
        ("3.0.dev0", "3.0.dev5+gabc"),
        ("1.9+vendor.2", "1.10.dev5+gabc"),
    ],
)
def test_version_after_a_tag(tag, expected):
    assert dynamic_version.after_tag(Version(tag), 5, "gabc") == Version(expected) > Version(tag)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('authors = [{ email = "nobody" }]', "email address"),
        ('classifiers = ["Topic :: Nothing"]', "unknown classifier"),
        ('urls = { Home = "https://example.org:99999" }', "URL"),
        ('scripts = { "g++" = "a:b" }', "malformed entry"),
    ],
)
def test_what_pypi_refuses_gets_a_warning(text, message):
    (warning,) = read_metadata(text).warnings
    assert warning.startswith("not uploadable to PyPI: ")
    assert message in warning


@pytest.mark.parametrize(
    ("text", "shipped"),
    [("", True), ('license = { text = "BSD" }', True), ("license-files = []", False)],
)
def test_licence_files_with_usual_names_ship_by_default(tmp_path, text, shipped):
    (tmp_path / "terms").write_text("Terms")
    found = read_metadata(
        text, **dict.fromkeys(["COPYING", "COPYING~", "notes"], tmp_path / "terms")
    )

    assert list(found.files) == [*["licenses/COPYING"] * shipped, "METADATA"]
    assert (b"License-File: COPYING" in found.files["METADATA"]) == shipped
    assert not found.warnings


def test_author_with_only_an_address():
    people = '{ email = "a@example.org" }, { name = "B", email = "b@example.org" }'
    found = read_metadata(f"authors = [{people}]")
    assert b"Author-Email: a@example.org, B <b@example.org>\n" in found.files["METADATA"]
