"""Planning and patching binaries for Windows, here ones that were linked the way MSVC does."""

import ast
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import package_init, paths
from bazelwheel.wheel.zip_writer import Member
from support.foreign import dll, imported_dlls, llvm, pyd
from support.planning import Tree, shipped


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path, "windows")


def paths_of(plan):
    return sorted(re.sub("-[0-9a-f]{8}", "-*", entry.path) for entry in shipped(plan))


def test_dlls_are_renamed_and_their_folder_is_added(tree):
    tree.add("pkg/__init__.py", b"")
    tree.add("pkg/sub/_core.pyd", pyd({"A.DLL": "f", "KERNEL32.dll": "k", "python3.dll": "p"}))
    first = tree.add("a.dll", dll("a.dll", needs={"b.dll": "g"}), placed=False)
    second = tree.add("B.dll", dll("b.dll", ["g"]), placed=False)
    inputs = {"libraries": [first], "graft": [second]}
    plan, installed = tree.plan(**inputs), tree.install(**inputs)
    (a,), (b,) = (list(installed.glob(f"pkg.libs/{name}-*.dll")) for name in "ab")

    assert plan.linking.tags.platforms == ("win_amd64",)
    assert plan.linking.searching_packages == {"pkg/__init__.py": ["pkg.libs"]}
    assert imported_dlls(installed / "pkg/sub/_core.pyd") == [a.name, "KERNEL32.dll", "python3.dll"]
    assert imported_dlls(a) == [b.name]


def test_what_no_package_can_help_gets_copies(tree):
    library = tree.add("x.dll", dll(), placed=False)
    tree.add("_core.pyd", pyd({"x.dll": "f"}))
    tree.add("pkg/__init__.py", b"")
    tree.add("pkg/bin/tool.exe", dll("tool.exe", needs={"x.dll": "g"}))
    plan = tree.plan(graft=[library])

    assert [path for path in paths_of(plan) if path.endswith(".dll")] == [
        "pkg/bin/x-*.dll",
        "x-*.dll",
    ]
    assert not plan.linking.searching_packages


def test_names_that_fit_in_no_padding_make_the_file_longer(tree):
    names = [f"{'long' * 40}{index}.dll" for index in range(8)]
    tree.add("_core.pyd", pyd({name: f"f{index}" for index, name in enumerate(names)}))
    libraries = [tree.add(name, dll(name), placed=False) for name in names]
    module = tree.install(graft=libraries) / "_core.pyd"

    assert module.stat().st_size > (tree.site / "_core.pyd").stat().st_size
    assert sorted(imported_dlls(module)) == sorted(
        file.name for file in module.parent.glob("*.dll")
    )
    assert "PyInit__core" in llvm("llvm-readobj", "--coff-exports", module)


def test_a_dll_that_needs_no_change_keeps_its_bytes(tree):
    file = tree.add("x.dll", dll(needs={"KERNEL32.dll": "k"}))

    assert (tree.install() / "x.dll").read_bytes() == file.read_bytes()


def test_a_dll_from_another_wheel_is_searched_there(tree):
    tree.add("pkg/__init__.py", b"")
    tree.add("pkg/_core.pyd", pyd({"cudart64_12.dll": "f"}))
    plan = tree.plan(exclude_libs={"CUDART*.dll": "nvidia/bin"})

    assert plan.linking.searching_packages == {"pkg/__init__.py": ["nvidia/bin"]}


@pytest.mark.parametrize(
    ("needs", "options", "message"),
    [
        ({"MSVCP140.dll": "f"}, {}, "needs msvcp140.dll, which is not among the inputs"),
        ({"python312.dll": "f"}, {"python": "cp311"}, "links to the DLL of cp312"),
        (
            {"python3.dll": "PyUnicode_New"},
            {"abi": "cp39-abi3"},
            "PyUnicode_New, outside the stable",
        ),
    ],
)
def test_what_would_not_load_is_refused(tree, needs, options, message):
    tree.add("_core.pyd", pyd(needs))

    assert message in tree.failure(**options)


@pytest.mark.parametrize(
    "path", ["pkg/aux.py", "NUL/a", "pkg/Com1.tar.gz", "a./b", "a ", "a:b", "a?"]
)
def test_names_that_windows_cannot_hold(path):
    member = Member(path, "//:t", False, 0, 0, "")

    assert paths.admit([member]) == [member]
    with pytest.raises(BazelwheelError, match="Windows"):
        paths.admit([member], is_for_windows=True)


_STARTS = ["#!/bin/python", "# coding: latin-1", "", "'doc'", '"""a\n\nb"""  # c', "('x'\n'y')"]
_FUTURES = ["", "from __future__ import annotations", "from __future__ import (\n  division,\n)"]
_CODE = ["", "import os", "@wraps\ndef f(): pass", "'a'.upper()", "if x:\n    y = 'é'", "# end"]


@given(*map(st.sampled_from, (_STARTS, _FUTURES, _CODE, ["\n", "\r\n", "\r"], ["", "\ufeff"])))
@example("'doc'", "", "", "\n", "")
def test_the_search_comes_before_all_code_and_changes_none(start, future, code, ending, mark):
    text = "\n".join(filter(None, [start, future, code])).replace("\n", ending)
    source = (text if "latin" in start else mark + text).encode()
    (edit,) = package_init.edits({"pkg/__init__.py": ["pkg.libs", "é"]}, {}).values()
    edited = edit(source)
    compile(edited, "__init__.py", "exec", dont_inherit=True)
    before, after = ([ast.dump(node) for node in ast.parse(each).body] for each in (source, edited))
    first = ("'" in start or '"' in start) + bool(future)

    assert after[:first] + after[first + 3 :] == before
    assert "'../pkg.libs'" in after[first]
    assert "'../é'" in after[first]


def test_a_dll_in_another_install_scheme_is_refused(tree):
    tree.add("pkg/__init__.py", b"")
    tree.add("pkg/_core.pyd", pyd({"x.dll": "f"}))
    tree.add(".data/data/bin/x.dll", dll())

    assert "no search path can lead there" in tree.failure()
