load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension", "py_stubs")
load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_cc//cc:cc_shared_library.bzl", "cc_shared_library")
load("@rules_python//python:py_library.bzl", "py_library")

cc_library(
    name = "polygon",
    srcs = ["polygon.cc"],
    hdrs = ["polygon.h"],
)

# It ships in geometry.libs/, because the extension needs it.
cc_shared_library(
    name = "shapes",
    deps = [":polygon"],
)

py_extension(
    name = "geometry/_core",
    srcs = ["bindings.cc"],
    dynamic_deps = [":shapes"],
    deps = [
        ":polygon",
        "@pybind11",
    ],
)

py_stubs(
    name = "stubs",
    extension = ":geometry/_core",
)

py_library(
    name = "package",
    srcs = ["geometry/__init__.py"],
    data = [
        "geometry/py.typed",
        ":stubs",
    ],
    deps = [":geometry/_core"],
)

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    deps = [":package"],
)
