"""Tests reading and relinking compiled ELF files, against pyelftools and the real loader."""

import contextlib
import ctypes
import io
import itertools

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st

from bazelwheel.errors import BazelwheelError
from bazelwheel.native.linux import describe, elf_symbols, relink
from bazelwheel.native.linux.elf import open_elf
from bazelwheel.native.model import LinkSettings
from bazelwheel.native.plan import plan
from bazelwheel.native.python_abi import TargetPython
from bazelwheel.wheel.manifest import Entry
from support.commands import compile_c, compiler_prefix, shared_library
from support.planning import LINUX
from support.wheels import dynamic, search_path

SOURCE = (
    '#include <stdio.h>\nint lib(void) { return 7; }\nvoid* PyInit_x(void) { puts("x"); return 0; }'
)
OLD_PATH = "$ORIGIN/../_solib_k8/_U_S_Slong:/opt/lib"
FOLDERS = st.lists(st.sampled_from(["a", "b", "c.libs"]), max_size=3).map("/".join)
_numbers = itertools.count()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """Returns a library in which the symbol name `lib` shares its bytes with the search path."""
    output = tmp_path_factory.mktemp("elf") / "libx.so"
    return shared_library(output, SOURCE, f"-Wl,-rpath,{OLD_PATH}")


def relinked(library, entries):
    """Returns a copy with a new search path, and whether that was patched in without patchelf."""
    output = library.with_name(f"relinked{next(_numbers)}.so")
    source, patches = relink.relink(library, output, entries, None, {})
    data = bytearray(source.read_bytes())
    for offset, patch in patches.items():
        data[offset : offset + len(patch)] = patch
    output.write_bytes(data)
    return output, source == library


def planned(*files, manylinux=None):
    """Returns the plan for a wheel that holds these files."""
    entries = [Entry(str(file), "//:target", f"pkg/{file.name}") for file in files]
    return plan(
        LINUX, entries, [], LinkSettings("pkg", manylinux, {}, ()), "", TargetPython("cp311")
    )


def test_agrees_with_pyelftools_on_the_compilers_files():
    prefix = compiler_prefix()
    files = [*prefix.glob("lib/lib[gz]*.so.1"), *prefix.glob("bin/*-ar"), prefix / "lib/libitm.so"]
    assert len(files) > 4
    for file in files:
        found, elf = describe.read(file), ELFFile(io.BytesIO(file.read_bytes()))
        needs = elf.get_section_by_name(".gnu.version_r").iter_versions()
        assert list(found.versions) == [(need.name, v.name) for need, each in needs for v in each]
        assert list(found.needed) == dynamic(elf, "needed")
        assert list(found.search_path) == search_path(elf)
        assert found.is_program == (file.parent.name == "bin")


def test_finds_the_symbols_that_pyelftools_lists():
    file = compiler_prefix() / "lib/libgomp.so.1"
    table = ELFFile(io.BytesIO(file.read_bytes())).get_section_by_name(".dynsym")
    symbols = [each for each in table.iter_symbols() if each["st_info"]["bind"] == "STB_GLOBAL"]
    undefined = {each.name for each in symbols if each["st_shndx"] == "SHN_UNDEF"}
    names = {each.name for each in symbols}
    wanted = [elf_symbols.Import(name + ending) for name in names for ending in ("", "?")]

    with open_elf(file) as elf:
        assert {each.name for each in elf_symbols.imports(elf)} == undefined
        found = elf_symbols.ExportFinder().exported_among(elf, wanted)
    assert {each.name for each in found} == names - undefined


def test_reads_a_file_without_section_headers(library, tmp_path):
    data = bytearray(library.read_bytes())
    data[0x28:0x30] = bytes(8)
    (tmp_path / "bare.so").write_bytes(data)

    assert describe.read(tmp_path / "bare.so") == describe.read(library)
    assert describe.read(library).entry_points


def test_importing_an_initializer_makes_no_module(tmp_path):
    source = "void* PyInit_x(void); void* f(void) { return PyInit_x(); }"
    assert not describe.read(shared_library(tmp_path / "libuser.so", source)).entry_points


def test_code_for_an_accelerator_is_data(library, tmp_path):
    data = bytearray(library.read_bytes())
    data[18:20] = (190).to_bytes(2, "little")  # EM_CUDA
    (tmp_path / "kernel.cubin").write_bytes(data)

    assert planned(tmp_path / "kernel.cubin").linking.tags.is_pure


def test_two_architectures_fail(library, tmp_path):
    data = bytearray(library.read_bytes())
    data[18:20] = (183).to_bytes(2, "little")
    (tmp_path / "arm.so").write_bytes(data)

    with pytest.raises(BazelwheelError, match=r"arm\.so .* is for aarch64, and .*libx\.so"):
        planned(library, tmp_path / "arm.so")


def test_needing_a_newer_processor_fails(tmp_path):
    file = shared_library(tmp_path / "libv3.so", "int x;", "-Wl,-z,x86-64-v3")
    with pytest.raises(BazelwheelError, match="x86-64-v3"):
        planned(file)


def test_symbol_that_old_distributions_lack_raises_the_tag(tmp_path):
    zlib = shared_library(tmp_path / "system/libz.so.1", "int uncompress2() { return 0; }")
    source = "int uncompress2(); int f() { return uncompress2(); }"
    user = shared_library(tmp_path / "libuser.so", source, "-L", zlib.parent, "-l:libz.so.1")

    assert planned(user).linking.tags.platforms == ("manylinux_2_34_x86_64",)
    with pytest.raises(BazelwheelError, match="needs uncompress2, which manylinux_2_28 lacks"):
        planned(user, manylinux="2_28")


def test_static_program_is_executable(tmp_path):
    ((entry,),) = planned(compile_c(tmp_path / "tool", "int main() {}", "-static")).entries.values()
    assert entry.executable


@settings(max_examples=300)
@given(st.data())
def test_damage_gives_facts_or_a_clear_error(library, data):
    damaged = bytearray(library.read_bytes())
    places = st.integers(4, 1500) | st.integers(0x2D00, len(damaged) - 1)
    for offset, value in data.draw(
        st.dictionaries(places, st.integers(0, 255), max_size=12)
    ).items():
        damaged[offset] = value
    file = library.with_name("damaged.so")
    file.write_bytes(damaged[: data.draw(st.just(len(damaged)) | st.integers(0, len(damaged)))])

    with contextlib.suppress(BazelwheelError):
        assert isinstance(describe.read(file), describe.ElfBinary | None)
        assert len(planned(file).entries) == 1


@settings(max_examples=60)
@given(st.integers(0, len(OLD_PATH) + 3))
def test_new_search_path_of_any_length_loads(library, length):
    entries = ["/" * length] if length else []
    output, in_place = relinked(library, entries)

    assert search_path(ELFFile(io.BytesIO(output.read_bytes()))) == entries
    assert ctypes.CDLL(str(output)).lib() == 7
    assert in_place == (length < len(OLD_PATH) - len("lib"))
    assert not in_place or b"_solib" not in output.read_bytes()


@given(
    FOLDERS,
    st.lists(FOLDERS),
    st.lists(st.sampled_from(["$ORIGIN/", "${ORIGIN}/../a", "/x", "", "$ORIGINAL"])),
)
def test_rewritten_search_path_reaches_every_folder_and_is_stable(folder, needed, old):
    new = relink.rewrite_search_path(old, folder, needed)

    assert set(needed) <= set(relink.kept_entries(new, folder).values())
    assert set(old) & set(new) == set(old) - {"/x", "", "$ORIGINAL"}
    assert relink.rewrite_search_path(new, folder, needed) == new
