"""`bazelwheel repair` on wheels of all three systems. auditwheel and a real loader judge it."""

import os
import re
import shutil
import sysconfig
import zipfile

import pytest
from auditwheel import lddtree
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from installer.sources import WheelFile

from bazelwheel.frontend import cli
from bazelwheel.symbols import bundle_format
from support import foreign
from support.commands import compiler_prefix, module
from support.forging import append, extension, findings, forge, library
from support.wheels import Wheel

TAG = "cp311-abi3-linux_x86_64"
CORE = "demo/_core.abi3.so"
NEWER_GLIBC = "int getentropy(); int newer() { return getentropy(); }"


@pytest.fixture
def repair(tmp_path, capsys, monkeypatch):
    """Runs the command. Returns the wheel, or the message if `status` says that it must fail."""
    monkeypatch.setenv("PATH", os.environ["PATH"])

    def run(wheel, *options, status=0):
        before, output = wheel.read_bytes(), tmp_path / "out"
        shutil.rmtree(output, ignore_errors=True)
        found = cli.main(["repair", str(wheel), "-w", str(output), *map(str, options)])
        printed, log = capsys.readouterr()
        assert (found, wheel.read_bytes()) == (status, before), log
        if status:
            assert not list(output.glob("*"))
            return log
        (result,) = output.iterdir()
        assert printed == f"{result}\n"
        with WheelFile.open(result) as source:
            source.validate_record()
        return Wheel(result, log)

    return run


def place(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def grafts(wheel):
    return sorted(re.sub(r"-[0-9a-f]{8}", "", name) for name in wheel.payload if ".libs/" in name)


@pytest.fixture
def needy(tmp_path):
    """A module needs libouter through an absolute path, which needs libinner through $ORIGIN."""
    outer = library("", "-Wl,-rpath,$ORIGIN/in", soname="libouter.so.1", needs=("libinner.so.2",))
    inner = library(NEWER_GLIBC, soname="libinner.so.2")
    folder = place(tmp_path / "system", {"libouter.so.1": outer, "in/libinner.so.2": inner})
    files = {
        CORE: extension(f"-Wl,-rpath,{folder}", needs=("libouter.so.1",)),
        "demo/data ü.txt": "text " * 999,
    }
    return forge(tmp_path, files, TAG)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--plat", "manylinux_2_28_x86_64"],
        ["--plat", "manylinux_2_28_x86_64", "--only-plat"],
        ["--exclude", "libin*", "--plat", "manylinux_2_17_x86_64"],
        ["--no-update-tags"],
    ],
    ids=" ".join,
)
def test_auditwheel_agrees_on_tags_and_libraries(repair, needy, tmp_path, options):
    path = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    module("auditwheel", "repair", needy, "-w", tmp_path / "theirs", *options, env=path)
    theirs, ours = Wheel(next((tmp_path / "theirs").iterdir())), repair(needy, *options)

    assert set(ours.path.stem.split("-")[-1].split(".")) == set(
        theirs.path.stem.split("-")[-1].split(".")
    )
    assert set(ours.headers("WHEEL").get_all("Tag")) == set(theirs.headers("WHEEL").get_all("Tag"))
    assert grafts(ours) == [name for name in grafts(theirs) if not name.endswith("/")] != []


def test_it_imports_with_the_libraries_gone(repair, needy, tmp_path, environment):
    wheel = repair(needy)
    shutil.rmtree(tmp_path / "system")

    assert environment.install(wheel).output("import demo._core; print(1)") == "1"
    assert not findings(wheel.path)


