"""Shared libraries: where they go, how they are found, and when the build refuses."""

import hashlib
import re

import pytest

from support.commands import compile_c, shared_library
from support.wheels import dynamic

VALUE = "import pkg.ext; print(pkg.ext.value())"
RETURNS_42 = "int value(void) { return 42; }"
EXTENSION = """
py_extension(name = "pkg/ext", srcs = ["//common:module.c"], limited_api = "3.11", {})
"""
ONLY_EXTENSION = 'deps = [":pkg/ext"]'


def on_prebuilt(*files):
    library = f'cc_library(name = "prebuilt", srcs = {list(files)})'
    return library + EXTENSION.format('deps = [":prebuilt"]')


def test_bazel_built_library_outlives_the_build_tree(project, environment):
    targets = """
cc_library(name = "value", srcs = ["//common:value.c"])
cc_shared_library(name = "shared", deps = [":value"])
""" + EXTENSION.format('deps = [":value"], dynamic_deps = [":shared"]')
    wheel = project.define(targets, ONLY_EXTENSION).build()
    project.bazel("clean")

    assert wheel.payload == ["pkg.libs/libshared.so", "pkg/ext.abi3.so"]
    assert wheel.search_path("pkg/ext.abi3.so") == ["$ORIGIN/../pkg.libs"]
    assert wheel.search_path("pkg.libs/libshared.so") == []
    assert environment.install(wheel).output(VALUE) == "42"


def test_library_that_the_user_placed_is_not_copied_again(project, environment):
    targets = """
cc_binary(name = "libvalue.so", srcs = ["//common:value.c"], linkshared = True)
""" + on_prebuilt(":libvalue.so")
    wheel = project.define(
        targets, ONLY_EXTENSION + ', files = {":libvalue.so": "pkg/lib/"}'
    ).build()

    assert wheel.payload == ["pkg/ext.abi3.so", "pkg/lib/libvalue.so"]
    assert environment.install(wheel).output(VALUE) == "42"


@pytest.mark.parametrize("how", ["linked", "placed"])
def test_chain_of_links_gives_one_copy(project, environment, how):
    shared_library(project.folder / "lib/libx.so.1.2", RETURNS_42, soname="libx.so.1")
    (project.folder / "lib/libx.so.1").symlink_to("libx.so.1.2")
    (project.folder / "lib/libx.so").symlink_to("libx.so.1")
    chain = ["lib/libx.so", "lib/libx.so.1", "lib/libx.so.1.2"]
    deps = [":pkg/ext", *chain] if how == "placed" else [":pkg/ext"]
    wheel = project.define(on_prebuilt(*chain), f"deps = {deps}").build()

    folder = "lib" if how == "placed" else "pkg.libs"
    assert wheel.payload == [f"{folder}/libx.so.1", "pkg/ext.abi3.so"]
    assert ("has no libx.so, libx.so.1.2" in wheel.log) == (how == "placed")
    assert environment.install(wheel).output(VALUE) == "42"


def test_placed_library_keeps_a_name_that_is_not_its_soname(project, environment):
    shared_library(project.folder / "libx.so.1.2", RETURNS_42, soname="libx.so.1")
    attributes = ONLY_EXTENSION + ', files = {"libx.so.1.2": "pkg/engine.so"}'
    wheel = project.define(on_prebuilt("libx.so.1.2"), attributes).build()

    assert wheel.payload == ["pkg/engine.so", "pkg/ext.abi3.so"]
    assert environment.install(wheel).output(VALUE) == "42"


def test_library_without_a_search_path_finds_its_own_dependency(project, environment):
    b = shared_library(project.folder / "libb.so", "int b(void) { return 41; }")
    shared_library(project.folder / "liba.so", "int b(); int value() { return b() + 1; }", b)
    targets = """
cc_import(name = "b", shared_library = "libb.so")
cc_import(name = "a", shared_library = "liba.so", deps = [":b"])
""" + EXTENSION.format('deps = [":a"]')
    wheel = project.define(targets, ONLY_EXTENSION).build()

    alone = environment.install(wheel).site_packages / "pkg.libs/liba.so"
    assert environment.output(f"import ctypes; print(ctypes.CDLL('{alone}').value())") == "42"
    assert environment.output(VALUE) == "42"


