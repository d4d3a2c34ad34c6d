"""Reads the code blocks out of the manual, and runs its shell blocks as a reader would.

A block's name has its page, the heading above it, its language and its number among the blocks of
that language under that heading, as in "rules.md#wheel_test starlark 1". The title of a page does
not count as a heading. Every block is run on every change unless a table below names it.
"""

import collections
import contextlib
import dataclasses
import json
import os
import re
import site
from pathlib import Path

import bazelwheel
from support.commands import CHECKOUT, run
from support.workspace import write

_GUIDES = (
    *("command-line", "cuda", "debugging", "extensions", "linking", "migrating", "pip"),
    *("platforms", "remote", "review", "rules", "settings", "toolchain"),
)
PAGES = {
    "README.md": CHECKOUT / "README.md",
    "examples.md": CHECKOUT / "examples" / "README.md",
    **{f"{name}.md": CHECKOUT / "docs" / f"{name}.md" for name in _GUIDES},
}
SHELL = ("sh", "console")

NOT_RUN = {
    "README.md#this-repository sh 2": "It starts this test suite.",
    "review.md#routing sh 1": "It needs GitHub. unit/test_github.py runs `route` against a fake.",
    "linking.md#undefined-symbols text 1": "It is output, which e2e/test_libraries.py provokes.",
}
# These are too slow for every change, so release/test_manual_in_full.py runs them.
AT_RELEASE = {
    "README.md sh 1": "pip builds bazelwheel.",
    "README.md sh 3": "pip builds the project.",
    "README.md#this-repository sh 1": "It builds axletree.",
    "examples.md sh 1": "It needs its own Bazel server.",
    "cuda.md starlark 1": "It needs the sources and the workspace of the example.",
    "debugging.md#debug-builds sh 1": "It builds in another configuration.",
    "debugging.md#sanitizers sh 1": "It builds with a sanitizer.",
    "debugging.md#compile_commandsjson sh 1": "It analyses another configuration.",
    "extensions.md#numpy starlark 1": "It changes MODULE.bazel.",
    "extensions.md#pybind11 starlark 1": "It changes MODULE.bazel.",
    "extensions.md#nanobind starlark 1": "It changes MODULE.bazel.",
    "extensions.md#nanobind starlark 2": "It needs @nanobind.",
    "extensions.md#type-stubs starlark 1": "It needs @nanobind.",
    "extensions.md#other-tools-and-your-own-scripts starlark 1": "It changes MODULE.bazel.",
    "extensions.md#other-tools-and-your-own-scripts starlark 2": "It needs @generators.",
    "migrating.md#2-build sh 1": "It builds in another configuration.",
    "migrating.md#3-compare sh 1": "It needs the wheel from the step before.",
    "migrating.md#4-test-the-installed-wheel sh 1": "It installs pytest from the index.",
    "migrating.md#5-release sh 1": "It builds for other Pythons.",
    "pip.md sh 1": "pip builds the project.",
    "pip.md sh 2": "pip builds the project.",
    "pip.md#working-in-the-projects-folder sh 1": "pip builds the project.",
    "platforms.md console 1": "It builds for four platforms.",
    "remote.md sh 1": "It needs a remote execution server.",
    "review.md console 1": "It needs its own Bazel server.",
    "toolchain.md#bzlmod starlark 1": "It needs its own Bazel server.",
    "toolchain.md#workspace starlark 1": "It needs its own Bazel server.",
    "toolchain.md#native-dependencies starlark 1": "It changes WORKSPACE.",
    "toolchain.md#the-target-python sh 1": "It builds for other Pythons.",
}

_HEADING_OR_BLOCK = re.compile(r"(?ms)^##+ ([^\n]*)|^```(\w*)\n(.*?)^```$")
_SCRIPT = "#!{python}\nimport runpy\nrunpy.run_module({module!r}, run_name='__main__')\n"


@dataclasses.dataclass(frozen=True)
class Block:
    name: str
    page: str
    language: str
    text: str

    @property
    def commands(self):
        """The shell script of this block. In a transcript, that is the lines after a prompt."""
        if self.language == "console":
            return "".join(re.findall(r"(?m)^\$ (.*\n)", self.text))
        return self.text

    @property
    def output(self):
        """The lines that a transcript shows as the output of its commands."""
        return [line for line in self.text.splitlines() if not line.startswith("$ ")]


def anchor(heading):
    """Returns the anchor that GitHub gives to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _read_blocks(page):
    place, counts = page, collections.Counter()
    for heading, language, text in _HEADING_OR_BLOCK.findall(PAGES[page].read_text()):
        if heading:
            place = f"{page}#{anchor(heading)}"
            continue
        language = language or "text"
        counts[place, language] += 1
        yield Block(f"{place} {language} {counts[place, language]}", page, language, text)


BLOCKS = {block.name: block for page in PAGES for block in _read_blocks(page)}


def due(*languages, at_release=False):
    """Returns the blocks in these languages that are run on every change, or else at a release."""
    return [
        block
        for name, block in BLOCKS.items()
        if block.language in languages
        and name not in NOT_RUN
        and (name in AT_RELEASE) == at_release
    ]


def walkthrough_names(at_release=False):
    """Returns the name of the test that each page with shell blocks to run must have."""
    pages = {block.page.removesuffix(".md") for block in due(*SHELL, at_release=at_release)}
    return {f"test_{page.lower().replace('-', '_')}" for page in pages}


class Terminal:
    """A shell in which a virtual environment is active. It records the blocks that it runs."""

    def __init__(self, environment):
        self.environment = environment
        self._ran = set()

    def borrow_tools(self):
        """Provides pip, pytest and bazelwheel from the tests' own Python, which takes no time."""
        folders = [Path(bazelwheel.__file__).parents[1], *site.getsitepackages()]
        # `init` and `migrate` pin the origin that the installer has recorded (PEP 610).
        origin = {"url": CHECKOUT.as_uri(), "dir_info": {}}
        files = {
            "borrowed.pth": "".join(f"{folder}\n" for folder in folders),
            "bazelwheel-0.dist-info/METADATA": "Name: bazelwheel\nVersion: 0\n",
            "bazelwheel-0.dist-info/direct_url.json": json.dumps(origin),
        }
        write(self.environment.site_packages, files)
        for name in ("bazelwheel", "pip"):
            script = self.environment.python.with_name(name)
            script.write_text(_SCRIPT.format(python=self.environment.python, module=name))
            script.chmod(0o755)
        return self

    def type(self, commands, folder, status=0, **variables):
        """Runs commands until one fails, checks the exit status, and returns the result."""
        folder.mkdir(parents=True, exist_ok=True)
        variables |= {
            "PATH": f"{self.environment.python.parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": "",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        shell = ["bash", "-euo", "pipefail", "-c", commands]
        result = run(*shell, cwd=folder, env=variables, input="", check=False)
        assert result.returncode == status, f"{commands}\n{result.stdout}\n{result.stderr}"
        return result

    def run(self, name, folder, **options):
        """Runs the block of that name exactly as it is written."""
        self._ran.add(name)
        return self.type(BLOCKS[name].commands, folder, **options)

    @contextlib.contextmanager
    def following(self, page, at_release=False):
        """Fails at the end unless every shell block that is due on this page has been run."""
        yield
        blocks = due(*SHELL, at_release=at_release)
        assert {block.name for block in blocks if block.page == page} <= self._ran


def real_terminal(environment, clone):
    """Returns a terminal with pip and pytest, where the README has installed bazelwheel."""
    environment.pip("install", "pip", "pytest")
    terminal = Terminal(environment)
    terminal.run("README.md sh 1", clone)
    return terminal
