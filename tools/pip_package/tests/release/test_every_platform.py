"""The combinations of platforms, Pythons and kinds of wheel that are too slow for every change."""

import re

import pytest

from bazelwheel.target import TARGETS
from support import everywhere
from support.commands import CHECKOUT, bazelwheel
from support.foreign import assert_pages_are_hashed, assert_signed, load_commands
from support.workspace import Project, new_workspace, write

pytestmark = pytest.mark.release

EVERY = ",".join(target.name for target in TARGETS)
PLUGIN = """
    cc_import(name = "prebuilt", shared_library = ":answer")
    cc_binary(name = "answer", srcs = ["answer.c"], linkshared = True)
    py_extension(
        name = "plugin/third", srcs = ["//base:module.cc"], local_defines = ["MODULE=third"],
        copts = ["-Ibase"], dynamic_deps = ["//base:engine"], deps = ["//base:engine_code"],
    )
    py_extension(name = "ext", srcs = ["//common:module.c"], deps = [":prebuilt"])
    wheel_test(name = "test", wheel = ":wheel", srcs = ["check.py"])
"""
PLUGIN_FILES = {
    "answer.c": "int value(void) { return 42; }",
    "plugin/__init__.py": "",
    "check.py": """
        import unittest

        class Plugin(unittest.TestCase):
            def test_it_shares_the_library_of_its_base(self):
                from plugin import third
                from pkg import first
                assert [third.count(), first.count()] == [1, 2]
                assert third.codes_agree() and third.caught()

            def test_a_module_outside_any_package_finds_an_imported_library(self):
                import ext
                assert ext.value() == 42
    """,
}


def test_two_folders_give_the_same_bytes(tmp_path):
    results = []
    for folder in ("first", "some/other place"):
        with new_workspace(tmp_path / folder) as root:
            project = everywhere.copy_to(root / "everywhere")
            everywhere.build_all(project, "--platform", EVERY, "--no-test")
            results.append({file.name: file.read_bytes() for file in project.glob("dist*/*")})

    assert len(results[0]) == 2 * len(TARGETS)
    assert [name for name in results[0] if results[0][name] != results[1][name]] == []


def test_a_plugin_for_single_pythons(workspace, tmp_path):
    base = everywhere.copy_to(workspace / "base")
    build = (base / "BUILD").read_text().partition("\n")
    public = 'package(default_visibility = ["//visibility:public"])\nexports_files(["module.cc"])\n'
    write(base, {"BUILD": build[0] + "\n" + public + build[2]})
    wheel = 'base = "//base:wheel", deps = ["plugin/__init__.py", ":plugin/third", ":ext"]'
    metadata = 'version = "1.0"\ndynamic = ["dependencies"]'
    plugin = Project(workspace / "plugin").define(
        PLUGIN, wheel, PLUGIN_FILES, name="plugin", project=metadata
    )
    platforms = "manylinux_aarch64,musllinux_x86_64,win_amd64,macosx_arm64"
    rows = everywhere.build_all(plugin.folder, "--platform", platforms, "--python", "3.12,3.14t")
    modules = [
        next(name for name in each.payload if name.startswith("ext.")) for _, each, _, _ in rows
    ]

    assert [tests.partition(" under")[0] for *_, tests in rows] == ["passed"] * 6 + [
        "built, not run"
    ] * 2
    assert modules == [
        suffix.format(version)
        for suffix in (
            "ext.cpython-{}-aarch64-linux-gnu.so",
            "ext.cpython-{}-x86_64-linux-musl.so",
            "ext.cp{}-win_amd64.pyd",
            "ext.cpython-{}-darwin.so",
        )
        for version in ("312", "314t")
    ]
    assert not [
        name for _, each, _, _ in rows for name in each.payload if re.search(r"engine|c\+\+", name)
    ]
    third = everywhere.unpacked(rows[-1][1], tmp_path) / "plugin/third.cpython-314t-darwin.so"
    assert "@loader_path/../pkg.libs/libengine.dylib" in load_commands(third, "LC_LOAD_DYLIB")


def test_axletree_for_windows_and_macos(tmp_path):
    options = ["--platform", "win_amd64,macosx_arm64,macosx_x86_64", "--python", "3.12"]
    rows = everywhere.build_all(CHECKOUT / "runtime", "-o", CHECKOUT / "dist", *options)
    bazelwheel("check", *(wheel.path for _, wheel, _, _ in rows))

    assert [tests for *_, tests in rows] == ["passed under Wine", *["built, not run"] * 2]
    for platform, wheel, _, _ in rows[1:]:
        folder = everywhere.unpacked(wheel, tmp_path / platform)
        for name in (each for each in wheel.payload if each.endswith((".so", ".dylib"))):
            (assert_pages_are_hashed if "openblas" in name else assert_signed)(folder / name)
