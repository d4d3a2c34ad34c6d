"""Whole reviews: a good change, and one for each way in which building can fail it."""

import random
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bazelwheel.review import checkout, git
from bazelwheel.review.change import Change
from support.commands import PROVISIONER
from support.cuda import embedding
from support.repositories import Repository, codes
from support.workspace import BAZELRC

WORKSPACE = """
    load("@bazelwheel//tools/pip_package:deps.bzl", "bazelwheel_dependencies",
         "bazelwheel_offline_stand_ins", "bazelwheel_register_toolchains")
    bazelwheel_dependencies()
    bazelwheel_register_toolchains()
    bazelwheel_offline_stand_ins()
"""
BUILD = """
    load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package")
    cc_binary(name = "pkg/libsum.so", srcs = ["sum.c"], linkshared = True)
    build_pip_package(name = "wheel", pyproject = "pyproject.toml", data = ["README.md"],
                      deps = [":pkg/libsum.so"] + glob(["pkg/*"]))
    sh_test(name = "sum_test", srcs = ["tests/sum.sh"], data = [":wheel"])
    sh_test(name = "other_test", srcs = ["tests/other.sh"], data = ["docs/tested.md"],
            tags = ["manual"])
    test_suite(name = "suite", tests = [":other_test"])
"""
PYPROJECT = """\
[project]
name = "pkg"
version = "1.0"
readme = "README.md"
[tool.bazelwheel]
max-size = "50 kB"
"""
LINTER = "import sys; sys.exit(''.join(f + ':1: bad' for f in sys.argv[1:] if 'bad' in f) or 0)"
POLICY = f"""
    checks = {{ tests-missing = "off" }}
    test-attempts = 2
    linters = [{{ command = ["{sys.executable}", "-c", "{LINTER}"], paths = ["*.txt"] }}]
    [[other-tests]]
    command = ["sh", "-c", "echo token=$GITHUB_TOKEN.; false"]
    paths = ["/docs/x"]
"""
SUM = "int add(int a, int b) { return a + b; }\n"
BASE = {
    "WORKSPACE": WORKSPACE,
    ".bazelrc": BAZELRC,
    "ci/review.toml": POLICY,
    "docs/bad.txt": "",
    "python/BUILD": BUILD,
    "python/pyproject.toml": PYPROJECT,
    "python/README.md": "# Old\n",
    "python/docs/tested.md": "",
    "python/sum.c": SUM + "int old(void) { return 0; }\n",
    "python/pkg/__init__.py": "def kept(): ...\ndef dropped(): ...\n",
    "python/pkg/tools.py": "def helper(): ...\n",
    "python/tests/sum.sh": "#!/bin/sh\n",
    "python/tests/other.sh": "#!/bin/sh\n",
}
REMOVALS = {"python/sum.c": SUM, "python/pkg/__init__.py": "def kept(): ...\n"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("reviewed") / "a clone", BASE)
    for script in repository.folder.rglob("*.sh"):
        script.chmod(0o755)
    with repository.commit({}, "Make them executable", "K <k@example.org>").cleaned_up():
        repository.project = repository.folder / "python"
        yield repository


@pytest.fixture
def review(repository, tmp_path):
    def review_(files, *more):
        outputs = ["--junit", tmp_path / "junit.xml", "--markdown", tmp_path / "report.md"]
        report = repository.propose(files).review(*outputs, *more)
        cases = ElementTree.parse(tmp_path / "junit.xml").findall("*[@name='tests']/*")
        report["tests"] = {case.get("name"): [each.tag for each in case] for case in cases}
        report["markdown"] = (tmp_path / "report.md").read_text()
        assert not repository.git("status", "--porcelain", "--ignored")
        return report

    return review_


def places(report):
    return [(finding["code"], finding["path"], finding["line"]) for finding in report["findings"]]


def test_a_good_change_runs_only_its_tests(review):
    report = review({"python/sum.c": BASE["python/sum.c"] + "int fresh;\n", "docs/good.txt": "x"})

    assert (report["verdict"], report["tests"]) == ("ready", {"//python:sum_test": []})
    assert "- Added `fresh`" in report["markdown"]


def test_docs_build_nothing_unless_a_test_reads_them(review):
    report = review({"python/README.md": "# New\n", "docs/new.md": "text"}, "--", "--copt=-bad")
    assert (report["verdict"], report["tests"]) == ("ready", {})

    assert review({"python/docs/tested.md": "text"})["tests"] == {"//python:other_test": []}


