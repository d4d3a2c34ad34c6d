"""Tests `bazelwheel symbolize` on a small compiled library.

The bundles are written here, and not by bazelwheel, so that every release keeps reading format 1.
"""

import itertools
import json
import os
import re
import zipfile

import pytest

from bazelwheel.native.linux import machine_code
from support.commands import bazelwheel, binutil, shared_library

BUILD_ID = "ab" * 20
SOURCE = """#line 1 "src/lib.c"
int (*table[9])(int);
int helper(int);
int work(int x, int (*f)(int), int (**g)(int)) {
  x = helper(x);
  x += f(x) + g[0](x) + g[1](x) + g[99](x) + g[x](x) + table[2](x) + table[x](x);
  return x;
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    file = tmp_path_factory.mktemp("site") / "demo" / "lib.so"
    flags = ["-O2", "-g1", f"-Wl,--build-id=0x{BUILD_ID}", f"-fdebug-prefix-map={os.getcwd()}=."]
    return shared_library(file, SOURCE, *flags)


def bundle(folder, library, **changes):
    """Writes a symbol bundle for the library. `changes` replace fields of its symbols.json."""
    index = {"format": 1, "wheel": "demo.whl", "binaries": {"demo/lib.so": BUILD_ID}} | changes
    with zipfile.ZipFile(file := folder / "demo.symbols.zip", "w") as archive:
        archive.writestr("symbols.json", json.dumps(index))
        archive.write(library, f".build-id/ab/{BUILD_ID[2:]}.debug")
    return file


def instructions(library):
    """Returns, for the instructions of `work`, the address at which each ends and its mnemonic."""
    listing = binutil("objdump", "--disassemble=work", "--no-show-raw-insn", library).stdout
    rows = re.findall(r"(?m)^ +([0-9a-f]+):\t(\w+)", listing)
    return [(int(row[0], 16), before[1]) for before, row in itertools.pairwise(rows)]


def first_return_address(library):
    return next(address for address, name in instructions(library) if name == "call")


def test_every_kind_of_call_instruction_is_recognized(library):
    with machine_code.opened(library) as code:
        found = {(name == "call", code.follows_call(at)) for at, name in instructions(library)}

    assert (True, False) not in found
    assert {(True, True), (False, False)} <= found


@pytest.mark.parametrize(
    "form",
    [
        "{path}(+{offset:#x})[0x7f0000001000]",
        "[bt] (3) {path}(work+{within:#x}) [0x7f0000001000]",
        '  Binary file "{path}", at work+{within:#x} [0x7f0000001000]',
        "    #4 0x7f00 in work (/absent/demo/lib.so+{inside:#x}) (BuildId: " + BUILD_ID + ")",
        "#3  {absolute:#018x} in work () from {path}",
    ],
)
def test_each_form_of_frame(library, tmp_path, form):
    offset = first_return_address(library)
    with machine_code.opened(library) as code:
        within = offset - code.exported["work"].start
    places = {"offset": offset, "within": within, "inside": offset - 1, "absolute": offset + 2**40}
    line = form.format(path=library, **places)
    output = bazelwheel("symbolize", "--symbols", bundle(tmp_path, library), input=line).stdout

    assert [each.strip() for each in output.splitlines()] == [line.strip(), "work at src/lib.c:4"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_saved_on_windows(library, tmp_path, encoding):
    trace = tmp_path / "trace.txt"
    trace.write_bytes(
        f"崩溃\r\n{library}(+{first_return_address(library):#x})[0x1]\r\n".encode(encoding)
    )
    output = bazelwheel("symbolize", "--symbols", bundle(tmp_path, library), trace).stdout

    assert output.splitlines()[::2] == ["崩溃", "    work at src/lib.c:4"]


def test_a_file_newer_than_the_trace_gives_no_build_id(library, tmp_path):
    (trace := tmp_path / "trace").write_text(f"{library}(+{first_return_address(library):#x})[0x1]")
    os.utime(trace, (1, 1))
    result = bazelwheel("symbolize", "--symbols", bundle(tmp_path, library), trace, check=False)

    assert "could be of any build" in result.stderr


def test_assume_same_build_overrides_a_file_that_was_replaced(library, tmp_path):
    replaced = shared_library(tmp_path / "demo" / "lib.so", SOURCE, "-Wl,--build-id")
    command = ["symbolize", "--symbols", bundle(tmp_path, library)]
    trace = f"{replaced}(+{first_return_address(library):#x})[0x1]"

    assert "is of another build" in bazelwheel(*command, input=trace, check=False).stderr
    assert "lib.c:4" in bazelwheel(*command, "--assume-same-build", input=trace).stdout


def test_one_corrupt_frame_does_not_affect_the_others(library, tmp_path):
    trace = f"{library}(+{first_return_address(library):#x})[0x1]\n{library}(+0x999999)[0x1]\n"
    result = bazelwheel("symbolize", "--symbols", bundle(tmp_path, library), input=trace)

    assert result.stdout.splitlines()[1:] == ["    work at src/lib.c:4", trace.splitlines()[1]]
    assert "no code at 0x999999" in result.stderr
    assert "the files that are installed now" in result.stderr


@pytest.mark.parametrize(
    ("trace", "changes", "message"),
    [
        ("", {"format": 2}, "Upgrade bazelwheel"),
        ("", {"binaries": {"a": "../x"}}, "is not a whole symbol bundle"),
        ("#0 0x1 (/demo/lib.so+0x1000) (BuildId: cdcd)", {}, "is of another build"),
        ("/demo/lib.so(+0x999999)[0x1]", {}, "has no code at 0x999999"),
        ("/demo/lib.so(other+0x1)[0x1]", {}, "has no function other"),
        ("/demo/lib.so(+0x1)[0x1]", {"binaries": {"demo/lib.so": "cdcd"}}, "not a whole symbol"),
    ],
)
def test_a_bad_bundle_or_a_trace_of_another_build_is_refused(
    library, tmp_path, trace, changes, message
):
    options = ["--assume-same-build", "--symbols", bundle(tmp_path, library, **changes)]
    result = bazelwheel("symbolize", *options, input=trace, check=False)

    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_library_of_the_same_name_in_another_package_is_left_alone(library, tmp_path):
    trace = "/site/other/lib.so(+0x1100)[0x1]\n"
    result = bazelwheel("symbolize", "--symbols", bundle(tmp_path, library), input=trace)

    assert result.stdout == trace
    assert "no frame" in result.stderr
