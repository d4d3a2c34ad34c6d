"""The manual's Starlark, which has to work on a Bazel with no built-in rules, and its links."""

import ast
import re

import pytest

from support.commands import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"), CHECKOUT / "examples/README.md"]
BUILT_IN = {
    *("alias", "bazel_dep", "filegroup", "genrule", "git_override", "glob", "load", "package"),
    *("register_toolchains", "select", "use_repo_rule"),
}
SNIPPETS = {
    f"{page.name}-{index}": code
    for page in PAGES
    for index, code in enumerate(re.findall(r"(?s)```starlark\n(.*?)```", page.read_text()))
}
EXAMPLES = {
    str(file.relative_to(CHECKOUT)): file.read_text() for file in CHECKOUT.glob("examples/**/BUILD")
}


@pytest.mark.parametrize("name", sorted(SNIPPETS | EXAMPLES))
def test_starlark_loads_what_it_uses(name):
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
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ]
