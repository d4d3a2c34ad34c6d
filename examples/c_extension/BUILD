load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension")

py_extension(
    name = "checksum",
    srcs = ["checksum.c"],
    limited_api = "3.11",
)

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    deps = [":checksum"],
)
