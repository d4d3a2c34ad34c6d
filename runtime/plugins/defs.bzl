"""What the plugins' wheels share."""

load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package")
load("//runtime:copts.bzl", "COPTS")

def plugin_wheel(name, srcs):
    """Declares `:wheel`, which holds the package `name` and in it `libNAME.so`.

    Args:
      name: The Python package. Its `__init__.py` is in the folder of that name.
      srcs: The C++ of the library.
    """
    native.cc_binary(
        name = "lib%s.so" % name,
        srcs = srcs,
        copts = COPTS,
        dynamic_deps = ["//runtime/core:axletree"],
        linkshared = True,
        deps = ["//runtime/include:c_api"],
    )
    build_pip_package(
        name = "wheel",
        base = "//tools/pip_package:build_pip_package",
        data = [
            "//:LICENSE",
            "//runtime/python:axletree/_version.py",
        ],
        files = {
            ":lib%s.so" % name: name + "/",
            name + "/__init__.py": name + "/",
        },
        pyproject = "pyproject.toml",
        visibility = ["//tools/pip_package:__pkg__"],
    )
