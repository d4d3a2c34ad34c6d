"""A lock gives the wheels of a pypi_cc_library, with all that they depend on."""

import pytest

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import locked_wheels
from bazelwheel.target import named
from support.index import Index


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    needs = ["bw-linux; sys_platform == 'linux'", "bw-extra; extra == 'more'"]
    index.add("bw-top", {"top": ""}, needs)
    index.add("bw-linux", {"linux": ""}, ["BW_top"])
    index.add("bw-extra", {"extra": ""})
    monkeypatch.setenv("PIP_FIND_LINKS", str(index.folder))
    monkeypatch.setenv("PIP_NO_INDEX", "1")

    def run(wanted, target="manylinux_x86_64", edit=lambda text: text):
        lock, folder = tmp_path / "lock.txt", tmp_path / "out"
        lock.write_bytes(edit(index.lock()).encode())
        locked_wheels.unpack([wanted], lock, folder, named(target).with_python("3.12"), print)
        return sorted(each.name for each in folder.iterdir() if each.is_file())

    return run


def test_dependencies_are_followed_even_in_a_circle(unpack):
    assert unpack("bw-top") == ["linux", "top"]


def test_markers_are_judged_for_the_target_in_a_lock_from_windows(unpack):
    def saved_on_windows(text):
        return "\ufeff# Ünïcode\r\n--no-binary :none:\r\n" + text.replace("\n", "\r\n")

    assert unpack("bw-top[more]", "win_amd64", saved_on_windows) == ["extra", "top"]


@pytest.mark.parametrize(
    ("wanted", "old", "new", "message"),
    [
        ("bw-other", "", "", "does not pin bw-other with a hash"),
        ("bw-top>1", "", "", "does not pin bw-top>1 with"),
        ("bw-top", "bw-top==1.0", "bw-top==1.0; os_name == 'nt'", "for manylinux_x86_64"),
        ("bw-top", "bw-top==1.0", "bw top", "'bw top' is not a requirement"),
    ],
)
def test_a_lock_that_does_not_serve(unpack, wanted, old, new, message):
    with pytest.raises(BazelwheelError, match=message):
        unpack(wanted, edit=lambda text: text.replace(old, new))