def test_unneeded_library_stays_out_and_own_origin_entries_stay_in(project):
    shared_library(project.folder / "libunused.so", "int unused;")
    targets = """
cc_import(name = "unused", shared_library = "libunused.so")
cc_binary(name = "pkg/libfirst.so", linkshared = True, srcs = ["//common:value.c"],
          linkopts = ["-Wl,-rpath,/opt/build:$$ORIGIN/../nvidia/lib:relative"])
cc_library(name = "group", deps = [":unused"])
"""
    attributes = 'deps = [":pkg/libfirst.so", ":group"], graft = [":unused"]'
    wheel = project.define(targets, attributes).build()

    assert wheel.payload == ["pkg/libfirst.so"]
    assert "warning: no binary links to libunused.so" in wheel.log
    assert wheel.search_path("pkg/libfirst.so") == ["$ORIGIN/../nvidia/lib"]


def test_prebuilt_file_that_is_right_is_not_touched(project):
    library = shared_library(project.folder / "pkg/libx.so", RETURNS_42, "-g")
    wheel = project.define(wheel='deps = ["pkg/libx.so"]').build()

    assert wheel.read("pkg/libx.so") == library.read_bytes()


def test_graft_takes_a_hashed_name_and_is_reported(project, environment):
    source = "#include <bzlib.h>\nint value(void) { return BZ2_bzlibVersion()[0] - '0'; }"
    targets = """
cc_library(name = "value", srcs = ["value.c"], deps = ["@bzip2"])
""" + EXTENSION.format('deps = [":value"]')
    project.define(targets, ONLY_EXTENSION + ', graft = ["@bzip2"]', {"value.c": source})
    wheel = project.build()

    (graft,) = (name for name in wheel.payload if name.startswith("pkg.libs/"))
    assert re.fullmatch(r"pkg\.libs/libbz2-[0-9a-f]{8}\.so\.1\.0", graft)
    assert dynamic(wheel.elf(graft), "soname") == [graft.removeprefix("pkg.libs/")]
    assert environment.install(wheel).output(VALUE) == "1"
    assert f"as {graft}" in project.build().log, "also when the wheel comes from the cache"


def test_system_library_must_be_declared(project, environment, tmp_path):
    system = shared_library(tmp_path / "libsystem.so.3", RETURNS_42)
    source = "int value(); int twice() { return 2 * value(); }"
    shared_library(project.folder / "pkg/libuser.so", source, system, f"-Wl,-rpath,{tmp_path}")

    log = project.define(wheel='deps = ["pkg/libuser.so"]').failure()
    assert re.search(r"pkg/libuser\.so \(//.*\): needs libsystem\.so\.3", log)
    assert "`graft`" in log
    assert "exclude-libs" in log

    digest = hashlib.sha256(system.read_bytes()).hexdigest()[:8]
    system.rename(project.folder / system.name)
    wheel = project.define(wheel='deps = ["pkg/libuser.so"], graft = ["libsystem.so.3"]').build()
    assert wheel.payload == [f"pkg.libs/libsystem-{digest}.so.3", "pkg/libuser.so"]
    installed = environment.install(wheel).site_packages / "pkg/libuser.so"
    assert environment.output(f"import ctypes; print(ctypes.CDLL('{installed}').twice())") == "84"


def test_openmp_is_grafted_from_the_toolchain(project, environment):
    source = """
        int value(void) {
          int threads = 0;
        #pragma omp parallel num_threads(3) reduction(+ : threads)
          threads++;
          return threads;
        }"""
    targets = """
cc_library(name = "value", srcs = ["value.c"], copts = ["-fopenmp"], linkopts = ["-fopenmp"])
""" + EXTENSION.format('deps = [":value"]')
    wheel = project.define(targets, ONLY_EXTENSION, {"value.c": source}).build()

    assert re.fullmatch(r"pkg\.libs/libgomp-[0-9a-f]{8}\.so\.1", wheel.payload[0])
    assert environment.install(wheel).output(VALUE) == "3"


