"""Writes docs/reference.md from the source. With --check, only compares it."""

import ast
import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from bazelwheel.examine.codes import CODES
from bazelwheel.frontend import pip_hooks
from bazelwheel.review.objections import CHECKS
from bazelwheel.review.policy import Policy
from bazelwheel.settings.table import Settings

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "reference.md"
HEAD = "# Reference\n\n`ci/nox -s generate` writes this page from the source."


def _module(label: str) -> ast.Module:
    """Parses a .bzl file, which Python can do because Starlark's syntax is a subset of its own."""
    return ast.parse((ROOT / label.removeprefix("//").replace(":", "/")).read_text())


def _definitions(module: ast.Module) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    for statement in module.body:
        match statement:
            case ast.FunctionDef(name=name):
                found[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                found[name] = value
    return found


def _exports(label: str) -> Iterator[tuple[str, Mapping[str, ast.AST]]]:
    """Yields each name that the file loads, with the definitions of the file that it comes from."""
    for node in ast.walk(_module(label)):
        match node:
            case ast.Call(func=ast.Name(id="load"), args=[source], keywords=keywords):
                definitions = _definitions(_rule_behind(_module(ast.literal_eval(source))))
                yield from ((ast.literal_eval(each.value), definitions) for each in keywords)


def _rule_behind(module: ast.Module) -> ast.Module:
    """Returns the module of the rule that a macro loads as `_rule`, since that documents both."""
    for node in ast.walk(module):
        match node:
            case ast.Call(args=[source], keywords=[ast.keyword(arg="_rule")]):
                return _module(f"//tools/pip_package/private{ast.literal_eval(source)}")
    return module


def _keywords(call: ast.AST) -> dict[str | None, ast.expr]:
    assert isinstance(call, ast.Call)
    return {keyword.arg: keyword.value for keyword in call.keywords}


def _attributes(node: ast.AST | None, known: Mapping[str, ast.AST]) -> Iterator[tuple[str, str]]:
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (*_attributes(left, known), *_attributes(right, known))
        case ast.Name(id=name):
            yield from _attributes(known.get(name), known)
        case ast.Dict(keys=keys, values=values):
            for key, value in zip(keys, values, strict=True):
                if key and "doc" in (options := _keywords(value)):
                    required = " Required." if "mandatory" in options else ""
                    yield ast.literal_eval(key), ast.literal_eval(options["doc"]) + required


def _describe(name: str, known: Mapping[str, ast.AST]) -> Iterator[str]:
    definition = known[name]
    if isinstance(definition, ast.FunctionDef):
        summary, _, listed = (ast.get_docstring(definition) or "").partition("\n\nArgs:\n")
        lines = re.sub(r"\n {4}", " ", listed).splitlines()
        rows = [(key.strip(), text) for key, _, text in (line.partition(": ") for line in lines)]
    else:
        options = _keywords(definition)
        summary, rows = (
            ast.literal_eval(options["doc"]),
            sorted(_attributes(options["attrs"], known)),
        )
    yield from (f"### {name}", summary)
    if rows:
        yield _table(["Attribute", "Meaning"], rows)


def _table(head: list[str], rows: Iterable[tuple[str, ...]]) -> str:
    body = ([f"`{name}`", *cells] for name, *cells in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def _policy() -> Iterator[tuple[str, ...]]:
    defaults = dataclasses.astuple(Policy())
    for row, default in zip(_settings(Policy), defaults, strict=True):
        yield *row, "" if default in (None, [], {}) else f"`{json.dumps(default)}`"


def _settings(table: type[Policy | Settings]) -> Iterator[tuple[str, str, str]]:
    for field in dataclasses.fields(table):
        value = re.sub(r'\{.*?\}|\[.*?\]|".*?"', r"`\g<0>`", field.metadata["expected"])
        yield field.name.replace("_", "-"), value, field.metadata["doc"]


def _blocks() -> Iterator[str]:
    yield HEAD
    for file in ("defs.bzl", "deps.bzl"):
        yield f"## `@bazelwheel//tools/pip_package:{file}`"
        for name, known in _exports(f"//tools/pip_package:{file}"):
            yield from _describe(name, known)
    yield from ("## `[tool.bazelwheel]`", _table(["Key", "Value", "Meaning"], _settings(Settings)))
    yield from ("## Config settings", _table(["Key", "Meaning"], pip_hooks.KEYS.items()))
    codes = ((name, *code) for name, code in CODES.items())
    yield from ("## Codes of `bazelwheel check`", _table(["Code", "Meaning", "Remedy"], codes))
    yield from ("## Review policy", _table(["Key", "Value", "Meaning", "Default"], _policy()))
    checks = ((name, check.severity, check.meaning) for name, check in CHECKS.items())
    yield "## Findings of `bazelwheel review`"
    yield _table(["Code", "By default", "Meaning"], checks)


if __name__ == "__main__":
    text = "\n\n".join(_blocks()) + "\n"
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(text)
    elif PAGE.read_text() != text:
        sys.exit(f"error: {PAGE} is out of date\n  Run `ci/nox -s generate`.")
