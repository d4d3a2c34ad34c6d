"""Tests fragments and the zip writer against zipfile and zlib, and reading from many threads."""

import hashlib
import io
import random
import sys
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from isal import isal_zlib

import bazelwheel
from bazelwheel.wheel import deflate, fragment, zip_reader, zip_writer
from bazelwheel.wheel.assembly import assemble
from bazelwheel.wheel.tags import Tags
from support.commands import run
from support.wheels import check_zip_layout

PRESETS = st.sampled_from(["fast", "balanced", "small"])
CONTENTS = st.builds(bytes.__mul__, st.binary(max_size=40), st.integers(0, 30))
NAMES = st.text('ab/é模 ,"', min_size=1, max_size=6).map(
    lambda name: f"d{name}f.x".replace("/", "d/d")
)


def source(name, content, **more):
    return fragment.Source(name, "origin", io.BytesIO(content), **more)


def packed(content, preset="balanced", patches=None):
    output = io.BytesIO()
    (member,) = fragment.compress(output, [source("name", content, patches=patches or {})], preset)
    return member, output.getvalue()


def unpacked(member, data):
    return zlib.decompress(data, -15) if member.deflated else data


def write_wheel(folder, files, preset="balanced", shards=3):
    parts = [folder / f"{shard}.fragment" for shard in range(shards)]
    for shard, part in enumerate(parts):
        names = list(files)[shard::shards]
        fragment.create_fragment(part, (source(name, files[name]) for name in names), preset)
    fragment.create_fragment(folder / "metadata", [source("METADATA", b"Name: pkg\n")], preset)
    with (folder / "pkg.whl").open("wb") as output:
        assemble(output, parts, [folder / "metadata"], "pkg-1", Tags(), zip_writer.EARLIEST)
    return folder / "pkg.whl"


@given(CONTENTS, PRESETS, st.integers(1, 300))
def test_any_block_size_gives_one_stream(content, preset, block_size):
    with mock.patch.object(fragment, "BLOCK_SIZE", block_size):
        member, data = packed(content, preset)

    assert unpacked(member, data) == content
    assert (member.size, member.crc32) == (len(content), zlib.crc32(content))


def updated(file, contents, preset="balanced"):
    """Updates a fragment in blocks of 64 bytes. Gives the blocks that were compressed anew."""
    with (
        mock.patch.object(fragment, "BLOCK_SIZE", 64),
        mock.patch.object(deflate, "compress_block", wraps=deflate.compress_block) as spy,
    ):
        fragment.update_fragment(file, (source(*each) for each in contents.items()), preset)
        blocks = [call.args[0] for call in spy.call_args_list]
        fresh = file.with_name("fresh")
        fragment.create_fragment(fresh, (source(*each) for each in contents.items()), preset)
    assert file.read_bytes() == fresh.read_bytes()
    file.unlink()  # Bazel does this before it runs an action again.
    return blocks


@settings(max_examples=40)
@given(st.lists(st.tuples(st.lists(st.integers(0, 200), max_size=4), PRESETS), max_size=4))
def test_an_updated_fragment_equals_a_fresh_one_after_any_history(tmp_path_factory, history):
    file, text = tmp_path_factory.mktemp("history") / "group", b"abc" * 40 + bytes(range(80))
    for sizes, preset in history:
        # Prefixes of one text share blocks, and some end exactly where a block does.
        contents = {
            f"f{i}": text[: size if i % 2 else size // 64 * 64] for i, size in enumerate(sizes)
        }
        updated(file, contents, preset)


def test_only_what_changed_is_compressed_again(tmp_path):
    files = {"small": b"1", "weights": b"w" * 1000, "log": b"l" * 130}
    updated(tmp_path / "group", files)

    assert updated(tmp_path / "group", files | {"small": b"2"}) == [b"2"]
    assert updated(tmp_path / "group", {"renamed": b"w" * 1000, "log": b"l" * 131}) == [b"lll"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"?" + data[1:],
        lambda data: data[:-3],
        bytes.lower,
        lambda data: data.replace(b"[0, ", b"[0,0,"),
        lambda _: b"",
    ],
)
def test_damage_to_the_kept_fragment_does_not_spread(tmp_path, damage):
    updated(tmp_path / "group", {"file": b"A" * 100})
    kept = tmp_path / "group.earlier"
    kept.write_bytes(damage(kept.read_bytes()))

    assert updated(tmp_path / "group", {"file": b"A" * 100})


