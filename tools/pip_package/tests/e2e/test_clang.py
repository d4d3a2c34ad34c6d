"""conda-forge's clang, lld and libc++ as a workspace's own toolchain."""

import json
import shutil

import pytest

from support.commands import CHECKOUT, PROVISIONER, bazelwheel, compiler_prefix, run
from support.workspace import COMMON, Project

TARGETS = """
    load("@rules_cc//cc:defs.bzl", "cc_toolchain")
    load(":toolchain.bzl", "clang_config")
    clang_config(name = "config", clang = "{clang}", gcc = "{gcc}")
    filegroup(name = "files", srcs = glob(["lib/*"]))
    cc_toolchain(name = "clang", toolchain_config = ":config", all_files = ":files",
                 compiler_files = ":files", dwp_files = ":files", linker_files = ":files",
                 objcopy_files = ":files", strip_files = ":files")
    toolchain(name = "toolchain", toolchain = ":clang",
              toolchain_type = "@bazel_tools//tools/cpp:toolchain_type")
    py_extension(name = "shared", srcs = ["//common:module.c", "value.cc"],
                 local_defines = ["NAME=shared"],
                 linkopts = ["-l:libc++.so.1", "-l:libc++abi.so.1"])
    py_extension(name = "whole", srcs = ["//common:module.c", "value.cc"],
                 local_defines = ["NAME=whole"], linkopts = ["-l:libc++.a", "-l:libc++abi.a"])
"""
VALUE = """\
    #include <execinfo.h>
    #include <stdexcept>
    #include <string>
    extern "C" int value() {
      void* frames[1];
      backtrace_symbols_fd(frames, backtrace(frames, 1), 2);
      try { throw std::runtime_error("42"); }
      catch (const std::exception& error) { return std::stoi(error.what()); }
    }
"""


@pytest.mark.release
def test_wheel_symbols_and_sbom(bazel_8, environment):
    clang = PROVISIONER.programs("clang", CHECKOUT / "ci/locks/clang.lock")
    project = Project(shutil.copytree(COMMON.parent / "clang", bazel_8 / "clang"))
    libraries = ["libc++.a", "libc++.so.1", "libc++abi.a", "libc++abi.so.1"]
    files = {f"lib/{name}": (clang / "lib" / name).read_bytes() for name in libraries}
    targets = TARGETS.format(clang=clang, gcc=compiler_prefix())
    project.define(targets, 'deps = [":shared", ":whole"]', files | {"value.cc": VALUE})
    wheel = project.build("--", "--extra_toolchains=//clang:toolchain")

    libcxx, libcxxabi, _, whole = wheel.payload
    assert (libcxx[:16], libcxxabi[:19]) == ("pkg.libs/libc++-", "pkg.libs/libc++abi-")
    assert b"LLD" in wheel.elf(whole).get_section_by_name(".comment").data()
    assert wheel.elf(whole).get_section_by_name(".symtab") is None
    assert "warning:" not in wheel.log

    (runtime,) = json.loads(wheel.dist_info("sboms/bazelwheel.cdx.json"))["components"]
    assert (runtime["name"], runtime["version"][:3]) == ("llvm-runtime", "22.")
    assert [each["location"] for each in runtime["evidence"]["occurrences"]] == [
        libcxx,
        libcxxabi,
        whole,
    ]

    code = "import shared, whole; print(shared.value(), whole.value())"
    result = run(environment.install(wheel).python, "-I", "-c", code)
    assert result.stdout == "42 42\n"
    lines = bazelwheel("symbolize", "--symbols", wheel.symbols, input=result.stderr).stdout
    assert lines.count("value at clang/value.cc:6") == 2
