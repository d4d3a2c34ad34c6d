"""The provisioned compiler, the two configs, and a workspace's own toolchain."""

import io
import json
import shutil
import zipfile

from elftools.elf.elffile import ELFFile

from support.commands import (
    PROVISIONER,
    X86_64,
    binutil,
    compile_c,
    on_sysroot_loader,
    require,
    run,
)
from support.wheels import dynamic
from support.workspace import BAZELRC, Project, write_workspace

THROWER = """
    #include <filesystem>
    #include <sstream>
    #include <stdexcept>
    #include <thread>
    void fail() {
      std::ostringstream text;
      std::thread([&] { text << std::filesystem::path("a/42.txt").stem().string(); }).join();
      throw std::runtime_error(text.str());
    }
"""
CATCHER = """
    #include <stdexcept>
    #include <string>
    void fail();
    extern "C" int value() {
      try { fail(); } catch (const std::exception& error) { return std::stoi(error.what()); }
      return 0;
    }
"""
TWO_LIBRARIES = """
    cc_library(name = "thrower", srcs = ["thrower.cc"], linkopts = ["-lstdc++"])
    cc_shared_library(name = "shared", deps = [":thrower"])
    cc_binary(name = "pkg/libcatcher.so", srcs = ["catcher.cc"], deps = [":thrower"],
              dynamic_deps = [":shared"], linkshared = True)
"""
LOADER = r"""
    #include <dlfcn.h>
    #include <gnu/libc-version.h>
    #include <stdio.h>
    int main(int count, char** words) {
      void* library = dlopen(words[1], RTLD_NOW);
      if (!library) return puts(dlerror());
      printf("%s %d", gnu_get_libc_version(), ((int (*)(void))dlsym(library, "value"))());
    }
"""
ASSERTING = """
    #include <assert.h>
    #include <string.h>
    int value(void) { char text[8]; strcpy(text, *__environ); assert(*text); return *text; }
""".replace("int value", "extern char** __environ; int value")
EXTENSION = 'py_extension(name = "ext", srcs = ["//common:module.c", "value.c"])'


def define_cxx(project, **more):
    files = {"thrower.cc": THROWER, "catcher.cc": CATCHER}
    return project.define(TWO_LIBRARIES, 'deps = [":pkg/libcatcher.so"]', files, **more)


def dynamic_symbols(elf, defined):
    symbols = elf.get_section_by_name(".dynsym").iter_symbols()
    return {s.name for s in symbols if s.name and (s["st_shndx"] != "SHN_UNDEF") == defined}


def test_cxx_built_for_glibc_2_17_runs_on_it(project, environment, tmp_path):
    define_cxx(project, settings='manylinux = "2_17"')
    wheel = project.build("--", "--@bazelwheel//tools/pip_package/config:glibc=2.17")

    assert "libstdc++.so.6" not in dynamic(wheel.elf("pkg.libs/libshared.so"), "needed")
    assert "__cxa_throw" not in dynamic_symbols(wheel.elf("pkg.libs/libshared.so"), defined=True)
    # Every manylinux machine has a libgcc_s, but the sysroot does not.
    shutil.copy(PROVISIONER.gcc(X86_64, "2.17") / "lib/libgcc_s.so.1", tmp_path)
    loader = compile_c(tmp_path / "loader", LOADER, "-ldl", "-lpthread", glibc="2.17")
    library = environment.install(wheel).site_packages / "pkg/libcatcher.so"
    assert on_sysroot_loader("2.17", loader, library, libraries=[tmp_path]).stdout == "2.17 42"


def test_program_on_a_chain_of_shared_libraries(project, environment):
    targets = """
        cc_library(name = "inner", srcs = ["//common:value.c"])
        cc_shared_library(name = "inner_so", deps = [":inner"], shared_lib_name = "libinner.so.1")
        cc_library(name = "outer", srcs = ["outer.c"], deps = [":inner"])
        cc_shared_library(name = "outer_so", deps = [":outer"], dynamic_deps = [":inner_so"])
        cc_binary(name = "pkg/program", srcs = ["main.c"], dynamic_deps = [":outer_so"])
    """
    files = {
        "outer.c": "int value(void); int outer(void) { return value() + 1; }",
        "main.c": "int outer(void); int main(void) { return outer(); }",
    }
    wheel = project.define(targets, 'deps = [":pkg/program"]', files).build()

    program = environment.install(wheel).site_packages / "pkg/program"
    assert run(program, check=False).returncode == 43