@given(st.binary(min_size=1, max_size=200), st.integers(1, 50), st.data())
def test_patches_apply_across_blocks(content, block_size, data):
    offset = data.draw(st.integers(0, len(content) - 1))
    patch = data.draw(st.binary(max_size=len(content) - offset))
    with mock.patch.object(fragment, "BLOCK_SIZE", block_size):
        result = unpacked(*packed(content, patches={offset: patch}))

    assert result == content[:offset] + patch + content[offset + len(patch) :]


@pytest.mark.parametrize("preset", ["fast", "balanced"])
def test_output_does_not_depend_on_the_number_of_threads(preset):
    content = bytes(random.Random(0).choices(b"abcdefgh", k=300_000)) * 12
    digests = set()
    for threads in (1, 7):
        with mock.patch("os.sched_getaffinity", return_value=range(threads)):
            digests.add(hashlib.sha256(packed(content, preset)[1]).digest())

    assert len(digests) == 1


@settings(max_examples=60)
@given(st.dictionaries(NAMES, CONTENTS, max_size=8), PRESETS, st.sampled_from([20, 400, 2**31 - 1]))
def test_wheel_reads_back_on_both_sides_of_the_zip64_limit(tmp_path_factory, files, preset, limit):
    with mock.patch.object(zip_writer, "ZIP64_LIMIT", limit):
        wheel = write_wheel(tmp_path_factory.mktemp("wheel"), files, preset)

    check_zip_layout(wheel)
    with zipfile.ZipFile(wheel) as reader:
        assert reader.namelist()[:-3] == sorted(files)
        assert {name: reader.read(name) for name in files} == files


def test_more_files_than_a_plain_zip_counts(tmp_path):
    files = {f"pkg/{number}": b"" for number in range(66_000)}
    wheel = write_wheel(tmp_path, files, "fast", shards=200)

    assert b"PK\6\6" in wheel.read_bytes()[-100:]
    with zipfile.ZipFile(wheel) as reader:
        assert len(reader.namelist()) == len(files) + 3


def test_threads_read_one_archive_without_pread(tmp_path, monkeypatch):
    monkeypatch.delattr("os.pread")  # Windows does not have it.
    files = {f"pkg/{number}": random.Random(number).randbytes(300_000) for number in range(40)}

    with zip_reader.opened(write_wheel(tmp_path, files)) as archive, ThreadPoolExecutor(8) as pool:
        entries = [entry for entry in archive.entries if entry.filename in files] * 5
        contents = list(pool.map(lambda entry: b"".join(archive.chunks(entry)), entries))

    assert contents == [files[entry.filename] for entry in entries]


def test_what_an_editable_rebuild_imports_needs_only_the_standard_library():
    modules = ["atomic", "errors", "wheel.listing", "wheel.record", "wheel.zip_writer"]
    code = "".join(f"import bazelwheel.{module}\n" for module in modules)

    # The option -S keeps site-packages off the path.
    run(sys.executable, "-S", "-c", code, cwd=Path(bazelwheel.__file__).parents[1])


def test_fast_does_not_depend_on_where_the_compressor_lies_in_memory():
    filler = random.Random(0).randbytes(1250).hex().encode()
    kept = []
    for _ in range(20):
        # ISA-L hashes these bits of its own address as if they were the first bytes of the data.
        # Content that contains them would therefore compress differently at that address.
        address = id(isal_zlib.compressobj(2, zlib.DEFLATED, -15)) + 16
        repeated = (address >> 16 & 0xFFFFFFFF).to_bytes(4, "little") + b"QWERTYUIOP"
        content = b"xy" + repeated + filler + b"#" + repeated + filler
        first = deflate.compress_block(content, "fast", b"", last=True)
        kept += [isal_zlib.compressobj(2, zlib.DEFLATED, -15) for _ in range(2)]

        assert deflate.compress_block(content, "fast", b"", last=True) == first
