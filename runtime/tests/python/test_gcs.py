"""What gs:// does beyond the conformance suite."""

import functools
import gzip
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import google.auth
import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import storage

import axletree as ax
from axletree.errors import (
    FailedPreconditionError,
    InternalError,
    InvalidArgumentError,
    NotFoundError,
    UnavailableError,
    UnimplementedError,
)

fs = ax.io


def put(store, key, data):
    """As another program would, behind the caches."""
    store.bucket.blob(key).upload_from_string(data)
    return f"{store.root}/{key}"


def keys(store):
    return [blob.name for blob in store.bucket.list_blobs()]


def failing(wanted, *faults):
    due = list(faults)
    return lambda kind, path: due.pop(0) if kind == wanted and due else None


def test_paths(store):
    for path in ("gs://", "gs:///key", store.root, f"{store.root}/.."):
        with pytest.raises(InvalidArgumentError):
            fs.open(path)
    assert fs.stat(f"{store.root}/") == (0, True)
    with pytest.raises(NotFoundError):
        fs.stat("gs://absent/")


@pytest.mark.parametrize("cache_size", [0, 1000])
def test_an_open_file_sees_its_object_appear_and_grow(store, cache_size):
    store.configure(block_size=4, cache_size=cache_size)
    with fs.open(f"{store.root}/late", "rb") as file:
        assert store.requests == []
        with pytest.raises(NotFoundError):
            file.read_at(0, 1)
        put(store, "late", b"0123456789")
        assert file.read_at(6, 6) == b"6789"
        assert all(bounds for kind, bounds in store.requests if kind == "download")
        put(store, "late", b"0123456789abc")
        assert file.read_at(6, 2**40) == b"6789abc"


@pytest.mark.parametrize("cache_size", [0, 1000])
def test_a_short_delivery_is_an_error_and_is_not_kept(store, cache_size):
    store.configure(block_size=16, cache_size=cache_size)
    store.fault = failing("download", "short")
    with fs.open(put(store, "a", b"0123456789"), "rb") as file:
        with pytest.raises(InternalError, match="9 of 10 bytes"):
            file.read_at(0, 4)
        assert (file.read_at(0, 4), file.read_at(4, 4)) == (b"0123", b"4567")
    assert store.count("download") == 2


def test_blocks_are_shared_between_files_until_the_generation_changes(store):
    store.configure(block_size=4, metadata_age=0)
    path = put(store, "a", b"0123456789")
    assert [fs.open(path, "rb").read_at(3, 2) for _ in range(2)] == [b"34", b"34"]
    assert [r for kind, r in store.requests if kind == "download"] == ["bytes=0-3", "bytes=4-7"]
    put(store, "a", b"abcdefghij")
    assert fs.open(path, "rb").read_at(3, 2) == b"de"


def test_one_read_never_mixes_generations(store):
    store.configure(block_size=4, metadata_age=1000)
    with fs.open(put(store, "a", b"01234567"), "rb") as file:
        file.read_at(0, 4)
        put(store, "a", b"abcdefgh")
        assert file.read_at(0, 8) == b"abcdefgh"