def test_what_does_not_change_is_not_compressed_again(repair, needy):
    with zipfile.ZipFile(needy) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(needy, "w", zipfile.ZIP_STORED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    with zipfile.ZipFile(repair(needy).path) as archive:
        methods = [archive.getinfo(name).compress_type for name in ("demo/data ü.txt", CORE)]

    assert methods == [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]


def test_a_second_repair_changes_nothing(repair, needy, tmp_path):
    first = repair(needy).path
    first = first.rename(tmp_path / first.name)

    assert repair(first).path.read_bytes() == first.read_bytes()
    assert "would be overwritten" in repair(first, "-w", tmp_path, status=2)


@pytest.mark.parametrize(("kind", "winner"), [("disable", "own"), ("enable", "variable")])
def test_an_rpath_beats_the_variable_and_a_runpath_does_not(
    repair, tmp_path, monkeypatch, kind, winner
):
    place(tmp_path, {"own/libx.so": library(), "variable/libx.so": library()})
    flags = f"-Wl,--{kind}-new-dtags,-rpath,{tmp_path}/own"
    wheel = forge(tmp_path, {CORE: extension(flags, needs=("libx.so",))}, TAG)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "variable"))
    # auditwheel reads the variable once in a process.
    monkeypatch.setattr(lddtree, "load_ld_paths", lddtree.load_ld_paths.__wrapped__)

    assert f"grafted {tmp_path}/{winner}/libx.so as " in repair(wheel).log


def test_an_rpath_is_handed_down_inside_the_wheel(repair, tmp_path):
    folder = place(tmp_path / "system", {"libx.so": library()})
    search = f"-Wl,--disable-new-dtags,-rpath,$ORIGIN:{folder}"
    files = {
        CORE: extension(search, needs=("libown.so",)),
        "demo/libown.so": library(soname="libown.so", needs=("libx.so",)),
    }

    assert grafts(repair(forge(tmp_path, files, TAG))) == ["demo.libs/libx.so"]


def test_two_libraries_of_one_name_stay_apart(repair, tmp_path):
    files = {}
    for name in "ab":
        folder = place(tmp_path / name, {"libx.so": library(f"int {name};")})
        files[f"demo/{name}/_core.so"] = extension(f"-Wl,-rpath,{folder}", needs=("libx.so",))

    assert grafts(repair(forge(tmp_path, files, TAG))) == ["demo.libs/libx.so"] * 2


def test_a_wheel_that_is_pure_in_name_only(repair, tmp_path):
    files = {"demo/libx.so": library(), "demo/tests/cut.bin": library()[:30]}
    wheel = repair(forge(tmp_path, files), "--allow-pure-python-wheel")

    assert wheel.tags == "py3-none-manylinux1_x86_64.manylinux_2_5_x86_64"
    assert wheel.read("demo/tests/cut.bin") == files["demo/tests/cut.bin"]


def test_a_thin_module_in_a_universal_wheel(repair, tmp_path):
    wheel = forge(tmp_path, {CORE: foreign.bundle()}, "cp311-abi3-macosx_11_0_universal2")

    assert "is tagged for x86_64, and not all of its binaries" in repair(wheel, status=1)


def test_the_variables_of_auditwheel(repair, needy, monkeypatch):
    monkeypatch.setenv("AUDITWHEEL_PLAT", "manylinux_2_34_x86_64")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    wheel = repair(needy, "--only-plat", "--lib-sdir", "/lib")

    assert wheel.tags == "cp311-abi3-manylinux_2_34_x86_64"
    assert len([name for name in wheel.payload if name.startswith("demo/lib/lib")]) == 2
    assert {each.date_time[0] for each in zipfile.ZipFile(wheel.path).infolist()} == {2023}


def test_a_program_among_the_scripts_gets_a_launcher(repair, tmp_path):
    folder = place(tmp_path / "system", {"libx.so": library()})
    files = {"demo-1.0.data/scripts/tool": library(needs=("libx.so",), soname="tool")}
    wheel = repair(forge(tmp_path, files, TAG), "--add-path", folder)

    assert wheel.read("demo-1.0.data/scripts/tool").startswith(b"#!")
    assert wheel.search_path("demo.scripts/tool") == ["$ORIGIN/../demo.libs"]


