"""A small project that needs every kind of action and tool: compiler, strip, patchelf and all."""

import random

_TARGETS = """
    load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_shared_library")
    cc_library(name = "state", srcs = ["state.c", "zero.S"])
    cc_library(name = "core", srcs = ["core.cc"], deps = [":state", "@bzip2"])
    cc_shared_library(name = "shared", deps = [":core"])
    py_extension(name = "pkg/ext", srcs = ["//common:module.c"], deps = [":core"],
                 dynamic_deps = [":shared"])
    cc_binary(name = "pkg/libother.so", srcs = ["other.c"], deps = [":state"], linkshared = True)
"""
_WHEEL = """
    deps = [":pkg/ext", ":pkg/libother.so"] + glob(["pkg/*.py", "pkg/*.bin"]), graft = ["@bzip2"]
"""
_FILES = {
    "state.c": "int count; int next(void) { return ++count; }",
    "zero.S": '.globl zero\nzero: xor %eax, %eax\nret\n.section .note.GNU-stack,"",@progbits\n',
    "other.c": "int next(void); int other(void) { return next(); }",
    "core.cc": """
        #include <bzlib.h>
        #include <string>
        extern "C" int next(), zero();
        extern "C" const char* built() { return __FILE__ " " __DATE__ " " __TIME__; }
        extern "C" int value() { return std::stoi(BZ2_bzlibVersion()) + next() + zero(); }
    """,
    "pkg/__init__.py": "from pkg.ext import value\n",
    "pkg/Zebra.py": "",
    "pkg/模型.py": "",
    "pkg/weights.bin": random.Random(0).randbytes(1_600_000).hex().encode(),
}


def define_sample(project, **more):
    return project.define(_TARGETS, _WHEEL, _FILES, **more)
