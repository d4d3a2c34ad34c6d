"""Planning, patching and signing binaries for macOS. LLVM's tools judge the results."""

import pytest

from bazelwheel.errors import BazelwheelError
from support.foreign import assert_signed, bundle, dylib, fat, llvm, load_commands
from support.planning import Tree

HOMEBREW = "/opt/homebrew/lib/libx.1.dylib"
SYSTEM = "/usr/lib/libz.1.dylib"
PADDED = "-Wl,-headerpad_max_install_names"
PROCESSORS = {"arm64": ["arm64"], "x86_64": ["x86_64"], "universal2": ["arm64", "x86_64"]}


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path, "macos")


def for_each(processors, make):
    slices = [make(processor=each) for each in processors]
    return fat(*slices) if len(slices) > 1 else slices[0]


@pytest.mark.parametrize("kind", PROCESSORS)
def test_libraries_are_named_from_the_module_and_all_is_signed(tree, kind):
    paths = [
        "-Wl,-rpath,/Users/a/build",
        "-Wl,-rpath,@loader_path/../_solib_darwin/x",
        "-Wl,-rpath,@loader_path/own",
    ]
    processors = PROCESSORS[kind]
    tree.add(
        "pkg/_core.so",
        for_each(processors, lambda **it: bundle(PADDED, *paths, needs=[HOMEBREW, SYSTEM], **it)),
    )
    library = tree.add(
        "libx.1.dylib",
        for_each(processors, lambda **it: dylib(HOMEBREW, "", PADDED, **it)),
        placed=False,
    )
    installed = tree.install(graft=[library])
    module, (grafted,) = installed / "pkg/_core.so", installed.glob("pkg.libs/libx-*.1.dylib")

    assert tree.plan(graft=[library]).linking.tags.platforms == (f"macosx_11_0_{kind}",)
    assert load_commands(module, "LC_LOAD_DYLIB") == [
        f"@loader_path/../pkg.libs/{grafted.name}",
        SYSTEM,
    ] * len(processors)
    assert load_commands(module, "LC_RPATH") == ["@loader_path/own"] * len(processors)
    assert load_commands(grafted, "LC_ID_DYLIB") == [f"@rpath/{grafted.name}"] * len(processors)
    assert "_PyInit__core" in llvm("llvm-nm", module)
    assert_signed(module)
    assert_signed(grafted)


def test_a_signed_library_that_needs_no_change_keeps_its_bytes(tree):
    file = tree.add("libx.dylib", dylib())

    assert (tree.install() / "libx.dylib").read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("versions", "processor", "tag", "warns"),
    [
        (["10.13", "10.15"], "x86_64", "macosx_10_15_x86_64", False),
        (["11.0", "14.0"], "arm64", "macosx_14_0_arm64", False),
        (["12.0", "13.3"], "arm64", "macosx_13_0_arm64", True),
    ],
)
def test_the_newest_binary_decides_the_tag(tree, versions, processor, tag, warns):
    for version in versions:
        tree.add(f"lib{version}.dylib", dylib(macos=version, processor=processor))

    assert tree.plan().linking.tags.platforms == (tag,)
    assert ("a tag can only say" in tree.warnings()) == warns


def test_a_chain_of_links_ships_once(tree):
    for name in ("libx.dylib", "libx.1.dylib", "libx.1.2.dylib"):
        tree.add(f"pkg/{name}", dylib("@rpath/libx.1.dylib"))

    assert [file.name for file in (tree.install() / "pkg").iterdir()] == ["libx.1.dylib"]


def test_a_library_from_another_wheel_is_searched_there(tree):
    tree.add("pkg/_core.so", bundle(PADDED, needs=[HOMEBREW]))
    module = tree.install(exclude_libs={"libx.*": "other/lib"}) / "pkg/_core.so"

    assert load_commands(module, "LC_LOAD_DYLIB") == ["@rpath/libx.1.dylib"]
    assert load_commands(module, "LC_RPATH") == ["@loader_path/../other/lib"]


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: bundle(needs=[HOMEBREW]), {}, "needs libx.1.dylib, which is not among the inputs"),
        (lambda: bundle(needs=["@rpath/libpython3.11.dylib"]), {}, "a second Python"),
        (
            lambda: bundle(source="int lost(); int g() { return lost(); }"),
            {},
            "uses lost, which no library",
        ),
        (
            lambda: bundle(source="int PyUnicode_New(); int g() { return PyUnicode_New(); }"),
            {"abi": "cp39-abi3"},
            "PyUnicode_New, outside the stable",
        ),
    ],
)
def test_what_would_not_load_is_refused(tree, make, options, message):
    tree.add("_core.so", make())

    assert message in tree.failure(**options)


def test_two_processors_are_refused(tree):
    tree.add("liba.dylib", dylib())
    tree.add("libb.dylib", dylib(processor="x86_64"))

    assert "is for x86_64, and liba.dylib (//:t) for arm64" in tree.failure()


def test_a_header_without_room_is_reported(tree):
    name = f"lib{'x' * 200}.dylib"
    tree.add(f"{'deep/' * 100}_core.so", bundle("-Wl,-headerpad,0", needs=[name]))
    tree.add(name, dylib(name))

    with pytest.raises(BazelwheelError, match="headerpad_max_install_names"):
        tree.install()


def test_a_library_that_the_machine_supplies_keeps_its_name(tree):
    names = ["/usr/local/lib/libdriver.dylib", "@loader_path/../other/liby.dylib"]
    tree.add("pkg/_core.so", bundle(PADDED, needs=[*names, HOMEBREW]))
    excluded = {"libdriver.*": "", "liby.*": "", "libx.*": "other/lib"}
    module = tree.install(exclude_libs=excluded) / "pkg/_core.so"

    assert load_commands(module, "LC_LOAD_DYLIB") == [*names, "@rpath/libx.1.dylib"]


def test_a_weakly_linked_library_ships_if_the_build_has_it(tree):
    library = tree.add("libx.dylib", dylib(), placed=False)
    tree.add("_core.so", bundle(PADDED, f"-Wl,-weak_library,{library}"))

    assert not tree.warnings()
    module = tree.install(libraries=[library]) / "_core.so"
    assert load_commands(module, "LC_LOAD_WEAK_DYLIB") == ["@loader_path/pkg.libs/libx.dylib"]
