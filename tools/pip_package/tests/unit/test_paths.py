"""Tests which paths may enter a wheel, and which collide."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel import manifest
from bazelwheel.wheel.paths import admit
from bazelwheel.wheel.zip_writer import Member


def member(path, content="", origin="//:target", executable=False):
    return Member(path, origin, executable, size=0, crc32=0, sha256=content)


@given(st.lists(st.sampled_from(["a", "b/a", "b/c", "é", "d e/f"])))
def test_sorts_and_drops_exact_copies(paths):
    assert [each.path for each in admit(map(member, paths))] == sorted(set(paths))


def test_copy_that_is_executable_wins():
    assert admit([member("a", origin="2", executable=True), member("a", origin="1")])[0].executable


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("a", "a"),
        ("É", "é"),
        ("\u00e9", "e\u0301"),
        ("Pkg/a", "pkg/b"),
        ("a", "a/b/c"),
        ("A", "a/b"),
    ],
)
def test_collisions(first, second):
    with pytest.raises(BazelwheelError, match=r"//:one.*//:two|//:two.*//:one"):
        admit([member(first, "1", "//:one"), member(second, "2", "//:two")])


@pytest.mark.parametrize(
    "path",
    [
        "a\nb",
        "a\\b",
        "a\udcff",
        "x-1.dist-info/RECORD",
        "x-1.data/scripts/a",
        "a" * 256,
        "a/" * 600 + "a",
    ],
)
def test_refused_names(path):
    with pytest.raises(BazelwheelError, match="//:target"):
        admit([member(path)])


def test_directory_with_a_loop_is_refused(tmp_path):
    (tmp_path / "tree").mkdir()
    for name in "ab":
        (tmp_path / "tree" / name).symlink_to(".")

    with pytest.raises(BazelwheelError, match=r"//:t.*nested"):
        manifest.expanded([manifest.Entry(str(tmp_path / "tree"), "//:t", "pkg")])
