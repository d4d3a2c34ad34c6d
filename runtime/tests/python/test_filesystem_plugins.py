"""Loading filesystem plugins, each a library that is compiled here."""

import ctypes
import itertools
import sys

import pytest
from programs import compile_plugin, edited_headers, run

import axletree as ax
from axletree.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
    UnimplementedError,
)

NUMBERS = itertools.count()


class Plugin:
    def __init__(self, folder, tweak="", edits=(), second=None):
        self.scheme = f"odd{next(NUMBERS)}"
        self.file = f"{self.scheme}://only"
        options = [f'-DSCHEME="{self.scheme}"', f"-DTWEAK={tweak}"]
        options += [f'-DSECOND="{second}"'] if second else []
        options += [edited_headers(folder, "filesystem_plugin.h", *edits)]
        self.path = compile_plugin("odd_filesystem.c", folder, *options)
        self.library = ctypes.CDLL(self.path)

    def load(self):
        ax.plugins.load_filesystem(self.path)
        return self

    def count(self, name):
        return ctypes.c_int.in_dll(self.library, name).value


def test_a_plugin_registers_and_gets_its_memory_back(tmp_path):
    plugin = Plugin(tmp_path).load()
    plugin.library.wipe_tables()
    assert ax.io.read_bytes(f"{plugin.scheme}:///a/..//./only") == b"hello"
    assert ax.io.listdir(f"{plugin.scheme}://") == ["only"]
    assert (plugin.count("live_allocations"), plugin.count("torn_down")) == (0, 1)


def test_what_is_omitted_is_built_from_the_rest_or_is_unimplemented(tmp_path):
    plugin = Plugin(tmp_path).load()
    assert (ax.io.size(plugin.file), ax.io.exists(plugin.file, f"{plugin.file}2")) == (5, False)
    with ax.io.open(plugin.file, "wb") as file:
        file.write(b"new")
        file.sync()
    with ax.io.open(plugin.file, "w") as file:  # Though the plugin cannot tell its position.
        file.write("new")
    for omitted in (ax.io.remove, ax.io.mkdir, ax.io.map_file):
        with pytest.raises(UnimplementedError, match="the plugin has no"):
            omitted(plugin.file)
    assert ax.io.remove_tree(f"{plugin.scheme}://", check=False)[:2] == (1, 1)
    with pytest.raises(ResourceExhaustedError, match="full"):
        ax.io.write_bytes(plugin.file, bytes(100))
    assert ax.io.read_bytes(plugin.file) == b"new"


def test_a_built_rename_that_fails_changes_nothing(tmp_path):
    for tweak, error in [("", UnimplementedError), ("ops->remove_file = refuse", UnavailableError)]:
        plugin = Plugin(tmp_path, f"has_other = 1; {tweak}").load()
        with pytest.raises(error):
            ax.io.rename(f"{plugin.scheme}://other", plugin.file)
        assert ax.io.read_bytes(plugin.file) == b"hello"


def test_a_failed_save_removes_no_file_that_cannot_be_read(tmp_path):
    plugin = Plugin(tmp_path, "ops->open_readable = NULL; ops->remove_file = refuse").load()
    with pytest.raises(ResourceExhaustedError):
        ax.io.write_bytes(plugin.file, bytes(100))
    assert plugin.count("refusals") == 0


def test_a_plugins_own_slot_comes_before_the_hosts(tmp_path):
    assert ax.io.size(Plugin(tmp_path, "ops->size = fixed_size").load().file) == 42


FEATURES = "AX_FILESYSTEM_OPS_FEATURES 1"
OLDER = [(r"  /\* The host builds these.*?codes\);", ""), (FEATURES, FEATURES[:-1] + "0")]
NEWER = [(r"(?=} ax_filesystem_ops;)", "void (*more)(void);"), (FEATURES, FEATURES[:-1] + "2")]
WIDER_ENTRY = [(r"(?=} ax_filesystem_entry;)", "ax_plugin_table locks;")]


@pytest.mark.parametrize(
    ("edits", "tweak"), [(OLDER, ""), (NEWER + WIDER_ENTRY, "ops->more = abort")]
)
def test_older_and_newer_plugins_load_with_a_warning(tmp_path, edits, tweak):
    plugin = Plugin(tmp_path, tweak, edits, second=f"second{next(NUMBERS)}")
    with pytest.warns(
        UserWarning, match="filesystem table has features [02], and axletree's has 1"
    ):
        plugin.load()
    assert (ax.io.size(plugin.file), ax.io.exists(plugin.file)) == (5, True)