def test_release_is_hardened_and_stripped_and_dbg_is_not(project):
    project.define(EXTENSION, 'deps = [":ext"]', {"value.c": ASSERTING})
    release, debug = project.build(), project.build("--config", "dbg")

    assert (release.path.parent.name, debug.path.parent.name) == ("dist", "dist-dbg")
    elf = release.elf(release.payload[0])
    assert not {".symtab", ".debug_info"} & {section.name for section in elf.iter_sections()}
    assert dynamic_symbols(elf, defined=True) == {"PyInit_ext"}
    imported = dynamic_symbols(elf, defined=False)
    assert {"__stack_chk_fail", "__strcpy_chk"} <= imported
    assert "__assert_fail" not in imported
    assert list(elf.iter_segments("PT_GNU_RELRO"))
    installed = project.folder / "release.so"
    installed.write_bytes(release.read(release.payload[0]))
    assert "BIND_NOW" in binutil("readelf", "--dynamic", installed).stdout

    elf = debug.elf(debug.payload[0])
    assert "__assert_fail" in dynamic_symbols(elf, defined=False)
    units = [unit.get_top_DIE().attributes for unit in elf.get_dwarf_info().iter_CUs()]
    assert {unit["DW_AT_comp_dir"].value for unit in units} == {b"/proc/self/cwd"}


def test_options_that_release_builds_add(project, environment):
    targets = """
        OPTIONS = ["-flto", "-O3", "-fopenmp", "-pthread", "-fno-plt", "-gz"]
        cc_library(name = "both", srcs = ["thrower.cc", "catcher.cc"], copts = OPTIONS)
        py_extension(name = "ext", srcs = ["//common:module.c"], deps = [":both"], copts = OPTIONS,
                     linkopts = OPTIONS + ["-static-libstdc++", "-fuse-ld=bfd", "-Wl,-O1", "-lrt"])
    """
    project.define(targets, 'deps = [":ext"]', {"thrower.cc": THROWER, "catcher.cc": CATCHER})
    wheel = project.build()

    assert environment.install(wheel).output("import ext; print(ext.value())") == "42"
    with zipfile.ZipFile(wheel.symbols) as bundle:
        (name,) = (name for name in bundle.namelist() if name.endswith(".debug"))
        units = ELFFile(io.BytesIO(bundle.read(name))).get_dwarf_info().iter_CUs()
        folders = {
            unit.get_top_DIE().attributes["DW_AT_name"].value: unit.get_top_DIE()
            .attributes["DW_AT_comp_dir"]
            .value
            for unit in units
        }
    assert folders[b"<artificial>"] == b"/proc/self/cwd"


def test_workspace_keeps_its_own_toolchain_and_configs(blank_root, environment):
    require("g++")
    bazelrc = BAZELRC + "build:dbg -c opt --copt=-DRESULT=7\n"
    root = write_workspace(blank_root, toolchains="", bazelrc=bazelrc)
    project = Project(root / "own")
    targets = """py_extension(name = "ext", srcs = ["//common:module.c", "value.cc"],
                              linkopts = ["-l:libstdc++.a"])"""
    source = 'extern "C" int value() { try { throw RESULT; } catch (int it) { return it; } }'
    project.define(targets, 'deps = [":ext"]', {"value.cc": source})
    wheel = project.build("--config", "dbg")

    elf = wheel.elf(wheel.payload[0])
    assert b"conda" not in elf.get_section_by_name(".comment").data()
    assert elf.get_section_by_name(".symtab") is None, "the workspace's dbg is an opt build"
    assert environment.install(wheel).output("import ext; print(ext.value())") == "7"
    (runtime,) = json.loads(wheel.dist_info("sboms/bazelwheel.cdx.json"))["components"]
    assert runtime["purl"] == f"pkg:generic/gcc@{run('g++', '-dumpfullversion').stdout.strip()}"
