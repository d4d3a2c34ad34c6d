"""Follows each page of the manual in a shell, running the blocks that are quick enough.

The pages share one Bazel package, so that most of their builds find the outputs in the cache.
"""

import re
import shutil

import pytest

from support import manual
from support.commands import require, run
from support.manual import BLOCKS, Terminal
from support.manual_projects import MODULE_SOURCE, append, sample_repository, start_migration
from support.wheels import Wheel
from support.workspace import Project, write

CRASHING_TARGETS = """
    cc_library(name = "code", srcs = ["src/core.cc", "src/store.h"])
    cc_shared_library(name = "core", deps = [":code"])
"""
CRASHING_FILES = {
    "src/store.h": """\
        namespace deep {
        inline void store(volatile int* place, int number) {
          *place = number;
        }
        }
    """,
    "src/core.cc": """\
        #include <execinfo.h>
        #include <signal.h>
        #include "store.h"
        extern "C" int crash(int* place) {
          deep::store(place, 1);
          return 0;
        }
        static void report(int number) {
          void* frames[32];
          backtrace_symbols_fd(frames, backtrace(frames, 32), 2);
          signal(number, SIG_DFL);
        }
        static auto previous = signal(SIGSEGV, report);
    """,
    "tests/test_crash.py": """
        import ctypes, sysconfig
        ctypes.CDLL(sysconfig.get_path("platlib") + "/demo.libs/libcore.so").crash(None)
    """,
}


@pytest.fixture
def terminal(environment):
    return Terminal(environment).borrow_tools()


@pytest.fixture
def home(workspace):
    """An empty folder in the shared workspace, which is left as it was found."""
    had_gitignore = (workspace / ".gitignore").exists()
    yield workspace / "manual"
    shutil.rmtree(workspace / "manual")
    if not had_gitignore:
        (workspace / ".gitignore").unlink(missing_ok=True)


@pytest.fixture
def demo(terminal, home):
    """The sample project, as `init` writes it."""
    terminal.type("bazelwheel init demo", home)
    return home / "demo"


def only_wheel(folder):
    (path,) = folder.glob("dist/*.whl")
    return Wheel(path)


def test_each_page_is_followed():
    assert manual.walkthrough_names() <= set(globals())


def test_readme(terminal, home):
    with terminal.following("README.md"):
        output = terminal.run("README.md sh 2", home / "clone").stdout

    wheel = only_wheel(home / "demo")
    assert f"../demo/dist/{wheel.path.name}" in output
    assert wheel.payload == ["demo/__init__.py", "demo/_core.abi3.so"]


def test_command_line(terminal, home):
    with terminal.following("command-line.md"):
        output = terminal.run("command-line.md sh 1", home).stdout

    assert "PASSED" in output
    assert only_wheel(home / "demo")


def test_linking(terminal, demo):
    with terminal.following("linking.md"):
        output = terminal.run("linking.md sh 1", demo).stdout

    assert "demo/_core.abi3.so" in output
    assert "libc.so.6" in output


def test_rules(terminal, demo):
    libraries = (demo / "BUILD").read_text().partition("\nbuild_pip_package(")[0]
    libraries = libraries.replace('"build_pip_package", ', "")
    write(demo, {"BUILD": BLOCKS["rules.md starlark 1"].text + libraries})

    with terminal.following("rules.md"):
        terminal.run("rules.md sh 1", demo)

    assert "demo/_core.abi3.so" in only_wheel(demo).payload


def test_settings(terminal, demo):
    files = {
        "pyproject.toml": BLOCKS["settings.md toml 1"].text,
        "BUILD": (demo / "BUILD").read_text().replace("README.md", "src/demo/_version.py"),
        "src/demo/_version.py": '__version__ = "4.5.6"\n',
    }
    write(demo, files)

    with terminal.following("settings.md"):
        terminal.run("settings.md sh 1", demo)

    assert only_wheel(demo).headers("METADATA")["Version"] == "4.5.6"


def test_extensions(terminal, home):
    write(home, {"BUILD": BLOCKS["extensions.md starlark 1"].text, "core.cc": MODULE_SOURCE})

    with terminal.following("extensions.md"):
        log = terminal.run("extensions.md sh 1", home).stderr

    assert "manual/_core.abi3.so" in log


def test_debugging(terminal, home):
    require("gdb")
    placed = 'files = {":core": "demo.libs/"}'
    project = Project(home).define(CRASHING_TARGETS, placed, CRASHING_FILES, name="demo")
    python = terminal.environment.install(project.build()).python
    write(home, {"crash.txt": run(python, "tests/test_crash.py", cwd=home, check=False).stderr})
    transcript = "debugging.md#a-crash-in-a-release-wheel console 1"

    with terminal.following("debugging.md"):
        trace = terminal.run(transcript, home).stdout
        session = terminal.run("debugging.md#debug sh 1", home).stdout

    # The first line has addresses, and the manual's project is at the top of its workspace.
    source_lines = "\n".join(BLOCKS[transcript].output[1:])
    assert source_lines in trace.replace(f" at {home.name}/", " at ")
    assert re.search(r"(?m)^\d+\t.*place", session), "gdb must show a line of the source"


def test_migrating(terminal, tmp_path):
    with terminal.following("migrating.md"):
        start_migration(terminal, tmp_path / "demo", tmp_path / "index")

    assert (tmp_path / "demo" / "pyproject.toml").is_file()
    assert "build_pip_package(" in (tmp_path / "demo" / "BUILD.bazel").read_text()


def test_toolchain(terminal, tmp_path):
    folder = tmp_path / "existing"
    write(folder, {"MODULE.bazel": 'bazel_dep(name = "rules_cc", version = "0.2.14")\n'})

    with terminal.following("toolchain.md"):
        output = terminal.run("toolchain.md sh 1", folder).stdout

    explained = BLOCKS["toolchain.md#bzlmod starlark 1"].text.splitlines()
    assert all(line in output for line in explained if line.startswith(("bazel_dep", "register")))


def test_review(terminal, tmp_path):
    folder = tmp_path / "demo"
    policy = {"ci/review.toml": BLOCKS["review.md#the-policy toml 1"].text}
    repository = sample_repository(terminal, folder, policy)
    append(folder / "src/demo/__init__.py", "LIMIT = 1\n")
    author = "New Author <author@example.org>"
    repository.git("checkout", "--quiet", "-b", "change")
    repository.commit({}, f"Add a limit for callers\n\nSigned-off-by: {author}", author)

    with terminal.following("review.md"):
        report = terminal.run("review.md sh 1", folder).stdout
        terminal.run("review.md#on-github sh 1", folder)

    # Without the policy, the missing test would be an error and the component would be `src`.
    assert "warning[tests-missing]" in report
    assert "component/python" in report
    assert len(list(folder.glob(".github/workflows/*.yml"))) == 6
