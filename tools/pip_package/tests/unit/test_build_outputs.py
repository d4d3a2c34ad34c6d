"""Telling the output that Bazel reported from one that a later build put in its place."""

import datetime
import hashlib

import pytest

from bazelwheel.bazel import events

CONTENT = b"wheel"


def reported(folder, function, seconds_from_now):
    """The output as Bazel 7 reports it. Nothing in the events names the digest function."""
    (folder / "a.whl").write_bytes(CONTENT)
    end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds_from_now)
    file = {"name": "a.whl", "digest": hashlib.new(function, CONTENT).hexdigest()}
    stream = [
        {"workspaceInfo": {"localExecRoot": str(folder)}},
        {"id": {"namedSet": {"id": "0"}}, "namedSetOfFiles": {"files": [file]}},
        {"completed": {"outputGroup": [{"name": "default", "fileSets": [{"id": "0"}]}]}},
        {"finished": {"finishTime": f"{end:%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"}},
    ]
    return events.output_groups(stream)["default"][0]


def read_opened(output):
    with output.opened() as file:
        file.seek(0)
        return file.read()


READERS = pytest.mark.parametrize("read", [events.Output.read, read_opened])
# BLAKE2s stands for BLAKE3, whose digests are also as long as those of SHA-256.
FUNCTIONS = pytest.mark.parametrize("function", ["sha256", "blake2s", "sha1"])


@READERS
@FUNCTIONS
def test_an_output_is_read_whatever_the_digest_function(tmp_path, function, read):
    assert read(reported(tmp_path, function, seconds_from_now=1)) == CONTENT


@READERS
@FUNCTIONS
def test_other_bytes_written_after_the_build_are_noticed(tmp_path, function, read):
    output = reported(tmp_path, function, seconds_from_now=-1)
    output.path.write_bytes(b"other")

    with pytest.raises(events.OutputReplacedError):
        read(output)


@READERS
def test_a_file_system_whose_clock_runs_ahead_does_no_harm(tmp_path, read):
    assert read(reported(tmp_path, "sha256", seconds_from_now=-60)) == CONTENT
