"""`check`, `inspect` and `diff` on wheels for Windows, macOS and musl, with each fault planted."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.commands import bazelwheel
from support.foreign import bundle, dll, dylib, fat, pyd
from support.forging import extension, findings, forge, verdicts
from support.planning import thread_local

WINDOWS, ABI3 = "cp311-cp311-win_amd64", "cp311-abi3-win_amd64"
MACOS, UNIVERSAL = "cp311-cp311-macosx_11_0_arm64", "cp311-cp311-macosx_10_15_universal2"
INTEL, MUSL = "cp311-cp311-macosx_10_15_x86_64", "cp311-cp311-musllinux_1_2_x86_64"
PYD, SO = "demo/_core.pyd", "demo/_core.so"
ADDS_FOLDER = "import os; os.add_dll_directory(os.path.dirname(__file__) + '.libs')"
IN_DYLIBS = "@loader_path/.dylibs/libx.dylib"


def for_intel(*flags, **options):
    return bundle(*flags, **{"processor": "x86_64", "macos": "10.15"} | options)


def tampered(binary):
    return binary.replace(b"_core.so", b"_cure.so", 1)


def for_musl(**options):
    return extension("-nostdlib", needs=("libc.musl-x86_64.so.1",), **options)


CASES = {
    "windows: sound": (
        None,
        WINDOWS,
        lambda: {PYD: pyd({"python311.dll": "a", "KERNEL32.dll": "b"})},
    ),
    "windows: text for a module": (
        "error binary-damaged",
        WINDOWS,
        lambda: {"demo/_c.cp312-win_amd64.pyd": "text"},
    ),
    "windows: cut short": ("error not-loadable", WINDOWS, lambda: {PYD: pyd()[:-8]}),
    "windows: a processor": (
        "error tag-architecture",
        WINDOWS,
        lambda: {PYD: pyd(processor="aarch64")},
    ),
    "windows: a suffix": (
        "error tag-abi",
        WINDOWS,
        lambda: {"demo/_core.cp312-win_amd64.pyd": pyd()},
    ),
    "windows: a platform's suffix": (
        "error tag-abi",
        WINDOWS,
        lambda: {"demo/_core.cp311-win32.pyd": pyd()},
    ),
    "windows: another Python's DLL": (
        "error tag-abi",
        WINDOWS,
        lambda: {PYD: pyd({"python312.dll": "a"})},
    ),
    "windows: one Python's DLL in abi3": (
        "error tag-abi",
        ABI3,
        lambda: {PYD: pyd({"python311.dll": "a"})},
    ),
    "windows: outside the stable ABI": (
        "error tag-abi3",
        ABI3,
        lambda: {PYD: pyd({"python3.dll": "PyUnicode_New"})},
    ),
    "windows: a missing DLL": (
        "error library-missing",
        WINDOWS,
        lambda: {PYD: pyd({"x.dll": "f"})},
    ),
    "windows: a DLL beside it, in another case": (
        None,
        WINDOWS,
        lambda: {PYD: pyd({"x.DLL": "f"}), "demo/X.dll": dll()},
    ),
    "windows: a DLL where nothing looks": (
        "error library-missing",
        WINDOWS,
        lambda: {PYD: pyd({"x.dll": "f"}), "demo.libs/x.dll": dll()},
    ),
    "windows: a DLL in an added folder": (
        None,
        WINDOWS,
        lambda: {
            PYD: pyd({"x.dll": "f"}),
            "demo.libs/x.dll": dll(),
            "demo/__init__.py": ADDS_FOLDER,
        },
    ),
    "windows: the redistributable": (
        "warning library-elsewhere",
        WINDOWS,
        lambda: {PYD: pyd({"MSVCP140.dll": "f"})},
    ),
    "windows: a device's name": (
        "error path-invalid",
        WINDOWS,
        lambda: {PYD: pyd(), "demo/aux.py": ""},
    ),
    "windows: names that differ by case": (
        "error path-collision",
        WINDOWS,
        lambda: {PYD: pyd(), "demo/a.py": "1", "demo/A.py": "2"},
    ),
    "windows: a helper for macOS": (
        None,
        WINDOWS,
        lambda: {PYD: pyd(), "demo/libx.dylib": dylib()},
    ),
    "macos: sound": (
        None,
        MACOS,
        lambda: {
            SO: bundle(needs=[IN_DYLIBS, "/usr/lib/libc++.1.dylib"]),
            "demo/.dylibs/libx.dylib": dylib("/DLC/libx.dylib"),
        },
    ),
    "macos: a search path": (
        None,
        MACOS,
        lambda: {
            SO: bundle("-Wl,-rpath,@loader_path/..", needs=["@rpath/libx.dylib"]),
            "libx.dylib": dylib(),
        },
    ),
    "macos: no search path": (
        "error library-missing",
        MACOS,
        lambda: {SO: bundle(needs=["@rpath/libx.dylib"]), "demo/libx.dylib": dylib()},
    ),
    "macos: a missing library": (
        "error library-missing",
        MACOS,
        lambda: {SO: bundle(needs=[IN_DYLIBS])},
    ),
    "macos: an absolute path": (
        "error library-missing, warning search-path",
        MACOS,
        lambda: {SO: bundle(needs=["/opt/homebrew/lib/libx.dylib"]), "demo/libx.dylib": dylib()},
    ),
    "macos: the builder's folder": (
        "warning search-path",
        MACOS,
        lambda: {SO: bundle("-Wl,-rpath,/Users/a")},
    ),
    "macos: libpython": (
        "error library-libpython",
        MACOS,
        lambda: {SO: bundle(needs=["@rpath/libpython3.11.dylib"])},
    ),
    "macos: a processor": ("error tag-architecture", MACOS, lambda: {SO: for_intel()}),
    "macos: too new": ("error tag-macos", MACOS, lambda: {SO: bundle(macos="12.0")}),
    "macos: too new before 11": (
        "error tag-macos",
        INTEL.replace("15", "13"),
        lambda: {SO: for_intel()},
    ),
    "macos: a suffix": (
        "error tag-abi",
        MACOS,
        lambda: {"demo/_core.cpython-312-darwin.so": bundle()},
    ),
    "macos: changed after signing": ("error signature", MACOS, lambda: {SO: tampered(bundle())}),
    "macos: unsigned": ("error signature", MACOS, lambda: {SO: bundle("-Wl,-no_adhoc_codesign")}),
    "macos: unsigned, for Intel": (None, INTEL, lambda: {SO: for_intel()}),
    "macos: cut short": ("error binary-damaged", MACOS, lambda: {SO: bundle()[:-2000]}),
    "macos: fat": (None, UNIVERSAL, lambda: {SO: fat(bundle(), for_intel())}),
    "macos: half of fat": ("error tag-architecture", UNIVERSAL, lambda: {SO: bundle()}),
    "macos: one slice is too new": (
        "error tag-macos",
        UNIVERSAL,
        lambda: {SO: fat(bundle(), for_intel(macos="11.0"))},
    ),
    "macos: one slice was changed": (
        "error signature",
        UNIVERSAL,
        lambda: {SO: fat(tampered(bundle()), for_intel())},
    ),
    "macos: a Java class": (
        None,
        MACOS,
        lambda: {SO: bundle(), "demo/A.class": b"\xca\xfe\xba\xbe\0\0\0\x34"},
    ),
    "musl: sound": (None, MUSL, lambda: {SO: for_musl()}),
    "musl: built for glibc": (
        "error tag-glibc, error library-missing",
        MUSL,
        lambda: {SO: extension()},
    ),
    "musl: thread-local data": (
        "error static-tls",
        MUSL,
        lambda: {SO: for_musl(source=thread_local(8))},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_case(tmp_path, case):
    expected, tag, files = CASES[case]

    assert verdicts(forge(tmp_path, files(), tag)) == set(expected.split(", ") if expected else ())


@pytest.mark.parametrize(
    ("tag", "files", "needed", "provider"),
    [
        (WINDOWS, lambda: {PYD: pyd({"X.dll": "f"}), "demo/x.dll": dll()}, "x.dll", "demo/x.dll"),
        (
            MACOS,
            lambda: {SO: bundle(needs=[IN_DYLIBS]), "demo/.dylibs/libx.dylib": dylib()},
            IN_DYLIBS,
            "demo/.dylibs/libx.dylib",
        ),
    ],
)
def test_inspect_follows_libraries(tmp_path, tag, files, needed, provider):
    report = json.loads(bazelwheel("inspect", "--json", forge(tmp_path, files(), tag)).stdout)

    assert report["libraries"][PYD if tag == WINDOWS else SO] == {needed: provider}


@pytest.mark.parametrize(
    ("tag", "library"),
    [
        (WINDOWS, lambda name: {"demo/x.dll": dll(exports=[name])}),
        (MACOS, lambda name: {"demo/libx.dylib": dylib(source=f"void {name}(void) {{}}")}),
    ],
)
def test_diff_names_the_exports_that_changed(tmp_path, tag, library):
    old = forge(tmp_path, library("old_call"), tag)
    new = forge(tmp_path, library("new_call"), tag, version="2.0")
    printed = bazelwheel("diff", old, new, check=False).stdout

    assert "- old_call" in printed
    assert "+ new_call" in printed


@pytest.mark.parametrize(
    ("tag", "path", "make"),
    [
        (WINDOWS, PYD, lambda: pyd({"x.dll": "f", "python3.dll": "PyList_New"})),
        (MACOS, SO, lambda: bundle("-Wl,-rpath,@loader_path", needs=["@rpath/libx.dylib"])),
        (UNIVERSAL, SO, lambda: fat(bundle(), for_intel())),
    ],
)
def test_a_damaged_binary_gives_findings_and_no_crash(tmp_path, tag, path, make):
    sound = make()
    used = [offset for offset, byte in enumerate(sound) if byte]

    @settings(max_examples=150)
    @given(
        st.dictionaries(st.sampled_from(used), st.binary(min_size=1, max_size=4), max_size=4),
        st.integers(0, 3),
    )
    def check(changes, quarters_lost):
        damaged = bytearray(sound)
        for offset, replacement in changes.items():
            damaged[offset : offset + len(replacement)] = replacement
        content = bytes(damaged[: len(sound) * (4 - quarters_lost) // 4])
        found = findings(forge(tmp_path, {path: content}, tag))
        assert not quarters_lost or any(each.severity == "error" for each in found)

    check()
