"""One command builds two extensions and a program that share a C++ library, for every system."""

import json
import re
import uuid
import zipfile

import pytest
from delocate.delocating import _calculate_minimum_wheel_name

from bazelwheel.examine import checks
from support import everywhere
from support.commands import bazelwheel, module, require
from support.foreign import assert_signed, imported_dlls, llvm, load_commands
from support.wheels import judge

MACOS = ["macosx_arm64", "macosx_x86_64"]
CRASH_LINE = 1 + next(
    index
    for index, line in enumerate((everywhere.SOURCES / "engine.cc").read_text().splitlines())
    if line.startswith("void Crash")
)


@pytest.fixture(scope="module")
def rows(workspace):
    require("wine")
    require("/lib/ld-musl-x86_64.so.1")
    return everywhere.build_all(everywhere.copy_to(workspace / "everywhere"))


@pytest.fixture
def wheels(rows):
    return {platform: wheel for platform, wheel, _, _ in rows}


def test_each_wheel_passes_its_tests_where_it_can_run(rows):
    assert [(wheel.tags, pythons, tests) for _, wheel, pythons, tests in rows] == [
        (f"cp311-abi3-{tag}", "3.11, 3.12", tests)
        for tag, tests in {
            "manylinux2014_x86_64.manylinux_2_17_x86_64": "passed",
            "musllinux_1_2_x86_64": "passed under musl's loader",
            "win_amd64": "passed under Wine",
            "macosx_11_0_arm64": "built, not run",
            "macosx_11_0_x86_64": "built, not run",
        }.items()
    ]


def test_check_finds_nothing(wheels):
    assert [
        each for wheel in wheels.values() for each in checks.check(wheel.path, checks.Options())
    ] == []


@pytest.mark.parametrize("platform", ["manylinux_x86_64", "musllinux_x86_64"])
def test_auditwheel_agrees_and_the_cxx_library_ships_once(wheels, platform):
    judge(wheels[platform], has_readme=False)

    assert len([name for name in wheels[platform].payload if "c++-" in name]) == 1


def test_windows_exports_and_dlls(wheels, tmp_path):
    wheel = wheels["win_amd64"]
    first = everywhere.unpacked(wheel, tmp_path) / "pkg" / "first.pyd"
    shown = module(
        "delvewheel", "show", "--ignore-existing", "--analyze-existing", wheel.path
    ).stdout
    copied, _, rest = shown.partition("will be copied into the wheel.")[2].partition(
        "The following"
    )

    assert re.findall(r"Name: (\w+)", llvm("llvm-readobj", "--coff-exports", first)) == [
        "PyInit_first"
    ]
    assert "python3.dll" in imported_dlls(first)
    assert copied.split() == ["None"]
    assert "kernel32.dll" in rest
    for name in wheel.payload:
        assert not name.endswith(".dll") or re.search(r"-[0-9a-f]{8}\.dll$", name)


@pytest.mark.parametrize("platform", MACOS)
def test_macos_in_the_eyes_of_llvm_and_delocate(wheels, platform, tmp_path):
    wheel = wheels[platform]
    folder = everywhere.unpacked(wheel, tmp_path)
    second = folder / "pkg/sub/second.abi3.so"
    system = ["/usr/lib/libc++.1.dylib", "/usr/lib/libSystem.B.dylib"]

    assert load_commands(second, "LC_LOAD_DYLIB") == [
        "@loader_path/../../pkg.libs/libengine.dylib",
        *system,
    ]
    assert llvm("llvm-nm", "--extern-only", "--defined-only", "-j", second).split() == [
        "_PyInit_second"
    ]
    for name in (
        "pkg/first.abi3.so",
        "pkg/sub/second.abi3.so",
        "pkg.libs/libengine.dylib",
        "pkg.scripts/tool",
    ):
        assert not load_commands(folder / name, "LC_RPATH")
        assert not re.search(rb"bazel-out|_solib", wheel.read(name))
        assert_signed(folder / name)
    assert _calculate_minimum_wheel_name(wheel.path.name, folder, None) == (wheel.path.name, set())


def crash_site(wheel, tmp_path, library):
    """Returns the library's file name, its build id, and where engine::Crash starts in it."""
    with zipfile.ZipFile(wheel.symbols) as bundle:
        index = json.loads(bundle.read("symbols.json"))["binaries"]
        path, build_id = next(pair for pair in index.items() if library in pair[0])
        file = bundle.extract(f".build-id/{build_id[:2]}/{build_id[2:]}.debug", tmp_path)
    address = int(re.search(r"(\w+) T _?_ZN6engine5CrashEv", llvm("llvm-nm", file))[1], 16)
    base = re.search(r"ImageBase: (\w+)", llvm("llvm-readobj", "--file-headers", file))
    return path.rpartition("/")[2], build_id, address - int(base[1] if base else "0", 16)


def symbolized(wheel, trace, *options, **more):
    return bazelwheel("symbolize", "--symbols", wheel.symbols, *options, input=trace, **more)


@pytest.mark.parametrize(
    "frame",
    [
        "=>0 0x00000002e9e21388 in {stem} (+{address:#x}) (0x000000000021f8e0)",
        "00 000000e1`5b3ff5c8 00007ffb`1c2d1234     {debugger_name}+{address:#x}",
        "    {name}+{address:#x}",
    ],
)
def test_a_trace_from_windows(wheels, tmp_path, frame):
    wheel = wheels["win_amd64"]
    name, _, address = crash_site(wheel, tmp_path, "engine")
    stem = name.removesuffix(".dll")
    trace = frame.format(
        name=name, stem=stem, debugger_name=stem.replace("-", "_"), address=address
    )

    assert (
        f"engine::Crash() at everywhere/engine.cc:{CRASH_LINE}"
        in symbolized(wheel, trace, "--assume-same-build").stdout
    )
    assert "--assume-same-build" in symbolized(wheel, trace, check=False).stderr


@pytest.mark.parametrize("platform", MACOS)
def test_a_crash_report_from_macos(wheels, tmp_path, platform):
    wheel = wheels[platform]
    name, build_id, address = crash_site(wheel, tmp_path, "engine")
    report = (
        f"Thread 0 Crashed:\n0   {name}        \t       {0x104F38000 + address:#x} nearest + 52\n"
        "1   Python   \t       0x1051c3a10 cfunction_vectorcall_NOARGS + 88\n\nBinary Images:\n"
        f"       0x104f38000 -        0x104f3bfff {name} (*) <{{}}> /Users/USER/*/{name}\n"
    )

    assert (
        f"engine::Crash() at everywhere/engine.cc:{CRASH_LINE}"
        in symbolized(wheel, report.format(uuid.UUID(build_id))).stdout
    )
    assert "another build" in symbolized(wheel, report.format(uuid.UUID(int=1)), check=False).stderr


def test_a_trace_from_musl(wheels, tmp_path):
    wheel = wheels["musllinux_x86_64"]
    name, build_id, address = crash_site(wheel, tmp_path, "engine")
    trace = f"#0 0x7f0000001234 (/site/pkg.libs/{name}+{address:#x}) (BuildId: {build_id})"

    assert (
        f"engine::Crash() at everywhere/engine.cc:{CRASH_LINE}" in symbolized(wheel, trace).stdout
    )
