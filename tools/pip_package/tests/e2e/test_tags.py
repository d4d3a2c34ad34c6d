"""Python, ABI and platform tags."""

import re
import sys

import pytest

from support.commands import PROVISIONER, shared_library
from support.wheels import Environment, provisioned_python

THIS_PYTHON = f"cp3{sys.version_info.minor}"
OLDEST = "manylinux1_x86_64.manylinux_2_5_x86_64"
NEEDS_GLIBC_2_27 = 'int memfd_create(); int value(void) { return memfd_create("", 0); }'
MODULE = "void* PyInit_ext(void) { return 0; }"


def extension(attributes=""):
    sources = '["//common:module.c", "//common:value.c"]'
    return f'py_extension(name = "pkg/ext", srcs = {sources}, {attributes})'


def test_python_alone_is_pure(project):
    wheel = project.define(wheel='deps = ["pkg.py"]', files={"pkg.py": ""}).build()

    assert wheel.path.name == "pkg-1.0-py3-none-any.whl"
    assert wheel.headers("WHEEL")["Root-Is-Purelib"] == "true"


def test_library_without_a_module_is_py3_none_and_pip_accepts_its_tags(project, environment):
    targets = """
        cc_library(name = "value", srcs = ["//common:value.c"])
        cc_shared_library(name = "shared", deps = [":value"], shared_lib_name = "pkg/libvalue.so")
    """
    wheel = project.define(targets, 'deps = [":shared"]').build()

    assert (wheel.tags, wheel.payload) == (f"py3-none-{OLDEST}", ["pkg/libvalue.so"])
    assert wheel.headers("WHEEL")["Root-Is-Purelib"] == "false"
    assert len(wheel.headers("WHEEL").get_all("Tag")) == 2
    environment.pip("install", "--no-index", wheel.path)
    environment.pip("check")


def test_static_library_is_not_pure(project):
    targets = 'cc_library(name = "value", srcs = ["//common:value.c"])\n'
    targets += 'genrule(name = "a", srcs = [":value"], outs = ["pkg/libv.a"], cmd = "cp $< $@")'
    assert project.define(targets, 'deps = [":a"]').build().tags == f"py3-none-{OLDEST}"


@pytest.mark.parametrize(
    ("python", "tags", "suffix"),
    [
        ("3.11", "cp311-cp311", "cpython-311-x86_64-linux-gnu"),
        ("3.13", "cp312-abi3", "abi3"),
        ("3.14t", "cp314-cp314t", "cpython-314t-x86_64-linux-gnu"),
    ],
)
def test_limited_api_applies_where_it_can(project, tmp_path, python, tags, suffix):
    project.define(extension('limited_api = "3.12"'), 'deps = [":pkg/ext"]')
    wheel = project.build("--python", python)

    assert (wheel.tags, wheel.payload) == (f"{tags}-{OLDEST}", [f"pkg/ext.{suffix}.so"])
    interpreter = PROVISIONER.host_python(python) / "bin" / f"python{python}"
    installed = Environment(tmp_path / "environment", interpreter).install(wheel)
    assert installed.output("import pkg.ext; print(pkg.ext.value())") == "42"


def test_limited_api_hides_the_rest_of_the_api(project):
    targets = 'py_extension(name = "ext", srcs = ["ext.c"], limited_api = "3.11")'
    files = {"ext.c": "#include <Python.h>\nint size = sizeof(PyListObject);"}
    assert "PyListObject" in project.define(targets, 'deps = [":ext"]', files).failure()


@pytest.mark.parametrize(
    ("file", "abi", "tags"),
    [
        ("ext.so", "", f"{THIS_PYTHON}-{THIS_PYTHON}"),
        ("ext.cpython-312-x86_64-linux-gnu.so", "", "cp312-cp312"),
        ("ext.so", "cp39-abi3", "cp39-abi3"),
    ],
)
def test_prebuilt_module(project, file, abi, tags):
    shared_library(project.folder / "pkg" / file, MODULE)
    wheel = project.define(wheel=f'deps = ["pkg/{file}"], abi = "{abi}"').build()

    assert wheel.tags == f"{tags}-{OLDEST}"


def test_glibc_newer_than_the_setting_fails(project):
    shared_library(project.folder / "pkg/libnew.so", NEEDS_GLIBC_2_27)
    deps = 'deps = ["pkg/libnew.so"]'

    log = project.define(wheel=deps, settings='manylinux = "2_17"').failure()
    assert re.search(r"pkg/libnew\.so .*GLIBC_2\.27 \(for memfd_create\).*manylinux_2_17", log)
    wheel = project.define(wheel=deps, settings='manylinux = "2_28"').build()
    assert wheel.tags == "py3-none-manylinux_2_27_x86_64"


def test_limited_api_reaches_the_libraries_that_see_python(project, tmp_path):
    targets = """
        cc_library(name = "free", srcs = ["free.c"], hdrs = ["free.h"])
        cc_library(name = "bound", srcs = ["bound.c"], alwayslink = True,
                   deps = [":free", "@bazelwheel//tools/pip_package/python:headers"])
        py_extension(name = "ext", srcs = ["//common:module.c"], limited_api = "3.10",
                     deps = select({"//conditions:default": [":bound"]}))
    """
    files = {
        "free.h": "int free_of_python(void);",
        "free.c": "#ifdef Py_LIMITED_API\n#error\n#endif\nint free_of_python(void) { return 100; }",
        "bound.c": """
            #include <Python.h>
            #include "free.h"
            int value(void) { return PyUnicode_New(1, 127) != 0; }
        """,
    }
    assert "PyUnicode_New" in project.define(targets, 'deps = [":ext"]', files).failure()

    files["bound.c"] = files["bound.c"].replace(
        "PyUnicode_New(1, 127) != 0", "free_of_python() + (Py_LIMITED_API >> 16 & 255)"
    )
    wheel = project.define(targets, 'deps = [":ext"]', files).build()
    assert wheel.tags.startswith("cp310-abi3-")
    oldest = Environment(tmp_path / "oldest", provisioned_python("3.10")).install(wheel)
    assert oldest.output("import ext; print(ext.value())") == "110"
