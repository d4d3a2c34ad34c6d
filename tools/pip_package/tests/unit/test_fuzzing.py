"""Feeds random input to the code that reads wheels and traces, which must never crash on it."""

import contextlib
import gzip
import io
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bazelwheel import markup
from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import diff, diff_text, inventory, opened_wheel
from bazelwheel.symbols import traces
from support.forging import INFO, NATIVE, extension, findings, forge, forge_sdist, verdicts

EXTREMES = st.sampled_from([b"\0", b"\xff", b"\x7f", b"\xff" * 4, b"\0" * 8, b"\xff" * 8])
EDITS = st.lists(st.tuples(st.integers(0, 1 << 16), EXTREMES | st.binary(max_size=4)), max_size=6)
WORDS = [
    *("Name: ", "Requires-Dist: ", "Content-Type: multipart/x; boundary=a", "--a", "Tag: ", "[a]"),
    *("Project-URL: ", "Author-email: ", "License-File: ", "Dynamic: ", "Version: ", "\n", "\r"),
    *(" ", "=", ",", '"', "(", "@", "%", "\0", "é", "a", "1", "sha256=", '{"format": 1}', "[]"),
]
TRACE_WORDS = ["#1 ", "0x", "7f", "(", ")", "+", "[", "]", " in ", " from ", "/a.so", "\r", "\n"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


def edited(data, edits, within=None):
    """Overwrites some bytes, starting within the first `within` bytes if that is given."""
    data = bytearray(data)
    for position, replacement in edits:
        start = position % (within or len(data))
        data[start : start + len(replacement)] = replacement
    return bytes(data)


def examine(wheel):
    """Runs `check` and `inspect` on the wheel, and returns the findings."""
    found = findings(wheel)
    assert all(finding.as_text("w").count("\n") == 1 for finding in found)
    with (
        contextlib.suppress(BazelwheelError),
        opened_wheel.opened(wheel, with_exports=True) as opened,
    ):
        list(inventory.summary_lines(inventory.take(opened)))
    return found


@settings(max_examples=400)
@given(EDITS)
def test_an_edited_archive(folder, edits):
    wheel = forge(folder)
    wheel.write_bytes(edited(wheel.read_bytes(), edits))
    examine(wheel)


@settings(max_examples=200)
@given(EDITS)
def test_an_edited_sdist(folder, edits):
    sdist = forge_sdist(folder, {f"demo-1.0/{'é' * 100}": ""})
    data = bytearray(edited(gzip.decompress(sdist.read_bytes()), edits, within=3072))
    # Without a valid checksum, tarfile would look at no other field of a header.
    for start in (0, 1024, 1536, 2560):
        data[start + 148 : start + 156] = b" " * 8
        data[start + 148 : start + 155] = b"%06o\0" % sum(data[start : start + 512])
    sdist.write_bytes(gzip.compress(data))

    assert all(finding.as_text("s").count("\n") == 1 for finding in findings(sdist))


@given(st.integers(1, 500))
def test_a_cut_archive_is_always_an_error(folder, missing):
    wheel = forge(folder)
    wheel.write_bytes(wheel.read_bytes()[:-missing])

    assert examine(wheel)[0].severity == "error"


@settings(max_examples=400)
@given(EDITS, st.sampled_from([None, 1500]))
def test_an_edited_binary_harms_only_itself(folder, edits, within):
    binary = edited(extension("-Wl,-rpath,$ORIGIN", "-Wl,-z,noseparate-code"), edits, within)
    found = examine(forge(folder, {"demo/_core.so": binary}, NATIVE))

    assert {finding.path for finding in found} <= {"demo/_core.so"}


@settings(max_examples=300)
@given(
    st.sampled_from(["METADATA", "WHEEL", "RECORD", "entry_points.txt", "bazelwheel.json"]),
    st.lists(st.sampled_from(WORDS)).map("".join),
)
def test_any_text_in_dist_info(folder, name, text):
    found = examine(wheel := forge(folder, after={f"{INFO}/{name}": text}))

    assert any(finding.code.startswith("record-") for finding in found)
    difference = diff.compare(forge(folder / "old"), wheel)
    assert "No file differs" not in diff_text.text(difference)


def test_a_table_that_names_one_long_string_again_and_again(folder):
    long = f"/{'x' * 100_000}"
    binary = bytearray(extension(f"-Wl,-rpath,{long}", "-Wl,--spare-dynamic-tags=10000"))
    end = binary.index(bytes(16 * 9000))
    start = end + -end % 8
    binary[start : start + 16 * 9000] = struct.pack("<2Q", 1, 500) * 9000
    shifted = binary[:start] + bytes(8) + binary[start:-8]

    wheels = [
        forge(folder / str(n), {"a.so": bytes(b)}, NATIVE) for n, b in enumerate([binary, shifted])
    ]
    assert {"error binary-damaged"} in map(verdicts, wheels)


@given(
    st.lists(st.sampled_from(TRACE_WORDS)).map(lambda words: "".join(words).encode()) | st.binary()
)
def test_any_trace_is_read_without_loss(data):
    lines = traces.read(io.BytesIO(b" " + data), "trace")

    assert "".join(lines).encode(errors="surrogateescape") == b" " + data
    assert all(frame.address >= 0 for frame in traces.frames(lines))
    assert all(address >= 0 for address in traces.mappings(lines).values())


@given(st.text())
def test_any_text_stays_inside_its_code_span(text):
    span = markup.code(text)
    fence = span[: len(span) - len(span.lstrip("`"))]

    assert span.isprintable()
    assert span.endswith(fence)
    assert fence not in span[len(fence) : -len(fence)]
