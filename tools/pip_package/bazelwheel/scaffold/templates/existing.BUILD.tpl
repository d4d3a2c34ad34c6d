load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package")

build_pip_package(
    name = "wheel",
    data = [],  # List the files that pyproject.toml names, such as README.md.
    pyproject = "pyproject.toml",
    deps = [],  # List your py_library and extension targets.
)
