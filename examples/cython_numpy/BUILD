load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension")

py_extension(
    name = "peaks",
    srcs = ["peaks.pyx"],
    deps = ["@numpy"],
)

build_pip_package(
    name = "wheel",
    pyproject = "pyproject.toml",
    deps = [":peaks"],
)