def test_symbols_move_into_a_bundle(repair, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/strip").symlink_to(next(compiler_prefix().glob("bin/*-gnu-strip")))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    binary = extension("-g", "-Wl,--build-id")
    wheel = repair(forge(tmp_path, {CORE: binary}, TAG), "--symbols", tmp_path / "symbols")
    bundle = zipfile.ZipFile(tmp_path / "symbols" / f"{wheel.path.stem}.symbols.zip")
    index = bundle_format.Index.parse(bundle.read("symbols.json"))

    assert bundle.read(bundle_format.debug_file(index.binaries[CORE])) == binary
    assert not wheel.elf(CORE).get_section_by_name(".debug_info")


def test_windows(repair, tmp_path):
    libraries = {
        "A.dll": foreign.dll("a.dll", needs={"b.dll": "g"}),
        "b.dll": foreign.dll("b.dll", ("g",)),
    }
    files = {"demo/_core.pyd": foreign.pyd({"a.dll": "f", "python3.dll": "p"})}
    given = forge(tmp_path, files, "cp311-abi3-win_amd64")
    wheel = repair(given, "--add-path", place(tmp_path / "system", libraries))

    assert grafts(wheel) == ["demo.libs/a.dll", "demo.libs/b.dll"]
    assert b"add_dll_directory" in wheel.read("demo/__init__.py")
    assert not findings(wheel.path)


def test_macos(repair, tmp_path):
    padded, folder = "-Wl,-headerpad_max_install_names", tmp_path / "homebrew"
    outer = foreign.dylib(f"{folder}/libx.dylib", "", padded, needs=("@loader_path/liby.dylib",))
    inner = foreign.dylib("@rpath/liby.dylib", "", padded, macos="13.0")
    place(folder, {"libx.dylib": outer, "liby.dylib": inner})
    files = {CORE: foreign.bundle(padded, needs=(f"{folder}/libx.dylib", "/usr/lib/libz.1.dylib"))}
    wheel = repair(forge(tmp_path, files, "cp311-abi3-macosx_11_0_arm64"))

    assert grafts(wheel) == ["demo.libs/libx.dylib", "demo.libs/liby.dylib"]
    assert wheel.tags == "cp311-abi3-macosx_13_0_arm64"
    assert not findings(wheel.path)


def test_what_cannot_be_repaired(repair, needy, tmp_path):
    too_new = repair(needy, "--plat", "manylinux2014_x86_64", status=1)
    assert "needs GLIBC_2.25 (for getentropy)" in too_new
    assert "bazelwheel" not in too_new.replace(str(tmp_path), "")
    assert "is not a tag for Linux that" in repair(needy, "--plat=manylinux2014_aarch64", status=2)

    shutil.rmtree(tmp_path / "system")
    assert "needs libouter.so.1, which is not on this machine" in repair(needy, status=1)


def test_a_pure_wheel(repair, tmp_path):
    wheel = forge(tmp_path)

    assert "is a pure wheel" in repair(wheel, status=1)
    assert repair(wheel, "--allow-pure-python-wheel").path.read_bytes() == wheel.read_bytes()
    assert "has no binary for linux_x86_64" in repair(forge(tmp_path, tag=TAG), status=1)


@pytest.mark.parametrize(
    ("after", "message"),
    [
        ({"demo/__init__.py": "changed"}, "does not match its hash in RECORD"),
        ({"demo/__init__.py": None}, "is in RECORD, but not in the wheel"),
        ({"demo/new.py": ""}, "is not in RECORD"),
        ({"../outside.py": ""}, "is not a plain relative path"),
        ({"demo-1.0.dist-info/RECORD": "a,b\n"}, "is malformed in line 1"),
        ({"demo-1.0.dist-info/WHEEL": None}, "is absent"),
        ({"other-1.dist-info/WHEEL": ""}, "has 2 dist-info folders"),
    ],
)
def test_an_unsound_wheel(repair, tmp_path, after, message):
    assert message in repair(forge(tmp_path, {CORE: extension()}, TAG, after=after), status=1)


def test_a_name_that_is_there_twice(repair, tmp_path):
    wheel = append(forge(tmp_path, {CORE: extension()}, TAG), CORE)

    assert "is in the archive twice" in repair(wheel, status=1)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_a_damaged_archive_is_refused_or_gives_a_sound_wheel(tmp_path, monkeypatch, data):
    monkeypatch.setenv("PATH", os.defpath)
    wheel = forge(tmp_path, {CORE: extension()}, TAG)
    content = bytearray(wheel.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    wheel.write_bytes(content)
    shutil.rmtree(tmp_path / "out", ignore_errors=True)
    status = cli.main(["repair", str(wheel), "-w", str(tmp_path / "out")])
    results = list((tmp_path / "out").glob("*"))

    assert len(results) == (status == 0)
    for result in results:
        with WheelFile.open(result) as source:
            source.validate_record()
