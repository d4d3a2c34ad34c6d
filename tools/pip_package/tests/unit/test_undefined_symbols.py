"""Tests the audit of undefined symbols and of the stable ABI, against the real loader."""

import re

import pytest

from bazelwheel.native.linux import host_symbols
from bazelwheel.native.python_abi import PYTHON_NAME
from bazelwheel.target import PYTHON_VERSIONS
from support.commands import PROVISIONER, binutil, compile_c, compiler_prefix
from support.planning import Tree, calling, defining

STRING_APPEND = "_ZNSs6appendEPKc"


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


def versioned(tree, version, *symbols, **options):
    """Compiles libv.so, which defines the symbols with that version."""
    script = tree.folder / f"{version}.lds"
    script.write_text(f"{version} {{ global: *; }};")
    return tree.library("libv.so", defining(*symbols), f"-Wl,--version-script={script}", **options)


def exports(file):
    rows = map(str.split, binutil("nm", "-D", "--defined-only", file).stdout.splitlines())
    return {name.partition("@")[0] for _, kind, name in rows if kind != "A"}


def test_forgotten_dependency_fails(tree):
    tree.module("ext.so", calling("forgotten"))

    assert "undefined symbol: forgotten" in tree.loader_error("ext")
    assert re.match(r"ext\.so \(//:t\): uses forgotten, .*\n.*`deps`.*allow-undef", tree.failure())
    assert not tree.warnings(allow_undefined=["forg*"])


def test_library_of_the_build_graph_that_is_not_linked_is_named(tree):
    tree.module("ext.so", calling("f"))
    unlinked = tree.library("libf.so", defining("f"), placed=False)

    assert re.search(r"does not link to .*libf\.so", tree.failure(libraries=[unlinked]))


def test_what_the_loader_finds_or_never_seeks_is_fine(tree):
    weak = "__attribute__((weak)) int maybe(); int use() { return maybe ? maybe() : 0; }"
    underlinked = ["pthread_create", "dlopen", "cos", "openpty", "PyLong_FromLong"]
    long_name = "n" * 1500
    old_style = tree.library("libold.so", defining("sibling"), "-Wl,--hash-style=sysv")
    child = tree.library("libchild.so", calling("parent", "sibling") + defining(long_name))
    source = weak + calling(*underlinked, long_name) + defining("parent")
    source += '__asm__(".globl unused");'
    file = tree.module("ext.so", source, child, old_style, "-nostdlib")

    assert "U unused" in binutil("nm", "-D", file).stdout
    assert not tree.loader_error("ext")
    assert not tree.warnings()


def test_library_must_work_below_each_module(tree):
    child = tree.library("libchild.so", calling("parent"))
    tree.module("a.so", defining("parent"), child)
    tree.module("b.so", "", child)

    assert "undefined symbol: parent" in tree.loader_error("b")
    assert not tree.loader_error("a, b")
    assert re.search(r"libchild\.so .* uses parent, but does not link to a\.so", tree.warnings())


def test_plugin_may_take_symbols_from_its_host(tree):
    tree.module("ext.so", defining("host"))
    tree.library("libplugin.so", calling("host", "nowhere"))

    assert re.match(r"warning: libplugin\.so \(//:t\): uses nowhere, which no", tree.warnings())


@pytest.mark.parametrize(("version", "symbol"), [("V2", "other"), ("V1", "f")])
def test_shipped_library_lacks_the_symbol_or_its_version(tree, version, symbol):
    tree.module("ext.so", calling("f"), versioned(tree, "V2", "f"))
    assert not tree.warnings()
    versioned(tree, version, symbol)

    assert "V2" in tree.loader_error("ext")
    assert "uses f@V2, which libv.so (//:t) lacks" in tree.failure()


@pytest.mark.parametrize(
    ("symbol", "tag", "remedy"), [("gettid", "2_31", "weak"), ("shm_open", "2_34", "librt.so.1")]
)
def test_glibc_symbol_that_the_linker_did_not_find_raises_the_tag(tree, symbol, tag, remedy):
    tree.module("ext.so", calling(symbol))

    assert tree.plan().linking.tags.platforms == (f"manylinux_{tag}_x86_64",)
    assert re.search(rf"needs {symbol} .* manylinux_{tag} .*\n.*{remedy}", tree.warnings())
    assert re.search(rf"needs {symbol} .*manylinux_2_28 lacks", tree.failure(manylinux="2_28"))


def test_own_stand_in_for_a_new_glibc_function_keeps_the_tag(tree):
    tree.module("ext.so", calling("gettid"), tree.library("libshim.so", defining("gettid")))

    assert not tree.warnings(manylinux="2_17")