def test_a_new_reader_starts_in_the_present_generation(store, tmp_path):
    store.configure(block_size=4, metadata_age=1000)
    fs.read_bytes(path := put(store, "a", b"AAAA"))
    put(store, "a", b"B" * 8)
    assert fs.open(path, "rb").read() == b"B" * 8
    put(store, "a", b"C" * 12)
    fs.copy(path, tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == b"C" * 12


@pytest.fixture
def stalled(store):
    """A path, and a whole read of it whose first block is held up until `finish` is called."""
    arrived, released = threading.Event(), threading.Event()

    def hold_the_first(kind, path):
        if kind == "download" and not arrived.is_set():
            arrived.set()
            released.wait()

    store.configure(block_size=4)
    store.on_answer, path = hold_the_first, put(store, "a", b"A" * 8)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(fs.read_bytes, path)
        arrived.wait()
        yield path, lambda: released.set() or reading.result()
        released.set()


def test_a_read_takes_no_blocks_that_another_thread_fetched_of_a_newer_object(stalled):
    path, finish = stalled
    fs.write_bytes(path, b"B" * 8)
    assert (fs.read_bytes(path), finish()) == (b"B" * 8, b"B" * 8)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_fetch(stalled):
    child = multiprocessing.get_context("fork").Process(target=fs.read_bytes, args=stalled[:1])
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_a_cache_with_no_room_for_a_block_reads_ahead(store):
    store.configure(cache_size=1 << 20)
    assert len(list(fs.open(put(store, "a", b"line\n" * 6000), "rb"))) == 6000
    assert store.count("download") == 1
    for settings in ({"block_size": 1e6}, {"cache_age": -1}, {"retry_time": "1"}):
        with pytest.raises(InvalidArgumentError, match="GcsSettings: "):
            store.configure(**settings)


def test_the_metadata_cache_has_a_size_and_can_be_emptied(store):
    store.configure(metadata_entries=1, metadata_age=1000)
    first, second = put(store, "a", b"1"), put(store, "b", b"1")
    assert [fs.size(path) for path in (first, first, second, first)] == [1] * 4
    assert store.count("GET") == 3
    fs.read_bytes(first)
    put(store, "a", b"22")
    assert fs.size(first) == 1
    fs.clear_caches()
    assert (fs.size(first), fs.read_bytes(first)) == (2, b"22")


def test_changes_drop_what_is_cached(store):
    store.configure(metadata_age=1000)
    a, b = put(store, "a", b"1"), put(store, "b", b"22")
    for change, expected in [
        (lambda: fs.write_bytes(a, b"333"), [b"333", b"22"]),
        (lambda: fs.copy(b, a), [b"22", b"22"]),
        (lambda: fs.rename(a, b), [None, b"22"]),
        (lambda: fs.remove(b), [None, None]),
    ]:
        change()
        assert [fs.open(p, "rb").read(9) if fs.exists(p) else None for p in (a, b)] == expected


def test_writes_reach_the_store_on_flush_sync_and_close(store):
    uploads = []
    with fs.open(f"{store.root}/a", "wb") as file:
        for step in (
            lambda: file.write(b"a"),
            file.flush,
            file.flush,
            lambda: file.write(b"b"),
            file.sync,
        ):
            step()
            uploads.append(store.count("upload"))
    fs.open(f"{store.root}/a", "ab").close()
    assert (uploads, store.count("upload")) == ([0, 1, 1, 1, 2], 2)
    fs.open(f"{store.root}/new", "wb").close()
    assert [store.bucket.blob(key).download_as_bytes() for key in ("a", "new")] == [b"ab", b""]


@pytest.mark.parametrize("kind", ["GET", "download", "upload"])
def test_passing_faults_are_retried(store, kind):
    store.configure(retry_time=5)
    store.fault = failing(kind, 429, 503, "drop")
    fs.write_bytes(f"{store.root}/a", b"data")
    assert fs.read_bytes(f"{store.root}/a") == b"data"
    assert store.count(kind) >= 4


def test_a_save_that_keeps_failing_ends_and_leaves_the_old_object(store):
    path = put(store, "a", b"old")
    store.fault = lambda kind, path: 503 if kind == "upload" else None
    with pytest.raises(UnavailableError):
        ax.save_weights({"x": ax.ones(2)}, path)
    assert (fs.read_bytes(path), store.count("upload") > 1) == (b"old", True)


def test_a_large_object_goes_both_ways(store):
    data = bytes(range(256)) * 40_000
    fs.write_bytes(f"{store.root}/a", data)
    assert fs.read_bytes(f"{store.root}/a") == data


def test_a_refusal_is_not_retried_or_taken_for_absence(store):
    store.fault = lambda kind, path: 403
    with pytest.raises(PermissionError):
        fs.exists(f"{store.root}/a")
    assert len(store.requests) == 1


def test_directories_are_prefixes_and_listings_span_pages(store):
    fs.mkdir(f"{store.root}/d")
    for key in ("d/a", "d/b", "d/c", "d/x/1", "d/x/2", "d/y/z/1", "dd"):
        put(store, key, b"")
    assert keys(store)[0] == "d/"
    assert fs.listdir(f"{store.root}/d") == ["a", "b", "c", "x/", "y/"]
    assert fs.stat(f"{store.root}/d/y") == (0, True)
    with pytest.raises(FailedPreconditionError):
        fs.rmdir(f"{store.root}/d/y")


def test_a_directory_moves_key_by_key_inside_the_store(store):
    for key in ("d/a", "d/x/1", "e/a"):
        put(store, key, key)
    with pytest.raises(InvalidArgumentError, match="into itself"):
        fs.rename(f"{store.root}/d", f"{store.root}/d/x")
    fs.rename(f"{store.root}/d", f"{store.root}/e")
    assert (keys(store), store.count("download"), store.count("upload")) == (["e/a", "e/x/1"], 0, 0)
    assert fs.read_bytes(f"{store.root}/e/a") == b"d/a"


def test_a_move_that_would_lose_or_hide_an_object_is_refused(store):
    for key in (before := ["a/m/m/x", "a/m/x", "b/m", "c/x/z"]):
        put(store, key, key)
    for target in ("a", "b", "c", ""):
        with pytest.raises((InvalidArgumentError, FailedPreconditionError)):
            fs.rename(f"{store.root}/a/m", f"{store.root}/{target}")
    assert keys(store) == before


def test_a_rename_succeeds_though_the_answer_to_its_deletion_is_lost(store):
    store.on_answer = failing("DELETE", "drop")
    fs.rename(put(store, "a", b""), f"{store.root}/b")
    assert (keys(store), store.count("DELETE")) == (["b"], 2)


def test_recursive_deletion_counts_what_it_left(store):
    for key in ("d/a", "d/x/stuck", "d/y/1"):
        put(store, key, b"")
    store.fault = lambda kind, path: 403 if kind == "DELETE" and path.endswith("stuck") else None
    assert fs.remove_tree(f"{store.root}/d", check=False)[:2] == (1, 2)
    assert keys(store) == ["d/x/stuck"]
    with pytest.raises(PermissionError, match=r"1 file\(s\) and 2 folder\(s\) left"):
        fs.remove_tree(f"{store.root}/d")


def test_a_large_save_gets_through_a_slow_link(store):
    data = bytes(range(256)) * 4000
    store.configure(retry_time=0.2)
    store.most_bytes = 300_000
    fs.write_bytes(f"{store.root}/large", data)
    assert store.bucket.blob("large").download_as_bytes() == data


def test_an_encoded_object_is_neither_read_nor_appended_to(store):
    blob, packed = store.bucket.blob("packed"), gzip.compress(b"text")
    blob.content_encoding = "gzip"
    blob.upload_from_string(packed)
    for call in (fs.read_bytes, lambda path: fs.open(path).read(), lambda path: fs.open(path, "a")):
        with pytest.raises(UnimplementedError, match="Content-Encoding gzip"):
            call(f"{store.root}/packed")
    assert fs.size(f"{store.root}/packed") == len(packed)


def test_an_append_keeps_the_metadata(store):
    blob = store.bucket.blob("log")
    blob.metadata, blob.cache_control = {"owner": "training"}, "no-store"
    blob.upload_from_string(b"a", "text/csv")
    with fs.open(f"{store.root}/log", "a") as file:
        file.write("b")
    blob = store.bucket.get_blob("log")
    assert (blob.size, blob.metadata, blob.cache_control, blob.content_type) == (
        2,
        {"owner": "training"},
        "no-store",
        "text/csv",
    )


def test_a_rename_never_deletes_what_another_writer_put_there(store):
    old = put(store, "old", b"first")
    store.on_answer = lambda kind, path: "/rewriteTo/" in path and put(store, "old", b"second")
    fs.rename(old, f"{store.root}/new")
    assert (fs.read_bytes(old), fs.read_bytes(f"{store.root}/new")) == (b"second", b"first")


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("download", fs.read_bytes),
        ("DELETE", fs.remove),
        ("upload", lambda path: fs.write_bytes(path, b"")),
    ],
)
def test_a_policys_refusal_has_the_stores_reason_and_is_not_retried(store, kind, call):
    path = put(store, "key", b"data")
    store.fault = lambda seen, path: 412 if seen == kind else None
    with pytest.raises(FailedPreconditionError, match="the reason of the store"):
        call(path)
    assert store.count(kind) == 1


def test_credentials_need_no_default_project(store, monkeypatch):
    path = put(store, "key", b"data")
    address = {"api_endpoint": f"http://127.0.0.1:{store.server_port}"}
    monkeypatch.setattr(
        storage, "Client", functools.partial(storage.Client, client_options=address)
    )
    monkeypatch.setattr(google.auth, "default", lambda **options: (AnonymousCredentials(), None))
    fs.configure_gcs()
    assert fs.read_bytes(path) == b"data"
