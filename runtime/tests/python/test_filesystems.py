"""The conformance suite, for local files, the in-memory plugin and gs://."""

import errno
import io
import os
import pickle
import resource
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import axletree as ax
from axletree.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
)

fs = ax.io


@pytest.fixture(params=["local", "mem", "gs"])
def root(request, tmp_path):
    """A directory that has `file`, `empty/` and `full/inner`."""
    if request.param == "gs":
        path = request.getfixturevalue("store").root + "/top"
    else:
        path = f"mem://{uuid.uuid4()}" if request.param == "mem" else f"{tmp_path}/töp 1"
    fs.makedirs(f"{path}/empty")
    fs.mkdir(f"{path}/full")
    fs.write_bytes(f"{path}/file", b"0123456789")
    fs.write_bytes(f"{path}/full/inner", b"inner")
    return path


def is_flat(root):
    """An object store makes parents by itself, and moves directories."""
    return root.startswith("gs://")


def read(path):
    with fs.open(path, "rb") as file:
        return file.read()


def write(path, mode="wb"):
    fs.open(path, mode).close()


def append(path):
    write(path, "ab")


def names(path):
    return [name.removesuffix("/") for name in fs.listdir(path)]


LOOKING = [read, fs.read_bytes, fs.map_file, fs.stat, fs.size, fs.listdir, fs.check_directory]
REMOVING = [fs.remove, fs.rmdir, fs.remove_tree]
MAKING = [write, append, fs.mkdir]


def test_what_is_missing_is_not_found(root):
    for operation in LOOKING + REMOVING:
        with pytest.raises(NotFoundError, match="absent") as info:
            operation(f"{root}/absent")
        for error in (info.value, pickle.loads(pickle.dumps(info.value))):
            assert (type(error), str(error)) == (info.type, str(info.value))
            assert isinstance(error, FileNotFoundError)
            assert (error.errno, error.filename) == (errno.ENOENT, f"{root}/absent")
    for operation in MAKING:
        path = f"{root}/{operation.__name__}/child"
        if is_flat(root):
            operation(path)
            assert fs.stat(os.path.dirname(path)).is_directory
        else:
            with pytest.raises(NotFoundError):
                operation(path)


def test_a_path_through_a_file(root):
    for operation in [*LOOKING, *REMOVING, *MAKING, fs.makedirs]:
        for rest in ("child", "child/deeper"):
            with pytest.raises(FailedPreconditionError):
                operation(f"{root}/file/{rest}")


def test_paths_are_normalised(root):
    assert read(f"{root}//absent/../full/./inner") == b"inner"


def test_writing_truncates_and_appending_does_not(root):
    for name, mode, start, content in [
        ("new", "wb", 0, b"ab"),
        ("other", "ab", 0, b"ab"),
        ("file", "ab", 10, b"0123456789ab"),
        ("file", "wb", 0, b"ab"),
    ]:
        with fs.open(f"{root}/{name}", mode) as file:
            assert (file.tell(), file.write(b"ab"), file.tell()) == (start, 2, start + 2)
            file.flush()
            assert read(f"{root}/{name}") == content
    with pytest.raises(FailedPreconditionError, match="closed"):
        file.write(b"late")


def test_the_wrong_kind_of_entry(root):
    for operation in [read, write, append, fs.map_file, fs.size, fs.remove]:
        with pytest.raises(FailedPreconditionError):
            operation(f"{root}/empty")
    for operation in [fs.listdir, fs.rmdir, fs.makedirs, fs.check_directory]:
        with pytest.raises(FailedPreconditionError):
            operation(f"{root}/file")
    with pytest.raises(FailedPreconditionError):
        fs.rmdir(f"{root}/full")


def test_positional_reads_from_threads(root):
    with fs.open(f"{root}/file", "rb") as file, ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda offset: file.read_at(offset, 4), range(12)))
    assert parts == [b"0123456789"[offset : offset + 4] for offset in range(12)]


def test_regions(root):
    region = fs.map_file(f"{root}/file")
    fs.write_bytes(f"{root}/file", b"")
    assert (bytes(region), region.readonly) == (b"0123456789", True)
    with pytest.raises(InvalidArgumentError, match="empty"):
        fs.map_file(f"{root}/file")


def test_making_and_removing_directories(root):
    for name in ("empty", "file"):
        with pytest.raises(AlreadyExistsError):
            fs.mkdir(f"{root}/{name}")
    for _ in range(2):
        fs.makedirs(f"{root}/full/a/b")
    fs.rmdir(f"{root}/empty")
    assert (names(root), names(f"{root}/full")) == (["file", "full"], ["a", "inner"])
    assert (fs.stat(f"{root}/file"), fs.stat(f"{root}/full")) == ((10, False), (0, True))
    assert fs.remove_tree(root) == (0, 0, None)
    assert fs.remove_tree(root, check=False)[:2] == (0, 1)


@pytest.mark.parametrize("move", [fs.copy, fs.rename])
def test_copy_and_rename(root, move):
    failures = [("absent", "file", NotFoundError), ("file", "empty", FailedPreconditionError)]
    if move is fs.copy or not is_flat(root):
        failures.append(("full", "new", FailedPreconditionError))
    for source, target, error in failures:
        with pytest.raises(error):
            move(f"{root}/{source}", f"{root}/{target}")
    move(f"{root}/file", f"{root}/file")
    assert (names(root), read(f"{root}/file")) == (["empty", "file", "full"], b"0123456789")
    move(f"{root}/full/inner", f"{root}/file")
    assert (read(f"{root}/file"), fs.exists(f"{root}/full/inner")) == (b"inner", move is fs.copy)


