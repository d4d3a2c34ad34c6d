"""Tests that a build reports what the loader or an import would later refuse or confuse."""

import re

import pytest

from support.commands import compile_c
from support.planning import Tree, calling, defining, thread_local

VALUES = "import ctypes; print(*(ctypes.CDLL(f'{each}/ext.so').value() for each in %r))"
VALUE = "int helper(); int value() { return helper(); }"
POINTERS = "static int x; int *pointers[] = {&x, &x, &x};" + calling("getpid")


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


def helper(tree, path, number, **options):
    """Compiles a library whose function `helper` returns `number`."""
    return tree.library(path, f"int helper() {{ return {number}; }}", **options)


def set_byte(file, offset, value):
    data = bytearray(file.read_bytes())
    data[offset] = value
    file.write_bytes(data)


def test_version_of_a_shipped_library_is_not_held_to_the_policy(tree):
    script = tree.folder / "versions"
    script.write_text("ZLIB_NG_2.1.0 { global: *; };")
    options = [defining("helper"), f"-Wl,--version-script={script}"]
    tree.module("a/ext.so", VALUE, tree.library("libz-ng.so.2", *options))
    assert tree.output(VALUES % "a", manylinux="2_5") == "1"

    zlib = tree.library("libz.so.1", *options, placed=False)
    tree.module("a/ext.so", VALUE, zlib)
    assert "needs ZLIB_NG_2.1.0 (for helper)" in tree.failure()
    assert tree.output(VALUES % "a", graft=[zlib]) == "1"


def test_version_of_the_loader_counts_for_the_tag(tree):
    script = tree.folder / "versions"
    script.write_text("GLIBC_2.35 { global: *; };")
    options = [defining("f"), f"-Wl,--version-script={script}"]
    loader = tree.library("ld-linux-x86-64.so.2", *options, placed=False)
    tree.module("ext.so", calling("f"), loader, "-nostdlib")

    assert tree.plan().linking.tags.platforms == ("manylinux_2_35_x86_64",)


def test_dropped_names_of_a_chain_are_reported_and_can_be_kept(tree):
    real = helper(tree, "a/libtool.so.1.2", 7, soname="libtool.so.1")
    for name in ("libtool.so", "libtool.so.1"):
        real.with_name(name).symlink_to(real.name)
    tree.module("a/ext.so", VALUE, real)
    assert re.search(r"has no libtool\.so, libtool\.so\.1\.2\n.*List only", tree.warnings())

    real.with_name("libtool.so.1").unlink()
    real.replace(real.with_name("libtool.so"))
    assert not tree.warnings()
    assert tree.output(VALUES % "a" + "; print(ctypes.CDLL('a/libtool.so').helper())") == "7\n7"


def test_two_libraries_of_one_name_are_refused_until_one_is_renamed(tree):
    for number, folder in enumerate("ab"):
        tree.module(f"{folder}/ext.so", VALUE, helper(tree, f"{folder}/libhelper.so", number))
    assert re.fullmatch(r"a/libhelper\.so .* differs from b/libhelper\.so .*\n.*", tree.failure())

    (tree.site / "b/libhelper.so").rename(tree.site / "b/libhelper_b.so")
    assert tree.plan().linking.notes == []
    assert tree.output(VALUES % "ab") == "0 1"
    assert tree.output(VALUES % "ba") == "1 0"


def test_equal_libraries_and_those_of_programs_may_share_a_name(tree):
    for folder in "ab":
        tree.module(f"{folder}/ext.so", VALUE, helper(tree, f"{folder}/libhelper.so", 0))
    own = helper(tree, "bin/libhelper.so", 1)
    compile_c(tree.site / "bin/tool", "int helper(); int main() { return helper(); }", own)

    assert not tree.warnings()


def test_library_with_the_name_of_one_in_the_base_is_refused(tree, tmp_path):
    base = Tree(tmp_path / "base")
    base.module("a/ext.so", VALUE, helper(base, "a/libhelper.so", 0))
    tree.module("b/ext.so", VALUE, helper(tree, "b/libhelper.so", 1))

    assert "differs from b/libhelper.so" in tree.failure(base=base.plan())


def test_name_clashes_that_may_be_deliberate_get_a_warning(tree):
    zlib = tree.library("a/libz.so.1")
    tree.module("a/ext.so", VALUE, helper(tree, "a/libhelper.so", 0), zlib)
    helper(tree, "avx2/libhelper.so", 1)
    warnings = tree.warnings(libraries=[helper(tree, "libhelper.so", 2, placed=False)])

    assert "avx2/libhelper.so (//:t): has the SONAME libhelper.so" in warnings
    assert "a/libz.so.1 (//:t): has the name of a system library" in warnings
    assert re.search(r"will load a/libhelper\.so .* differs from .*outside/libhelper", warnings)


