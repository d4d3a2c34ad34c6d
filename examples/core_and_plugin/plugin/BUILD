load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension")

py_extension(
    name = "units_imperial",
    srcs = ["module.cc"],
    dynamic_deps = ["//core:units_registry"],
    limited_api = "3.11",
    deps = ["//core:registry"],
)

# It holds only the extension, which finds the registry in the core's wheel.
build_pip_package(
    name = "wheel",
    base = "//core:wheel",
    pyproject = "pyproject.toml",
    deps = [":units_imperial"],
)