def test_a_readme_that_breaks_the_wheel(review):
    assert set(codes(review({"python/README.md": b"caf\xe9"}))) == {"build-failed"}


def test_a_name_that_moves_is_not_removed(review):
    files = {"python/pkg/tools.py": "from pkg._moved import helper\n"}

    assert review(files | {"python/pkg/_moved.py": "def helper(): return 1\n"})["findings"] == []


def test_a_partial_clone(repository, tmp_path):
    repository.propose({"docs/new.md": "old"}).commit({"docs/new.md": "new"})
    repository.git("config", "uploadpack.allowFilter", "true")
    repository.git("clone", "--filter=blob:none", repository.folder.as_uri(), tmp_path / "clone")
    change = Change.between(git.Repository(tmp_path / "clone"), "origin/main")
    assert change.paths == ["docs/new.md"]

    with checkout.opened(change, Path(), [], PROVISIONER) as tree:
        tree.switch(change.head)
        assert (tree.root / "docs/new.md").read_text() == "new"
    shutil.rmtree(tree.root.parent)


def test_a_compile_error_has_its_line(review):
    report = review({"python/sum.c": f"{SUM}int broken = nothing;\n"})

    assert places(report) == [("build-failed", "python/sum.c", 2)]


def test_a_deleted_source_and_a_broken_build_file(review):
    assert set(codes(review({"python/sum.c": None}))) == {"build-failed"}
    assert places(review({"python/BUILD": "\nno_rule()"})) == [("build-failed", "python/BUILD", 2)]


def test_failing_and_flaky_tests(review, tmp_path):
    flaky = f"#!/bin/sh\n! mkdir '{tmp_path}/tried'\n"
    files = {
        "python/tests/sum.sh": "#!/bin/sh\necho wrong sum; false\n",
        "python/tests/other.sh": flaky,
    }
    report = review(files, "--", "--strategy=TestRunner=local")

    assert [each["severity"] for each in report["findings"]] == ["warning", "error"]
    assert report["tests"] == {
        "//python:other_test": ["flakyFailure"],
        "//python:sum_test": ["failure"],
    }
    assert "wrong sum" in report["findings"][1]["log"]


def test_the_policys_commands_get_changed_files_and_no_token(review, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "secret")
    report = review({"docs/-bad one.txt": "text", "docs/x": "text"})

    assert places(report) == [("lint", "docs/-bad one.txt", 1), ("test-failed", "", None)]
    assert report["findings"][1]["log"] == "token=."


def test_a_removal_needs_a_major_version(review):
    assert places(review(REMOVALS)) == [
        ("api-removed", "python/pkg/__init__.py", None),
        ("symbol-removed", "python/sum.c", None),
    ]
    bumped = {"python/pyproject.toml": PYPROJECT.replace("1.0", "2.0")}
    assert review(REMOVALS | bumped)["verdict"] == "ready"


@pytest.mark.release
def test_plugins_are_compared_too(tmp_path):
    plugins = """
    cc_binary(name = "libgpu.so", srcs = ["gpu.c"], linkshared = True)
    [build_pip_package(name = name, base = ":wheel", distribution = name, deps = [":libgpu.so"],
                       pyproject = "pyproject.toml", data = ["README.md"]) for name in ["a", "b"]]
    """
    files = {
        "python/BUILD": re.sub(r" *sh_test.*", "", BUILD, flags=re.DOTALL) + plugins,
        "python/pyproject.toml": PYPROJECT + 'plugins = [":a", ":b"]',
        "python/gpu.c": embedding("sm_75", "compute_75"),
    }
    repository = Repository(tmp_path / "clone", BASE | files)
    repository.project = repository.folder / "python"
    with repository.cleaned_up():
        smaller = repository.propose({"python/gpu.c": embedding("compute_75")}).review()
        fewer = {"python/pyproject.toml": PYPROJECT + 'plugins = [":a"]'}

        assert set(codes(smaller)) == {"gpu-removed"}
        assert codes(repository.propose(fewer).review()) == ["plugin-removed"]


def test_a_wheel_that_is_larger_less_portable_and_not_uploadable(review):
    pyproject = PYPROJECT.replace("50 kB", "1 GB").replace("1.0", "1.0+local")
    files = {
        "python/pyproject.toml": pyproject,
        "python/pkg/data": random.Random(0).randbytes(60_000),
        "python/sum.c": BASE["python/sum.c"] + "int getentropy(); int f() { return getentropy(); }",
    }

    assert codes(review(files)) == ["wheel-size", "wheel-check", "wheel-glibc"]
