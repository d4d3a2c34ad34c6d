"""Each `fail` of the rules."""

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
        ('files = {":headers": "pkg/include"}', 'has 2 files, and "pkg/include" names one'),
        ('files = {":library": "pkg/"}', "library in `files` has no file to ship"),
        ('deps = ["src/a.py"], strip_prefix = "sr"', 'strip_prefix "sr" matches no file'),
        ('graft = ["a.h"]', "a.h in `graft` has no shared library"),
        ('abi = "stable"', 'abi = "stable": is not an ABI'),
    ],
    ids=["up", "absolute", "many", "none", "prefix", "graft", "abi"],
)
def test_build_pip_package(project, attributes, message):
    assert message in project.define(TARGETS, attributes, FILES).failure()


def test_limited_api(project):
    log = project.define('py_extension(name = "ext", limited_api = "311")').failure()
    assert 'ext: limited_api is "311". Give the oldest Python' in log


def test_dotted_module_name(project):
    assert "Leave the suffix out" in project.define('py_extension(name = "ext.so")').failure()


def test_unknown_python(project):
    log = project.define().failure("--", "--@bazelwheel//tools/pip_package/config:python=2.7")
    assert "there is no python 2.7. Choose one of 3.11" in log


def test_unknown_glibc(project):
    log = project.define().failure("--", "--@bazelwheel//tools/pip_package/config:glibc=2.5")
    assert "there is no glibc 2.5. Choose one of 2.17, 2.28" in log
