"""Writes targets as buildifier would."""

import dataclasses
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from bazelwheel.migrate.static.values import Branches, Select

_OUR_RULES = "@bazelwheel//tools/pip_package:defs.bzl"
_LOADED_FROM = {
    "build_pip_package": _OUR_RULES,
    "cc_library": "@rules_cc//cc:cc_library.bzl",
    "py_extension": _OUR_RULES,
    "py_library": "@rules_python//python:py_library.bzl",
    "version_template": _OUR_RULES,
}
_RANK = {"name": -5, "testonly": -4, "srcs": -3, "out": -2, "outs": -2, "deps": 1}
_ESCAPES = {"\n": "\\n", '"': '\\"', "\\": "\\\\"}
_INDENT = "    "


@dataclasses.dataclass(frozen=True)
class Code:
    """An expression to print as it is, indented for the place of an attribute's value."""

    text: str


@dataclasses.dataclass
class Rule:
    kind: str
    attributes: dict[str, Any]


def snippet(
    rules: Sequence[Rule],
    exports: Collection[str],
    loaded: Collection[str],
    repo_names: Mapping[str, str],
) -> str:
    """The text to add to a BUILD file that has the names `loaded` already."""
    blocks = ["".join(_loads({rule.kind for rule in rules} - set(loaded), repo_names))]
    blocks += [f"exports_files({expression(sorted(exports), '')})\n"] if exports else []
    return "\n".join(filter(None, [*blocks, *map(_call, rules)]))


def _loads(kinds: set[str], repo_names: Mapping[str, str]) -> Iterator[str]:
    files = {}
    for kind in kinds & _LOADED_FROM.keys():
        module, _, path = _LOADED_FROM[kind].removeprefix("@").partition("//")
        files[kind] = f"@{repo_names.get(module, module)}//{path}"
    for file in sorted(set(files.values())):
        names = sorted(kind for kind in files if files[kind] == file)
        yield f"load({', '.join(map(quoted, [file, *names]))})\n"


def _call(rule: Rule) -> str:
    names = sorted(rule.attributes, key=lambda name: (_RANK.get(name, 0), name))
    lines = (
        f"{_INDENT}{name} = {expression(rule.attributes[name])},\n"
        for name in names
        if rule.attributes[name]
    )
    return f"{rule.kind}(\n{''.join(lines)})\n"


def expression(value: Any, indent: str = _INDENT) -> str:
    inner = indent + _INDENT
    match value:
        case Code(text):
            return text
        case str():
            return quoted(value)
        case [] | [_]:
            return f"[{''.join(expression(item, indent) for item in value)}]"
        case list() | tuple():
            items = "".join(f"{inner}{expression(item, inner)},\n" for item in value)
            return f"[\n{items}{indent}]"
        case dict() if value:
            pairs = (f"{inner}{quoted(key)}: {expression(value[key], inner)},\n" for key in value)
            return f"{{\n{''.join(pairs)}{indent}}}"
        case Branches(by_condition):
            return f"select({expression(by_condition, indent)})"
        case Select(parts):
            return f" {_joiner(parts[0])} ".join(expression(part, indent) for part in parts)
    return repr(value)


def _joiner(part: Any) -> str:
    sample = next(iter(part.by_condition.values())) if isinstance(part, Branches) else part
    return "|" if isinstance(sample, dict) else "+"


def quoted(text: str) -> str:
    """Bazel reads UTF-8 as it is, and of the numeric escapes it has only the octal ones."""
    escaped = re.sub(
        r'[\0-\x1f\x7f"\\]', lambda each: _ESCAPES.get(each[0], f"\\{ord(each[0]):03o}"), text
    )
    return f'"{escaped}"'


def shell_word(text: str) -> str:
    """In options and commands Bazel expands `$`, and then the text is split as by a shell."""
    return shlex.quote(text).replace("$", "$$")


def sorted_labels(labels: Collection[str]) -> list[str]:
    """In buildifier's order: files, then targets of this package, this repository and others."""
    return sorted(
        set(labels),
        key=lambda label: ({":": 1, "/": 2, "@": 3}.get(label[0], 0), re.split("[.:]", label)),
    )
