load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension")
load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_cc//cc:cc_shared_library.bzl", "cc_shared_library")
load("@rules_python//python:py_library.bzl", "py_library")

package(default_visibility = ["//plugin:__pkg__"])

cc_library(
    name = "registry",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
)

# The core and its plugins must share one copy of the registry.
cc_shared_library(
    name = "units_registry",
    deps = [":registry"],
)

py_extension(
    name = "units/_core",
    srcs = ["module.cc"],
    dynamic_deps = [":units_registry"],
    limited_api = "3.11",
    deps = [":registry"],
)

py_library(
    name = "package",
    srcs = ["units/__init__.py"],
    deps = [":units/_core"],
)

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    deps = [":package"],
)