def test_cxx_symbol_needs_libstdcxx(tree):
    libstdcxx = compiler_prefix() / "lib/libstdc++.so.6"
    child = tree.library("libchild.so", calling(STRING_APPEND))
    tree.module("ext.so", "", child)
    assert STRING_APPEND in tree.loader_error("ext")
    assert re.search(r"uses std::.*::append\(char const\*\) .*\n  Add -lstdc", tree.failure())

    tree.module("ext.so", "", child, libstdcxx)
    assert not tree.loader_error("ext")
    assert not tree.warnings()


def test_unversioned_system_library_supplies_only_names_like_its_own(tree):
    x11 = tree.library("libX11.so.6", placed=False)
    tree.module("ext.so", calling("XOpenDisplay", "forgotten"), x11)

    assert "uses forgotten, which" in tree.failure()


@pytest.mark.parametrize(
    "library", ["libstdc++.so.6", "libgcc_s.so.1", "libatomic.so.1", "libz.so.1"]
)
def test_every_name_of_a_real_library_is_recognised(library):
    names = exports(compiler_prefix() / "lib" / library)

    assert len(names) > 50
    assert [name for name in names if library not in host_symbols.likely_libraries(name)] == []


def test_python_function_must_be_in_the_target_python(tree):
    tree.module("ext.so", calling("PyUnicode_FromUnicode"))

    assert not tree.warnings(python="cp311")
    assert "PyUnicode_FromUnicode, which CPython 3.12 does not" in tree.failure(python="cp312")
    assert not tree.warnings(python="cp313t"), "there is no table for it"


@pytest.mark.parametrize("version", ["3.11", "3.13", "3.14t"])
def test_table_is_that_of_the_locked_python(version):
    names = exports(PROVISIONER.host_python(version) / "bin" / f"python{version}")
    python = set(filter(PYTHON_NAME.match, names))
    abi = f"cp{version.replace('.', '')}"

    assert {name for name in names if host_symbols.python_exports(name, abi)} == python


def test_every_locked_python_has_a_table():
    for version in PYTHON_VERSIONS:
        assert not host_symbols.python_exports("Py_Invented", f"cp{version.replace('.', '')}")


def test_excluded_library_may_define_anything_unless_it_is_an_input(tree):
    vendor = tree.library("libvendor.so", defining("f"), placed=False)
    tree.module("ext.so", calling("f", "other"), vendor)
    excluded = {"libvendor.so": ""}

    assert not tree.warnings(exclude_libs=excluded)
    assert "uses other, which no" in tree.warnings(exclude_libs=excluded, libraries=[vendor])


def test_base_supplies_symbols_through_its_own_libraries(tree, tmp_path):
    base = Tree(tmp_path / "base")
    deep = base.library("libdeep.so", defining("deep"), placed=False)
    core = base.library("libcore.so", "", deep)
    planned = base.plan(graft=[deep])
    tree.module("ext.so", calling("deep", "forgotten"), core)

    assert re.fullmatch(r"ext\.so \(//:t\): uses forgotten, .*\n.*", tree.failure(base=planned))


def test_sanitizer_that_must_be_preloaded_is_a_warning(tree):
    tree.module("ext.so", calling("__asan_init"))

    assert "__asan_init, which a sanitizer defines" in tree.warnings()


@pytest.mark.parametrize(("binding", "outcome"), [("now", Tree.failure), ("lazy", Tree.warnings)])
def test_program_has_no_interpreter(tree, binding, outcome):
    child = tree.library("libchild.so", calling("PyLong_FromLong"), f"-Wl,-z,{binding}")
    options = ["-Wl,--no-as-needed,--allow-shlib-undefined", child]
    compile_c(tree.site / "tool", "int main() {}", *options)

    assert "uses PyLong_FromLong, which no library" in outcome(tree)


def test_abi3_holds_every_binary_to_the_stable_abi(tree):
    below = tree.library("libbelow.so", calling("PyUnicode_New", "PyType_FromMetaclass"))
    tree.module("ext.abi3.so", "", below)

    assert tree.failure(abi="cp311-abi3").startswith(
        "libbelow.so (//:t): uses PyType_FromMetaclass (stable since 3.12), PyUnicode_New,"
        " outside the stable ABI of Python 3.11"
    )
    assert "PyUnicode_New" in tree.warnings(abi="cp312-abi3", allow_undefined=["PyUnicode_New"])


def test_abi3_allows_the_wheels_own_names_that_look_like_pythons(tree):
    tree.module("ext.abi3.so", calling("PyOwn_New"), tree.library("libo.so", defining("PyOwn_New")))

    assert not tree.warnings(abi="cp311-abi3")
