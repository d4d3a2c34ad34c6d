"""Checks the message of each `fail` in the Starlark rules."""

import pytest

FILES = {"a.h": "", "b.h": "", "src/a.py": ""}
TARGETS = """
filegroup(name = "headers", srcs = ["a.h", "b.h"])
cc_library(name = "library", hdrs = ["a.h"])
"""


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('files = {"a.h": "../a.h"}', 'files holds "../a.h". Give a relative path'),
        ('files = {"a.h": "/a.h"}', 'files holds "/a.h". Give a relative path'),
        ('files = {":headers": "pkg/include"}', 'has 2 files, but "pkg/include" is the path of'),
        ('files = {":library": "pkg/"}', "library in `files` has no file to ship"),
        ('deps = ["src/a.py"], strip_prefix = "sr"', 'strip_prefix "sr" matches no file'),
        ('graft = ["a.h"]', "a.h in `graft` has no shared library"),
        ('abi = "stable"', 'abi = "stable": is not an ABI'),
        ('data_files = {"a.h": "include/"}', 'data_files holds "include/". Start it with one of'),
        ('deps = ["src/a.py"], exclude = ["sr"]', 'exclude holds "sr", which matches no file'),
    ],
    ids=["up", "absolute", "many", "none", "prefix", "graft", "abi", "scheme", "exclude"],
)
def test_build_pip_package(project, attributes, message):
    assert message in project.define(TARGETS, attributes, FILES).failure()


def test_limited_api(project):
    log = project.define('py_extension(name = "ext", limited_api = "311")').failure()
    assert 'ext: limited_api is "311". Give the oldest Python' in log


def test_dotted_module_name(project):
    assert "Leave the suffix out" in project.define('py_extension(name = "ext.so")').failure()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ('py_extension(name = "it", module = "a.it")', "are for a .pyx source, and srcs has none"),
        ('py_extension(name = "it", srcs = ["a.pyx", "b.pyx"])', "srcs has 2 .pyx files"),
        ('py_generate(name = "it", outs = ["a"])', "give either `module` or `script`"),
        ('py_generate(name = "it", module = "this")', "give `outs` or `stdout`"),
    ],
    ids=["no_pyx", "two_pyx", "no_program", "no_output"],
)
def test_build_steps(project, target, message):
    assert message in project.define(target, 'deps = [":it"]').failure()


def test_unknown_python(project):
    log = project.define().failure("--", "--@bazelwheel//tools/pip_package/config:python=2.7")
    assert "there is no python 2.7. Choose one of 3.10" in log


def test_unknown_glibc(project):
    log = project.define().failure("--", "--@bazelwheel//tools/pip_package/config:glibc=2.5")
    assert "there is no glibc 2.5. Choose one of 2.17, 2.28" in log


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ('cuda = 13, architectures = ["sm_90"]', 'cuda is 13. Give one of "12", "13"'),
        ('cuda = "13", architectures = ["9.0"]', 'architectures holds "9.0". Write "sm_90"'),
        ('cuda = "13", architectures = []', "architectures is empty"),
    ],
    ids=["version", "architecture", "none"],
)
def test_cuda_library(project, attributes, message):
    target = f'cuda_library(name = "it", srcs = ["a.cu"], {attributes})'
    assert message in project.define(target, 'deps = [":it"]', {"a.cu": ""}).failure()