def test_an_incompatible_plugin_is_refused(tmp_path):
    plugin = Plugin(tmp_path, edits=[("AX_READABLE_OPS_ABI 1", "AX_READABLE_OPS_ABI 2")])
    with pytest.raises(
        FailedPreconditionError, match="readable table has ABI 2, but axletree's has 1"
    ):
        plugin.load()
    assert plugin.scheme not in ax.io.schemes()


REGION = "entry->region = (ax_plugin_table)AX_PLUGIN_TABLE(region, AX_REGION_OPS)"


@pytest.mark.parametrize(
    ("tweak", "error", "message"),
    [
        ("plugin->allocate = NULL", FailedPreconditionError, "'allocate'"),
        ("plugin->free = NULL; live_allocations = 0", FailedPreconditionError, "'free'"),
        ("entry->filesystem.slots = NULL", FailedPreconditionError, "no filesystem table"),
        ("ops->set_up = NULL", FailedPreconditionError, "lacks 'set_up'"),
        ("ops->tear_down = NULL", FailedPreconditionError, "lacks 'tear_down'"),
        ("writable.tear_down = NULL", FailedPreconditionError, "writable table lacks 'tear_down'"),
        (REGION, FailedPreconditionError, "region table lacks 'data'"),
        ("entry->readable.slots = NULL", FailedPreconditionError, "no readable table"),
        ("release(entry->scheme); entry->scheme = NULL", InvalidArgumentError, "null"),
        ("entry->scheme[0] = 0", AlreadyExistsError, "scheme '': it is taken"),
        ('strcpy(entry->scheme, "gs")', AlreadyExistsError, "'gs'"),
        ("ops->set_up = fail_set_up", UnavailableError, "down"),
    ],
)
def test_a_faulty_plugin_is_refused_and_gets_its_memory_back(tmp_path, tweak, error, message):
    plugin = Plugin(tmp_path, tweak)
    with pytest.raises(error, match=message):
        plugin.load()
    assert (plugin.scheme in ax.io.schemes(), plugin.count("live_allocations")) == (False, 0)


def test_schemes_are_judged_separately(tmp_path):
    with pytest.raises(UnavailableError):
        Plugin(tmp_path, "ops->set_up = fail_set_up", second="survivor").load()
    assert ax.io.read_bytes("survivor://only") == b"hello"


def test_read_only_and_write_only_filesystems(tmp_path):
    reading = Plugin(tmp_path, "ops->open_writable = NULL; entry->writable.slots = NULL").load()
    writing = Plugin(tmp_path, "ops->open_readable = NULL; entry->readable.slots = NULL").load()
    ax.io.copy(reading.file, writing.file)
    for file, mode in ((reading.file, "w"), (writing.file, "r")):
        with pytest.raises(UnimplementedError):
            ax.io.open(file, mode)


@pytest.mark.parametrize("load", [ax.plugins.load_filesystem, ax.plugins.load_optimizer])
def test_what_is_no_plugin(tmp_path, load):
    with pytest.raises(NotFoundError, match="absent"):
        load(tmp_path / "absent.so")
    with pytest.raises(NotFoundError, match="has no ax_init_"):
        load(f"{ax.get_library_dir()}/libaxletree.so")


def test_installed_plugins_load_when_needed_and_a_broken_one_only_warns(tmp_path, monkeypatch):
    (tmp_path / "bad-1.dist-info").mkdir()
    (tmp_path / "bad-1.dist-info" / "METADATA").write_text("Name: bad\nVersion: 1\n")
    (tmp_path / "bad-1.dist-info" / "entry_points.txt").write_text(
        "[axletree.filesystems]\nb = no:X"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    program = """
import sys, warnings, axletree as ax
print("axletree_memory" in sys.modules)
with warnings.catch_warnings(record=True) as caught:
    print("mem" in ax.io.schemes(), len(caught))
"""
    assert run(sys.executable, "-c", program) == "False\nTrue 1\n"
    monkeypatch.setenv("AXLETREE_PLUGINS", "0")
    assert run(sys.executable, "-c", program) == "False\nFalse 0\n"
