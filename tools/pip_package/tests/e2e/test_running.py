"""wheel_test, `bazel run`, and wrong use of the command line."""

import pytest

from support.commands import X86_64, bazelwheel

UNITTEST = """
    import os
    import unittest
    import pkg
    class Test(unittest.TestCase):
        def test_is_installed(self):
            self.assertIn("site-packages", pkg.__file__)
            self.assertTrue(os.path.isfile(os.environ["SOURCE"]))
        def test_left_out(self):
            self.fail()
"""
TESTS = """
    wheel_test(name = "passes", wheel = ":wheel", srcs = ["passes.py"], data = ["pkg.py"],
               env = {"SOURCE": "$(rootpath pkg.py)"}, args = ["-k", "installed"])
    wheel_test(name = "fails", wheel = ":wheel", srcs = ["fails.py"], requirements = ["pytest"])
    wheel_test(name = "empty", wheel = ":wheel", srcs = ["fails.py"])
    wheel_test(name = "shipped", wheel = ":wheel")
    wheel_test(name = "shipped_pytest", wheel = ":wheel", requirements = ["pytest"])
"""
SHIPPED = """
    import unittest
    class Test(unittest.TestCase):
        def test_is_installed(self):
            self.assertIn("site-packages", __file__)
"""


def test_wheel_test_runs_against_the_installed_wheel(project):
    files = {"pkg.py": "x = 1", "passes.py": UNITTEST, "fails.py": "def test():\n assert 1 == 2"}
    files |= {"more/__init__.py": "", "more/test_it.py": SHIPPED}
    project.define(TESTS, 'deps = ["pkg.py"] + glob(["more/*"])', files)
    result = project.bazel("test", "--test_output=errors", ":all", check=False)

    lines = (line.split() for line in result.stdout.splitlines() if line.startswith("//"))
    outcomes = {words[0].partition(":")[2]: words[1] for words in lines}
    passing = dict.fromkeys(["passes", "shipped", "shipped_pytest"], "PASSED")
    assert outcomes == {"fails": "FAILED", "empty": "FAILED", **passing}
    assert "assert 1 == 2" in result.stdout
    assert "no unittest.TestCase to run" in result.stdout


def test_wheel_test_may_repeat_the_hosts_constraints(project):
    constraints = ["@platforms//os:linux", "@platforms//cpu:x86_64"]
    project.define(
        f'wheel_test(name = "t", wheel = "wheel", target_compatible_with = {constraints})'
    )

    assert "Analyzed target" in project.bazel("build", "--nobuild", ":t").stderr


def test_an_execution_platform_needs_no_constraints(project):
    project.define('platform(name = "bare")')
    bare = f"//{project.folder.name}:bare"
    flags = [f"--host_platform={bare}", f"--platforms={X86_64.bazel_platform}"]

    assert f"Execution platform: {bare}" in project.bazel("aquery", *flags, ":wheel").stdout


def test_bazel_run_copies_the_same_wheel(project):
    wheel = project.define().build()
    project.bazel("run", "--config=release", ":wheel", "--", "out put")

    (copy,) = (project.folder / "out put").iterdir()
    assert (copy.name, copy.read_bytes()) == (wheel.path.name, wheel.path.read_bytes())


def test_target_that_is_no_wheel(project):
    assert "did not give one wheel" in project.define(settings='target = ":README.md"').failure()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "nonesuch"], "'nonesuch' is not defined"),
        (["--config", "../up"], "is not the name of a config"),
        (["--", "--no-such-flag"], "refused its options"),
        (["--python", "3.12,2.7"], "is not a choice among 3.10"),
        (["--", "-c", "dbg"], "is for release wheels"),
        (["-o", "README.md"], "is not a folder"),
    ],
)
def test_wrong_use_exits_with_2(project, arguments, message):
    result = bazelwheel("build", *arguments, cwd=project.define().folder, check=False)

    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("command", ["build", "bazel"])
def test_outside_a_project(tmp_path, command):
    result = bazelwheel(command, cwd=tmp_path, check=False)

    assert result.returncode == 2
    assert "bazelwheel init" in result.stderr
