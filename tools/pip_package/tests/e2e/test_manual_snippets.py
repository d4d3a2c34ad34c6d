"""Builds the manual's BUILD snippets and settings, each in its own package, in one Bazel call."""

import re
import shutil
import sys
import tomllib

import pytest
from build import ProjectBuilder
from packaging.requirements import Requirement

from support import manual
from support.commands import bazelwheel, shared_library
from support.manual import BLOCKS
from support.manual_projects import MODULE_SOURCE, PYPROJECT
from support.wheels import Wheel
from support.workspace import write

TOP = "manual_snippets"
COMMON_FILES = {
    "pyproject.toml": PYPROJECT,
    "README.md": "# Demo\n",
    "demo/__init__.py": "",
}
LIBRARY = 'py_library(name = "demo", srcs = ["demo/__init__.py"])\n'
WHEEL = """
load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package")
build_pip_package(name = "wheel", pyproject = "pyproject.toml", deps = ["demo/__init__.py"],
                  data = {data}, visibility = ["//visibility:public"])
"""
PLAIN_WHEEL = WHEEL.format(data=[])

NAMESAKES = "linking.md#several-libraries-under-one-name starlark 1"
DATA_FILES = "rules.md#scripts-headers-and-data starlark 1"
PLUGIN = "rules.md#core-and-plugin-wheels starlark 1"
TEMPLATE = "settings.md#dynamic-version starlark 1"
FIELDS = "settings.md#other-dynamic-fields toml 1"
CHOOSING = "migrating.md#6-switch-pip-over"

# These are the files that each block refers to. The text for "BUILD" is added after a snippet.
CONTEXT = {
    "README.md starlark 1": {"src/core.cc": MODULE_SOURCE, "src/demo/__init__.py": ""},
    "extensions.md starlark 1": {"core.cc": MODULE_SOURCE},
    "extensions.md#cython starlark 1": {
        "demo/_fast.pyx": """
            from demo.types cimport number
            cdef extern from "kernels.h":
                number ANSWER
            answer = ANSWER
        """,
        "demo/types.pxd": "ctypedef int number\n",
        "demo/kernels.h": "#define ANSWER 42\n",
    },
    NAMESAKES: {"BUILD": 'filegroup(name = "demo", srcs = glob(["demo/*/*.so"]))'},
    "migrating.md#4-test-the-installed-wheel starlark 1": {
        "BUILD": PLAIN_WHEEL,
        "tests/test_demo.py": "",
    },
    "rules.md starlark 1": {"BUILD": LIBRARY},
    DATA_FILES: {
        "BUILD": """
            filegroup(name = "tool", srcs = ["tool.sh"])
            filegroup(name = "api", srcs = ["api.h"])
        """,
        "tool.sh": "#!/bin/sh\n",
        "api.h": "",
        "tool.1": "",
    },
    "rules.md#several-distributions-from-one-tree starlark 1": {"BUILD": LIBRARY},
    PLUGIN: {
        "BUILD": 'py_library(name = "plugin", srcs = ["plugin.py", "demo/__init__.py"])',
        "pyproject.toml": '[project]\nname = "plugin"\nversion = "1"\ndynamic = ["dependencies"]',
        "plugin.py": "",
        "core/BUILD": PLAIN_WHEEL,
        "core/pyproject.toml": PYPROJECT,
        "core/demo/__init__.py": "",
    },
    "rules.md#wheel_test starlark 1": {"BUILD": PLAIN_WHEEL, "test_demo.py": ""},
    TEMPLATE: {
        "pyproject.toml": """
            [project]
            name = "demo"
            dynamic = ["version"]
            [tool.bazelwheel]
            version = { stamp = "BUILD_EMBED_LABEL", tag = "v*" }
        """,
        "version.h.in": '#define DEMO_VERSION "@VERSION@"\n',
    },
    "settings.md toml 1": {"src/demo/_version.py": '__version__ = "1.0"\n'},
    FIELDS: {
        "requirements.txt": "numpy\n",
        "requirements-gpu.txt": "cupy\n",
        "README.md": "# Demo\n",
        "CHANGES.md": "# Changes\n",
        "fields.json": '{"urls": {"Home": "https://example.org"}}',
    },
}


def toml_blocks_with(table):
    return [block for block in manual.due("toml") if table in tomllib.loads(block.text)]


SETTINGS = toml_blocks_with("tool")
BUILD_SYSTEMS = toml_blocks_with("build-system")


def package(name):
    return f"{TOP}/{re.sub(r'[^a-z0-9]+', '_', name.lower())}"


