"""Tests migrating from a py_wheel target of rules_python."""

import pytest

from bazelwheel.errors import UsageError
from bazelwheel.migrate.static.values import strings_in
from support.migrating import Migrated

LOAD = 'load("@rules_python//python:packaging.bzl", "py_wheel")\n'


def migrate_wheel(tmp_path, attributes, files=(), before="", **options):
    """Migrates a py_wheel in the package //python. `before` is Starlark to put above it."""
    name = "" if "distribution" in attributes else 'distribution = "demo", '
    version = "" if "version =" in attributes else 'version = "1.0", '
    build = f'{LOAD}{before}\npy_wheel(name = "wheel", {name}{version}{attributes})\n'
    files = {"WORKSPACE": "", "python/BUILD": build, **dict(files)}
    return Migrated(tmp_path, files, "python", **options)


def test_metadata_and_its_files(tmp_path):
    migrated = migrate_wheel(
        tmp_path,
        """summary = "One line", classifiers = CLASSIFIERS, description_file = "//:README.md",
        console_scripts = {"old": "demo:old"},
        entry_points = {"console_scripts": ["new = demo:new"]},
        requires_file = "needs.txt", extra_requires_files = {":test.txt": "test"}, compress = True,
        extra_distinfo_files = {"//:LICENSE": "LICENSE", "a.json": "a.json"}, abi = "abi3",
        python_tag = "cp39", data_files = {"tool": "scripts/tool"}""",
        {
            "names.bzl": 'NAMES = ["Programming Language :: " + each for each in ["C", "C++"]]\n',
            "README.md": "# Demo\n",
            "LICENSE": "Mine\n",
            "python/needs.txt": "attrs\n",
            "python/test.txt": "--index-url https://example.org\npytest\n",
        },
        before='load("//:names.bzl", CLASSIFIERS = "NAMES", "NAMES")',
    )

    info = migrated.dist_info()
    assert info["METADATA"].decode().splitlines()[1:] == [
        "Name: demo",
        "Version: 1.0",
        "Summary: One line",
        "Classifier: Programming Language :: C",
        "Classifier: Programming Language :: C++",
        "Requires-Dist: attrs",
        "Provides-Extra: test",
        'Requires-Dist: pytest; extra == "test"',
        "Description-Content-Type: text/markdown",
        "License-File: LICENSE",
        "",
        "# Demo",
    ]
    assert info["entry_points.txt"] == b"[console_scripts]\nnew = demo:new\nold = demo:old\n"
    assert migrated.settings["target"] == ":pip_package"
    assert migrated.document["build-system"]["build-backend"] == "bazelwheel.backend"
    assert (migrated.rule["abi"], migrated.rule["data_files"]) == (
        "cp39-abi3",
        {"tool": "scripts/tool"},
    )
    assert "a.json" in migrated.left_out
    assert "`compress`" in migrated.left_out


def test_selects_become_attributes_of_the_rule(tmp_path):
    migrated = migrate_wheel(
        tmp_path,
        """distribution = select({":gpu": "demo-gpu", "//conditions:default": "demo"}),
        requires = BASE + select({":gpu": ["cuda"], "//conditions:default": []}),
        summary = select({":mac": "Mac", ":linux": "Linux"})""",
        before='BASE = ["attrs"]',
    )

    old = migrated.targets()["wheel"]
    assert all(migrated.rule[name] == old[name] for name in ("distribution", "requires"))
    assert migrated.output.count("requires = BASE + select(") == 1
    assert migrated.project == {
        "name": "demo",
        "dynamic": ["dependencies"],
        "description": "Linux",
    } | {"version": "1.0"}
    assert "select() in `summary`" in migrated.left_out


@pytest.mark.parametrize(
    ("version", "stamp", "is_whole"),
    [
        ("{BUILD_EMBED_LABEL}", "BUILD_EMBED_LABEL", True),
        ("{STABLE_RELEASE}", "STABLE_RELEASE", True),
        ("1.{BUILD_TIMESTAMP}", "STABLE_VERSION", False),
    ],
)
def test_stamped_version(tmp_path, version, stamp, is_whole):
    migrated = migrate_wheel(tmp_path, f'version = "{version}"')

    assert migrated.settings["version"] == {"stamp": stamp}
    assert (version not in migrated.left_out) == is_whole


@pytest.mark.parametrize(
    ("version", "command"),
    [
        ("VERSION", "echo '2.5' > $@"),
        ('"%s.1" % VERSION', "echo '2.5.1' > $@"),
        ('"$(VERSION)"', "echo '$(VERSION)' > $@"),
        ('select({":a": "3"})', "echo '3' > $@"),
    ],
)
def test_version_that_bazel_knows_keeps_its_source(tmp_path, version, command):
    files = {"python/version.bzl": 'VERSION = "2.5"'}
    migrated = migrate_wheel(
        tmp_path, f"version = {version}", files, 'load(":version.bzl", "VERSION")'
    )

    assert migrated.settings["version"] == {"file": "wheel_version.txt"}
    assert migrated.rule["data"] == [":wheel_version"]
    assert "".join(strings_in(migrated.targets()["wheel_version"]["cmd"])) == command
    assert "2.5" not in migrated.output


@pytest.mark.parametrize(
    ("prefixes", "strip_prefix", "imports"),
    [
        (["python/"], None, None),
        (["python/src"], "src", None),
        (["python", "python/src"], None, None),
        (["python/dist", "python/src"], ["dist", "src"], None),
        ([], None, [".."]),
        (["python/src/", "generated"], None, ["src", "../generated", ".."]),
    ],
)
def test_paths_start_where_they_did(tmp_path, prefixes, strip_prefix, imports):
    migrated = migrate_wheel(tmp_path, f'deps = [":lib"], strip_path_prefixes = {prefixes}')

    assert migrated.rule.get("strip_prefix") == strip_prefix
    assert migrated.targets().get("wheel_roots", {}).get("imports") == imports
    assert migrated.rule["deps"] == [":wheel_roots" if imports else ":lib"]


MACRO = {
    "WORKSPACE": "",
    "wheels.bzl": f"""{LOAD}load("@other//:defs.bzl", "AUTHOR")
def wheels(name, variants, **kwargs):
    for variant in variants:
        py_wheel(
            name = "{{}}_{{}}".format(name, variant),
            author = AUTHOR,
            distribution = name + "-" + variant,
            requires = select({{"//:a": [variant], "//conditions:default": []}}),
            **kwargs
        )
""",
    "BUILD": 'load(":wheels.bzl", "wheels")\nwheels("demo", ["cpu", "gpu"], version = "3")\n',
}


def test_one_of_several_within_a_macro(tmp_path):
    migrated = Migrated(tmp_path, MACRO, source="//:demo_gpu")

    assert (migrated.project["name"], migrated.project["version"]) == ("demo-gpu", "3")
    assert strings_in(migrated.rule["requires"]) == ["gpu"]
    assert "`AUTHOR` from @other//:defs.bzl" in migrated.left_out


@pytest.mark.parametrize("source", [None, "demo"])
def test_choices_are_listed(tmp_path, source):
    with pytest.raises(UsageError, match=r"--from with one of: :demo_cpu, :demo_gpu, setuptools"):
        Migrated(tmp_path, MACRO | {"setup.py": ""}, source=source)
    assert not (tmp_path / "pyproject.toml").exists()


def test_folder_with_the_py_wheel_is_named(tmp_path):
    with pytest.raises(UsageError, match="such as a/b"):
        Migrated(tmp_path, {"WORKSPACE": "", "a/b/BUILD": 'py_wheel(name = "x")'})