@pytest.mark.parametrize(("size", "loads"), [(1664, True), (1728, False), (4096, False)])
def test_limit_of_initial_exec_data_is_the_loaders(tree, size, loads):
    tree.module("ext.so", thread_local(size))

    if loads:
        assert (tree.loader_error("ext"), tree.warnings()) == ("", "")
    else:
        assert "static TLS" in tree.loader_error("ext")
        assert f"ext.so (//:t): has {size:,} bytes of initial-exec" in tree.failure()


def test_initial_exec_data_adds_up(tree):
    tree.module("ext.so", thread_local(900), tree.library("libx.so", thread_local(1000, name="x")))

    assert "static TLS" in tree.loader_error("ext")
    assert re.match(r"libx\.so .* 1,000 bytes .*\(1,900 with ext\.so\)", tree.failure())


def test_other_thread_local_data_has_no_limit(tree):
    theirs = 'extern __thread char x[] __attribute__((tls_model("initial-exec")));'
    source = thread_local(4096, "global-dynamic") + theirs + "char *get() { return x; }"
    tree.module("ext.so", source, tree.library("libx.so", thread_local(8, name="x")))

    assert (tree.loader_error("ext"), tree.warnings()) == ("", "")


def test_library_that_may_be_preloaded_does_not_fail(tree):
    tree.library("libmalloc.so", thread_local(4096))
    tree.module("ext.so", "", tree.library("libtsan.so.2", thread_local(4096)))

    assert re.fullmatch(r"warning: libmalloc\.so .*\n.*LD_PRELOAD.*", tree.warnings())


def test_nodlopen_fails(tree):
    tree.module("ext.so", "", tree.library("libx.so", "", "-Wl,-z,nodlopen"))

    assert "cannot be dlopen()ed" in tree.loader_error("ext")
    assert "libx.so (//:t): is marked as not to be loaded by dlopen" in tree.failure()


def test_module_for_another_unix_fails(tree):
    set_byte(tree.module("ext.so"), 7, 9)  # EI_OSABI says FreeBSD.

    assert "OS ABI invalid" in tree.loader_error("ext")
    assert "another system than Linux" in tree.failure()


def test_module_that_is_cut_short_fails(tree):
    file = tree.module("ext.so", "char data[1 << 16] = {1};")
    file.write_bytes(file.read_bytes()[:0x28] + bytes(8) + file.read_bytes()[0x30 : 1 << 15])

    assert "ext.so (//:t): is cut short" in tree.failure()


def test_packed_relocations_need_glibc_2_36_and_its_version(tree):
    packed = [POINTERS, "-Wl,-z,pack-relative-relocs"]
    tree.module("ext.so", *packed, "-nostdlib")
    assert tree.plan().linking.tags.platforms == ("manylinux_2_36_x86_64",)
    assert "without packed relocations" in tree.failure(manylinux="2_28")

    file = tree.module("ext.so", *packed)
    file.write_bytes(file.read_bytes().replace(b"GLIBC_ABI_DT_RELR", b"GLIBC_2.2.5\0\0\0\0\0\0"))
    assert "has packed relocations without GLIBC_ABI_DT_RELR" in tree.failure()


def test_files_that_an_import_will_not_load_get_a_warning(tree):
    tree.module("renamed.so", name="original")
    tree.module("libfoo.so", name="foo")
    tree.module("other.cpython-311-aarch64-linux-gnu.so")
    compile_c(tree.site / "program.so", "int main() {}", "-pie")
    (tree.site / "pointer.so").write_text("version https://git-lfs.github.com/spec/v1")
    (tree.site / "libscript.so").write_text("INPUT(libfoo.so)")
    found = dict(re.findall(r"warning: ([\w]+)\S*(?: \S+)?: (.*)", tree.warnings(python="cp311")))

    assert found.keys() == {"renamed", "libfoo", "other", "program", "pointer"}
    assert "does not export PyInit_renamed (it exports PyInit_original)" in found["renamed"]
    assert "is a program" in found["program"]
    assert all(map(tree.loader_error, found))


def test_link_stored_as_text_that_hides_a_library_gets_a_warning(tree):
    library = tree.library("libx.so", placed=False)
    tree.module("ext.so", "", library, "-Wl,-rpath,$ORIGIN")
    (tree.site / "libx.so").write_text("libx.so.1")

    assert "libx.so: is not a library, and ext.so" in tree.warnings(libraries=[library])


def test_excluded_libpython_gets_a_warning(tree):
    tree.module("ext.so", "", tree.library("libpython3.11.so.1.0", placed=False))

    assert "many Pythons do not have" in tree.warnings(exclude_libs={"libpython*": ""})
