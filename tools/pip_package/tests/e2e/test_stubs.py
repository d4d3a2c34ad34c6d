"""py_stubs. The examples show both binding libraries in the plain case."""

import pytest

from support.commands import bazelwheel
from support.wheels import built

BINDINGS = """
    #include <pybind11/pybind11.h>
    PYBIND11_MODULE(ext, module) {
      module.attr("LIMIT") = pybind11::module_::import("pkg.limits").attr("LIMIT");
      module.def_submodule("inner").def("twice", [](int x) { return 2 * x; });
    }
"""
TARGETS = """
    load("@bazelwheel//tools/pip_package:defs.bzl", "py_stubs")
    py_extension(name = "pkg/ext", srcs = ["ext.cc"], deps = ["@pybind11"], copts = ["-O0", "-w"])
    py_library(name = "limits", srcs = ["pkg/limits.py"], imports = ["."])
    py_stubs(name = "stubs", extension = ":pkg/ext", module = "pkg.ext", {})
"""


@pytest.mark.parametrize(
    "architecture", ["x86_64", pytest.param("aarch64", marks=pytest.mark.release)]
)
def test_a_module_with_imports_and_submodules(project, architecture):
    def define(attributes):
        files = {"ext.cc": BINDINGS, "pkg/limits.py": "LIMIT = 7"}
        wheel = 'deps = [":pkg/ext", ":limits", ":stubs"]'
        return project.define(TARGETS.format(attributes), wheel, files)

    options = ["--arch", architecture]
    assert "List what it imports in `deps`" in define("").failure(*options)
    assert "`submodules = True`" in define('deps = [":limits"]').failure(*options)
    define('deps = [":limits"], submodules = True')
    (wheel,) = built(bazelwheel("build", project.folder, *options))

    assert b"LIMIT: int = 7" in wheel.read("pkg/ext/__init__.pyi")
    assert b"def twice(" in wheel.read("pkg/ext/inner.pyi")


def test_a_plain_c_module_has_nothing_to_generate_from(project):
    targets = """
        load("@bazelwheel//tools/pip_package:defs.bzl", "py_stubs")
        py_extension(name = "ext", srcs = ["//common:module.c", "//common:value.c"])
        py_stubs(name = "stubs", extension = ":ext")
    """
    assert "neither nanobind nor pybind11" in project.define(targets, 'deps = [":stubs"]').failure()
