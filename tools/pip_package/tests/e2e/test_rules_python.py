"""Targets of rules_python, and the one target Python."""

import shutil

import pytest

from support.commands import PROVISIONER
from support.wheels import Environment, provisioned_python
from support.workspace import Project

LOADS = """
    load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
    load("@rules_python//python:defs.bzl", "py_binary", "py_library")
    load("@rules_python//python:packaging.bzl", "py_package")
    load("@rules_python//python/cc:py_cc_toolchain.bzl", "py_cc_toolchain")
"""
# pybind_extension and nanobind_extension come down to the cc_binary.
EXTENSIONS = """
    cc_binary(name = "plain.so", srcs = ["//common:module.c", "minor.c"], linkshared = True,
              local_defines = ["NAME=plain"],
              deps = ["@rules_python//python/cc:current_py_cc_headers"])
    py_extension(name = "ours", srcs = ["//common:module.c", "minor.c"],
                 local_defines = ["NAME=ours"])
    py_extension(name = "mixed", srcs = ["//common:module.c", "minor.c"],
                 local_defines = ["NAME=mixed"],
                 deps = ["@rules_python//python/cc:current_py_cc_headers"])
    cc_library(name = "headers", hdrs = glob(["include/**"], allow_empty = True),
               includes = ["include"])
    py_cc_toolchain(name = "py_cc", headers = ":headers", python_version = "3.12")
    toolchain(name = "own", toolchain = ":py_cc",
              toolchain_type = "@rules_python//python/cc:toolchain_type")
"""
MINOR = {"minor.c": "#include <Python.h>\nint value(void) { return PY_MINOR_VERSION; }"}
VALUES = "import ours, plain; print(ours.value(), plain.value())"


@pytest.fixture
def project(bazel_8, request):
    return Project(bazel_8 / request.node.name)


def test_python_option_moves_rules_python_too(project, tmp_path):
    project.define(LOADS + EXTENSIONS, 'deps = [":ours", ":plain.so"]', MINOR)
    wheel = project.build("--python", "3.14t")

    assert wheel.tags.startswith("cp314-cp314t-")
    environment = Environment(tmp_path / "environment", provisioned_python("3.14t"))
    assert environment.install(wheel).output(VALUES) == "14 14"


def test_workspaces_own_toolchain_decides_unless_another_is_demanded(project, tmp_path):
    """This toolchain follows no flag, like one that a workspace makes from a local Python."""
    project.define(LOADS + EXTENSIONS, 'deps = [":ours", ":plain.so"]', MINOR)
    shutil.copytree(
        PROVISIONER.host_python("3.12") / "include/python3.12", project.folder / "include"
    )
    own = ["--", f"--extra_toolchains=//{project.folder.name}:own"]

    log = project.failure("--python", "3.13", *own)
    assert "against the headers of Python 3.12, and Python 3.13 was asked for" in log
    project.define(LOADS + EXTENSIONS, 'deps = [":mixed"]')
    assert "the headers of both Python 3.12" in project.failure("--python", "3.13", *own)
    project.define(LOADS + EXTENSIONS, 'deps = [":plain.so"], abi = "cp311"')
    assert "of Python 3.12, and would be tagged cp311" in project.failure(*own)

    wheel = project.define(LOADS + EXTENSIONS, 'deps = [":ours", ":plain.so"]').build(*own)
    assert wheel.tags.startswith("cp312-cp312-")
    environment = Environment(tmp_path / "environment", provisioned_python("3.12"))
    assert environment.install(wheel).output(VALUES) == "12 12"


RULES = """
    load("@rules_python//python:py_info.bzl", "PyInfo")

    def _forward(ctx):
        return [DefaultInfo(runfiles = ctx.attr.data[0][DefaultInfo].default_runfiles)]

    def _from_proto(ctx):
        name = "pkg/thing_pb2.py"
        code, stub = ctx.actions.declare_file(name), ctx.actions.declare_file(name + "i")
        for file in [code, stub]:
            ctx.actions.write(file, "")
        info = PyInfo(imports = depset(), transitive_sources = depset([code]),
                      transitive_pyi_files = depset([stub]))
        return [info, DefaultInfo(runfiles = ctx.runfiles([code] + ctx.files.runtime))]

    forward = rule(_forward, attrs = {"data": attr.label_list()})
    proto_library = rule(lambda ctx: [])
    py_proto_library = rule(_from_proto, attrs = {
        "deps": attr.label_list(), "runtime": attr.label(allow_files = True)})
"""
LIBRARIES = """
    load(":rules.bzl", "forward", "proto_library", "py_proto_library")
    proto_library(name = "proto")
    py_proto_library(name = "py_proto", deps = [":proto"], runtime = "google/protobuf/message.py")
    py_library(name = "six", srcs = ["six.py"], tags = ["pypi_name=Six"])
    py_library(name = "absl", srcs = ["absl/app.py"])
    py_binary(name = "tool", srcs = ["pkg/tool.py"])
    py_binary(name = "wrapped", srcs = ["pkg/wrapped.py"])
    forward(name = "wrapper", data = [":wrapped"])
    py_library(name = "lib", srcs = ["pkg/__init__.py"], pyi_srcs = ["pkg/__init__.pyi"],
               precompile = "enabled", data = [":tool", ":wrapper"],
               deps = [":absl", ":py_proto", ":six"])
    py_library(name = "secret", srcs = ["pkg/secret.py"], deps = [":absl"], precompile = "enabled",
               precompile_source_retention = "omit_source")
"""
NAMES = ["__init__.py", "__init__.pyi", "tool.py", "wrapped.py"]
FILES = {
    **dict.fromkeys(["six.py", "absl/app.py", "google/protobuf/message.py"], ""),
    **{f"pkg/{name}": "" for name in NAMES},
    "pkg/secret.py": "x = 5",
    "rules.bzl": RULES,
}


def test_only_the_projects_own_code_ships(project):
    table = 'version = "1"\noptional-dependencies = { old = ["six"] }'
    wheel = project.define(
        LOADS + LIBRARIES, 'deps = [":lib"], exclude = ["absl"]', FILES, project=table
    ).build()

    assert wheel.payload == [
        f"pkg/{name}" for name in sorted([*NAMES, "thing_pb2.py", "thing_pb2.pyi"])
    ]
    assert wheel.tags == "py3-none-any"
    assert "depends on protobuf, which the wheel does not require" in wheel.log


def test_py_package_of_a_library_without_its_source(project, environment):
    chosen = [f"{project.folder.name}.pkg"]
    package = f'py_package(name = "package", packages = {chosen}, deps = [":secret"])'
    wheel = project.define(f"{LOADS}{LIBRARIES}    {package}", 'deps = [":package"]', FILES).build()

    assert wheel.payload == ["pkg/secret.pyc"]
    assert wheel.tags.endswith("-none-any")
    assert wheel.tags.startswith("cp3")
    assert environment.install(wheel).output("from pkg import secret; print(secret.x)") == "5"