def test_excluded_library_is_found_in_the_other_wheel(project, environment):
    shared_library(project.folder / "libvendor.so.12", RETURNS_42)
    placement = 'files = {"libvendor.so.12": "vendor/lib/"}'
    supplier = project.define(wheel=placement, name="vendor").build()
    settings = 'exclude-libs = { "libvendor.so.*" = "vendor/lib" }'
    project.define(on_prebuilt("libvendor.so.12"), ONLY_EXTENSION, settings=settings)
    wheel = project.build(excludes_libraries=True)

    assert wheel.payload == ["pkg/ext.abi3.so"]
    assert environment.install(wheel, supplier).output(VALUE) == "42"


def test_link_to_libpython_is_dropped(project, environment):
    shared_library(project.folder / "libpython3.99.so.1.0", "int unused;")
    targets = """
cc_library(name = "value", srcs = ["//common:value.c", "libpython3.99.so.1.0"])
""" + EXTENSION.format('deps = [":value"]')
    wheel = project.define(targets, ONLY_EXTENSION).build()

    assert wheel.payload == ["pkg/ext.abi3.so"]
    assert environment.install(wheel).output(VALUE) == "42"


def test_two_libraries_of_one_name_fail(project):
    shared_library(project.folder / "a/libx.so", RETURNS_42)
    shared_library(project.folder / "b/libx.so", "int value(void) { return 0; }")
    log = project.define(on_prebuilt("a/libx.so", "b/libx.so"), ONLY_EXTENSION).failure()

    assert re.search(r"needs libx\.so, which could be .*a/libx\.so.* or .*b/libx\.so", log)


def test_forgotten_dependency_fails_unless_allowed(project):
    log = project.define(EXTENSION.format(""), ONLY_EXTENSION).failure()
    assert re.search(r"pkg/ext\.abi3\.so \(//.*\): uses value, which no library", log)

    project.define(EXTENSION.format(""), ONLY_EXTENSION, settings='allow-undefined = ["val*"]')
    assert "warning" not in project.build().log


def test_executable_stack_fails(project):
    linkopts = 'linkopts = ["-Wl,-z,execstack"], deps = [":value"]'
    targets = 'cc_library(name = "value", srcs = ["//common:value.c"])' + EXTENSION.format(linkopts)
    log = project.define(targets, ONLY_EXTENSION).failure()

    assert re.search(r"pkg/ext\.abi3\.so .*executable stack", log)


def test_damaged_or_disguised_binary_fails(project):
    whole = compile_c(project.folder / "pkg/tool.txt", "int main() {}").read_bytes()
    assert (
        "under the name of a text file" in project.define(wheel='deps = ["pkg/tool.txt"]').failure()
    )

    log = project.define(wheel='deps = ["pkg/cut.so"]', files={"pkg/cut.so": whole[:900]}).failure()
    assert "pkg/cut.so: is a damaged binary" in log


@pytest.mark.parametrize(
    ("body", "tags", "warns"),
    [
        ("static int calls; return ++calls;", [], True),
        ("static int calls; return ++calls;", ["bazelwheel-private-state"], False),
        ('static const char* const names[] = {"a"}; return *names[0];', [], False),
    ],
    ids=["state", "meant", "constant"],
)
def test_global_state_in_two_extensions_warns(project, body, tags, warns):
    targets = f"""
cc_library(name = "registry", srcs = ["value.c"], tags = {tags})
[py_extension(name = "pkg/" + name, srcs = ["//common:module.c"], local_defines = ["NAME=" + name],
              deps = [":registry"]) for name in ["a", "b"]]
"""
    files = {"value.c": f"int value(void) {{ {body} }}"}
    log = project.define(targets, 'deps = [":pkg/a", ":pkg/b"]', files).build().log

    warning = r"warning: //\w+:registry is linked statically into //\w+:pkg/a and //\w+:pkg/b"
    assert bool(re.search(warning, log)) == warns
    assert ("cc_shared_library" in log) == warns