def write_snippet(workspace, block):
    folder = workspace / package(block.name)
    write(folder, COMMON_FILES | {"BUILD": ""} | CONTEXT.get(block.name, {}))
    # A label from the top of the reader's workspace starts at the snippet's own package here.
    snippet = re.sub(r'"//(?!conditions|visibility)', f'"//{package(block.name)}/', block.text)
    (folder / "BUILD").write_text(snippet + (folder / "BUILD").read_text())


def write_settings(workspace, block):
    named_files = CONTEXT.get(block.name, {})
    project = "" if "project" in tomllib.loads(block.text) else PYPROJECT
    files = {"pyproject.toml": project + block.text, "BUILD": WHEEL.format(data=list(named_files))}
    write(workspace / package(block.name), COMMON_FILES | named_files | files)


@pytest.fixture(scope="module")
def outputs(workspace):
    """Builds every snippet, and returns a function that gives the output folder of a block."""
    for block in manual.due("starlark"):
        write_snippet(workspace, block)
    for block in SETTINGS:
        write_settings(workspace, block)
    for side in "ab":
        folder = workspace / package(NAMESAKES) / "demo" / side
        helper = shared_library(folder / "libhelper.so", f"int {side};")
        source = f"extern int {side}; int use(void) {{ return {side}; }}"
        shared_library(folder / f"libuser_{side}.so", source, helper, "-Wl,-rpath,$ORIGIN")

    flags = ["--config=release", "--keep_going", "--embed_label=1.2.3"]
    bazelwheel("bazel", "build", *flags, f"//{TOP}/...", cwd=workspace)
    built = (workspace / "bazel-bin").resolve()
    yield lambda name: built / package(name)
    shutil.rmtree(workspace / TOP)


def wheel_in(folder):
    (path,) = folder.glob("wheel.dist/*.whl")
    return Wheel(path)


def test_every_block_has_a_test():
    assert {*manual.NOT_RUN, *manual.AT_RELEASE, *CONTEXT} <= set(BLOCKS)
    here = [*manual.due("starlark"), *SETTINGS, *BUILD_SYSTEMS, BLOCKS[f"{CHOOSING} python 1"]]
    # test_manual_commands.py runs the shell blocks, and a review with the policy.
    there = [*manual.due(*manual.SHELL), BLOCKS["review.md#the-policy toml 1"]]
    tested = {block.name for block in here + there}

    assert set(BLOCKS) - tested == {*manual.NOT_RUN, *manual.AT_RELEASE}


def test_the_readme_gives_the_sample_wheel(outputs):
    wheel = wheel_in(outputs("README.md starlark 1"))

    assert wheel.payload == ["demo/__init__.py", "demo/_core.abi3.so"]


def test_renaming_keeps_two_libraries_apart(outputs):
    assert {"demo/a/libhelper.so", "demo/b/libhelper_b.so"} < set(
        wheel_in(outputs(NAMESAKES)).payload
    )


def test_data_files_go_to_their_schemes(outputs):
    paths = {name.partition(".data/")[2] for name in wheel_in(outputs(DATA_FILES)).payload}

    assert paths == {"scripts/tool.sh", "headers/api.h", "data/share/man/man1/tool.1"}


def test_the_plugin_leaves_out_its_base_and_requires_it(outputs):
    wheel = wheel_in(outputs(PLUGIN))

    assert wheel.payload == ["plugin.py"]
    assert wheel.headers("METADATA").get_all("Requires-Dist") == ["demo==1.0"]


def test_the_template_gets_the_version(outputs):
    assert (outputs(TEMPLATE) / "version.h").read_text() == '#define DEMO_VERSION "1.2.3"\n'


def test_dynamic_fields_reach_the_metadata(outputs):
    metadata = wheel_in(outputs(FIELDS)).headers("METADATA")

    assert metadata.get_all("Requires-Dist") == ["numpy", 'cupy; extra == "gpu"']
    assert metadata["Project-URL"] == "Home, https://example.org"
    assert "# Changes" in metadata.get_payload()


@pytest.mark.parametrize("block", BUILD_SYSTEMS, ids=lambda block: block.name)
def test_build_system_leads_to_our_backend(block, tmp_path):
    files = {
        "pyproject.toml": block.text + PYPROJECT,
        "build_backend/choose_backend.py": BLOCKS[f"{CHOOSING} python 1"].text,
    }
    write(tmp_path, files)
    builder = ProjectBuilder(tmp_path, sys.executable)
    requirements = {each.name: each for each in map(Requirement, builder.build_system_requires)}
    marker = requirements["bazelwheel"].marker

    assert marker is None or marker.evaluate()
    # setuptools would fail here, because it cannot tell which of these folders is the package.
    write(tmp_path, {"one/__init__.py": "", "two/__init__.py": ""})
    assert builder.get_requires_for_build("wheel") == set()