def test_batch_existence(root):
    paths = [f"{root}/{name}" for name in ("file", "empty", "absent", "file/child")]
    assert [fs.exists(*paths[:count]) for count in range(5)] == [True, True, True, False, False]
    reasons = fs.check_paths(paths)
    assert reasons[:2] == [None, None]
    assert isinstance(reasons[2], NotFoundError)
    assert isinstance(reasons[3], FailedPreconditionError)


def test_files_are_ordinary_python_files(root):
    path = f"{root}/naïve #1?.txt"
    with fs.open(path, "w", newline="\r\n") as file:
        print("größe", "東京", sep="\n", file=file)
    with fs.open(path) as file:
        assert (isinstance(file, io.TextIOBase), list(file)) == (True, ["größe\n", "東京\n"])
    with fs.open(path, "wb") as file:
        np.savez(file, x=np.arange(50_000))
    with fs.open(path, "rb") as file:
        assert np.load(file)["x"][-1] == 49_999
    for mode, encoding in (("w+", "utf-8"), ("w", "klingon")):
        with pytest.raises((InvalidArgumentError, LookupError)):
            fs.open(f"{root}/file", mode, encoding=encoding)
    assert fs.size(f"{root}/file") == 10


def test_text_in_another_encoding_has_one_byte_order_mark(root):
    for mode in "wa":
        with fs.open(f"{root}/file", mode, encoding="utf-16") as file:
            file.write("東")
    assert read(f"{root}/file") == "東東".encode("utf-16")


def test_any_buffer_is_written_whole(root):
    for array in (np.arange(12.0).reshape(3, 4), np.arange(12)[::2], np.zeros((2, 0))):
        fs.write_bytes(f"{root}/file", array)
        assert read(f"{root}/file") == array.tobytes()


@pytest.mark.parametrize("size", [0, 1, 2, 5, 4096])
def test_the_end_is_that_of_the_open_file(root, size):
    fs.write_bytes(f"{root}/file", bytes(size))
    with fs.open(f"{root}/file", "rb") as file:
        if not is_flat(root):
            fs.remove(f"{root}/file")
        assert (file.seek(0, os.SEEK_END), len(file.read_at(0, 2**40))) == (size, size)


@pytest.mark.parametrize("root", ["local", "mem"], indirect=True)
def test_a_write_that_fails_midway_leaves_the_old_file(root, store):
    store.bucket.blob("source").upload_from_string(bytes(5 << 20))
    store.fault = lambda kind, path: 403 if store.count("download") == 2 else None
    with pytest.raises(PermissionError):
        fs.copy(f"{store.root}/source", f"{root}/file")
    assert (names(root), read(f"{root}/file")) == (["empty", "file", "full"], b"0123456789")


def test_a_scheme_alone_is_not_the_current_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in ("", "file://"):
        with pytest.raises(InvalidArgumentError):
            fs.remove_tree(path)


def test_weights_and_functions_go_to_any_scheme(root, tmp_path):
    ax.save_weights({"x": ax.ones(2)}, f"{root}/file")
    fs.copy(f"{root}/file", tmp_path / "copy")
    assert ax.load_weights(f"{root}/file")["x"].tolist() == [1, 1]
    assert fs.read_bytes(tmp_path / "copy") == fs.read_bytes(f"{root}/file")
    ax.save_function(ax.function(ax.exp).export(ax.TensorSpec((), ax.float64)), f"{root}/file")
    assert float(ax.load_function(f"{root}/file")(0.0)[0]) == 1


def test_a_local_save_that_fails_midway_leaves_the_old_file(tmp_path):
    (tmp_path / "old").write_bytes(b"whole")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(ResourceExhaustedError, match="old: "):
            ax.save_weights({"x": ax.ones(100_000)}, tmp_path / "old")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("old", b"whole")]


def test_local_links_and_permissions_survive(tmp_path):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "secret").touch(0o600)
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "folder").symlink_to(tmp_path / "kept")
    (tmp_path / "links" / "file").symlink_to(tmp_path / "kept" / "secret")
    fs.write_bytes(tmp_path / "links" / "file", b"new")
    assert fs.read_bytes(f"{tmp_path}/links/folder/../kept/secret") == b"new"
    fs.remove_tree(tmp_path / "links")
    secret = tmp_path / "kept" / "secret"
    assert (fs.read_bytes(f"file://{secret}"), secret.stat().st_mode & 0o777) == (b"new", 0o600)


def test_an_unknown_scheme_is_refused():
    with pytest.raises(InvalidArgumentError, match=r"s3://b/k: no filesystem.*gs, mem"):
        fs.stat("s3://b/k")


@pytest.mark.parametrize("ending", ["/", "/."])
def test_a_path_that_ends_in_a_slash_is_never_a_file(root, ending):
    file, new = f"{root}/file{ending}", f"{root}/new{ending}"
    for call in [
        *(
            lambda act=act: act(file)
            for act in (fs.remove, fs.remove_tree, fs.read_bytes, fs.stat, fs.open)
        ),
        lambda: fs.write_bytes(file, b""),
        lambda: fs.open(new, "w"),
        lambda: fs.rename(file, f"{root}/moved"),
        lambda: fs.rename(f"{root}/file", new),
        lambda: fs.copy(f"{root}/file", new),
    ]:
        with pytest.raises(FailedPreconditionError):
            call()
    assert (fs.exists(file), fs.exists(new), fs.exists(f"{root}/full{ending}")) == (
        False,
        False,
        True,
    )
    assert fs.read_bytes(f"{root}/file") == b"0123456789"
