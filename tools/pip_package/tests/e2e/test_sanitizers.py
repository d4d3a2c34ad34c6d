"""Each config catches a planted bug of its kind, in a test that uses a shared library."""

import pytest

from support.commands import bazelwheel, run
from support.wheels import Environment

TARGETS = """
    cc_library(name = "bug", srcs = ["bug.cc"], linkopts = ["-pthread"])
    cc_shared_library(name = "shared", deps = [":bug"])
    cc_test(name = "test", srcs = ["main.c"], dynamic_deps = [":shared"])
    py_extension(name = "pkg/ext", srcs = ["//common:module.c"], dynamic_deps = [":shared"])
"""
BUGS = {
    "asan": ("int* volatile p = new int[2]; return p[2];", "heap-buffer-overflow"),
    "ubsan": ("volatile int most = 2147483647; return most + 1;", "signed integer overflow"),
    "tsan": (
        "static int n; std::thread other([] { ++n; }); ++n; other.join(); return n;",
        "data race",
    ),
}


def define(project, config):
    files = {
        "bug.cc": f'#include <thread>\nextern "C" int value() {{\n{BUGS[config][0]}\n}}\n',
        "main.c": "int value(void); int main(int n, char** _) { if (n > 1) value(); return 0; }",
    }
    return project.define(TARGETS, 'deps = [":pkg/ext"]', files)


@pytest.mark.parametrize("config", BUGS)
def test_a_test_fails_only_when_it_meets_the_bug(project, config):
    test = ["test", f"--config={config}", "--test_output=errors", ":test"]
    define(project, config).bazel(*test)
    result = project.bazel(*test, "--test_arg=bug", check=False)

    assert result.returncode == 3
    assert BUGS[config][1] in result.stdout
    assert "bug.cc:3" in result.stdout


def test_the_asan_wheel_imports_and_its_report_is_symbolized(project, tmp_path):
    wheel = define(project, "asan").build("--config=asan")
    environment = Environment(tmp_path / "with space").install(wheel)
    child = "import os, pkg.ext; print(os.environ.get('LD_PRELOAD'))"
    bug = [environment.python, "-c", "import pkg.ext; pkg.ext.value()"]
    report = run(*bug, check=False, env={"ASAN_OPTIONS": "symbolize=0"}).stderr

    assert wheel.path.parent.name == "dist-asan"
    assert environment.output(child) == "None"
    assert "heap-buffer-overflow" in report
    assert "bug.cc:3" in bazelwheel("symbolize", "--symbols", wheel.symbols, input=report).stdout
