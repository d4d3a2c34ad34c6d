"""Checks the manual without Bazel: its links, its command lines and its `load` statements.

e2e/test_manual_*.py and release/test_manual_in_full.py run the manual's code blocks.
"""

import argparse
import ast
import re
import shlex

import pytest

from bazelwheel.frontend import cli
from support import manual
from support.commands import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), CHECKOUT / "examples/README.md"]
BUILT_IN = {
    *("alias", "bazel_dep", "config_setting", "filegroup", "genrule", "git_override", "glob"),
    *("load", "package", "platform", "register_toolchains", "select", "use_repo_rule"),
}
SNIPPETS = {
    f"{page.name}-{index}": code
    for page in PAGES
    for index, code in enumerate(re.findall(r"(?s)```starlark\n(.*?)```", page.read_text()))
}
EXAMPLES = {
    str(file.relative_to(CHECKOUT)): file.read_text() for file in CHECKOUT.glob("examples/**/BUILD")
}


def command_lines():
    """Returns the `bazelwheel` commands in shell blocks, and the complete ones in running text."""
    scripts = [block.commands for block in manual.BLOCKS.values() if block.language in manual.SHELL]
    found = re.findall(r"(?m)^bazelwheel .*", "".join(scripts))
    for page in manual.PAGES.values():
        # A command with no arguments is only being named, and one with brackets is a synopsis.
        found += re.findall(r"`(bazelwheel [\w-]+ [^`\[\n]+)`", page.read_text())
    # The arguments of `bazelwheel bazel` go to Bazel unparsed.
    return {command for command in found if not command.startswith("bazelwheel bazel ")}


@pytest.mark.parametrize("name", sorted(SNIPPETS | EXAMPLES))
def test_starlark_loads_what_it_uses(name):
    """Bazel 9 has no built-in C++ or Python rules, but the Bazel that builds the snippets has."""
    nodes = list(ast.walk(ast.parse((SNIPPETS | EXAMPLES)[name])))
    calls = [
        node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    ]
    loaded = {each.value for call in calls if call.func.id == "load" for each in call.args}
    assigned = {node.targets[0].id for node in nodes if isinstance(node, ast.Assign)}

    assert {call.func.id for call in calls} <= BUILT_IN | loaded | assigned


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in map(manual.anchor, headings)


@pytest.mark.parametrize("command", sorted(command_lines()))
def test_the_parser_accepts_each_command_line(command, monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*arguments):
        parse(*arguments)
        raise SystemExit(0)

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)
    with pytest.raises(SystemExit) as stop:
        cli.main(shlex.split(command, comments=True)[1:])

    assert stop.value.code == 0
