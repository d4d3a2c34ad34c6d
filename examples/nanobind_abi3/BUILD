load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension", "py_stubs")
load("@rules_python//python:py_library.bzl", "py_library")

py_extension(
    name = "running/_core",
    # Here and not in a library, so that nanobind too is compiled for the stable ABI.
    srcs = [
        "bindings.cc",
        "@nanobind//:nanobind/src/nb_combined.cpp",
    ],
    copts = ["-fno-strict-aliasing"],
    # The oldest that nanobind supports. Python 3.11 gets a wheel of its own.
    limited_api = "3.12",
    deps = ["@nanobind"],
)

py_stubs(
    name = "stubs",
    extension = ":running/_core",
)

py_library(
    name = "package",
    srcs = ["running/__init__.py"],
    data = [
        "running/py.typed",
        ":stubs",
    ],
    deps = [":running/_core"],
)

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    deps = [":package"],
)
