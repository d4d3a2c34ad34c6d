load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension", "wheel_test")
load("@rules_python//python:py_library.bzl", "py_library")

py_extension(
    name = "src/demo/_core",
    srcs = ["src/core.cc"],
    limited_api = "3.11",
)

py_library(
    name = "demo",
    srcs = ["src/demo/__init__.py"],
    imports = ["src"],
    deps = [":src/demo/_core"],
)

build_pip_package(
    name = "wheel",
    data = ["README.md"],
    pyproject = "pyproject.toml",
    deps = [":demo"],
)

wheel_test(
    name = "wheel_test",
    size = "small",
    srcs = ["tests/test_demo.py"],
    wheel = ":wheel",
)
