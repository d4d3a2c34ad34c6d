"""Formats targets and values as Starlark, in buildifier's style."""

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
# buildifier sorts attributes by this rank, which is 0 for all others, and then by name.
_ATTRIBUTE_RANK = {"name": -5, "testonly": -4, "srcs": -3, "out": -2, "outs": -2, "deps": 1}
_ESCAPES = {"\n": "\\n", '"': '\\"', "\\": "\\\\"}
_INDENT = "    "


@dataclasses.dataclass(frozen=True)
class Code:
    """Starlark source to print as it is. It must already be indented as an attribute's value."""

    text: str


@dataclasses.dataclass
class NewTarget:
    """A target to add to a BUILD file. Attributes with an empty value are not printed."""

    kind: str
    attributes: dict[str, Any]


def snippet(
    targets: Sequence[NewTarget],
    exports: Collection[str],
    loaded: Collection[str],
    repo_names: Mapping[str, str],
) -> str:
    """Returns the text that adds targets and exported files to a BUILD file.

    `loaded` has the symbols that the file loads already. `repo_names` maps a module to the name
    under which the workspace sees it, where that differs.
    """
    blocks = ["".join(_loads({target.kind for target in targets} - set(loaded), repo_names))]
    if exports:
        blocks.append(f"exports_files({expression(sorted(exports), '')})\n")
    return "\n".join(filter(None, [*blocks, *map(_call, targets)]))


def _loads(kinds: set[str], repo_names: Mapping[str, str]) -> Iterator[str]:
    files = {}
    for kind in kinds & _LOADED_FROM.keys():
        module, _, path = _LOADED_FROM[kind].removeprefix("@").partition("//")
        files[kind] = f"@{repo_names.get(module, module)}//{path}"
    for file in sorted(set(files.values())):
        names = sorted(kind for kind in files if files[kind] == file)
        yield f"load({', '.join(map(quoted, [file, *names]))})\n"


def _call(target: NewTarget) -> str:
    names = sorted(target.attributes, key=lambda name: (_ATTRIBUTE_RANK.get(name, 0), name))
    lines = (
        f"{_INDENT}{name} = {expression(target.attributes[name])},\n"
        for name in names
        if target.attributes[name]
    )
    return f"{target.kind}(\n{''.join(lines)})\n"


def expression(value: Any, indent: str = _INDENT) -> str:
    """Returns a value as a Starlark expression, for a line that starts with `indent`."""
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
    """Returns the operator that joins the parts of a select(), which depends on their type."""
    sample = next(iter(part.by_condition.values())) if isinstance(part, Branches) else part
    return "|" if isinstance(sample, dict) else "+"


def quoted(text: str) -> str:
    """Returns a Starlark string literal.

    Only control characters get numeric escapes, in octal, because Bazel reads UTF-8 as it is and
    knows no other numeric escape.
    """
    escaped = re.sub(
        r'[\0-\x1f\x7f"\\]', lambda each: _ESCAPES.get(each[0], f"\\{ord(each[0]):03o}"), text
    )
    return f'"{escaped}"'


def shell_word(text: str) -> str:
    """Quotes text so that it stays one literal word in `copts` or in a genrule's command.

    Bazel first expands `$` in these, and then the text is split as a shell would split it.
    """
    return shlex.quote(text).replace("$", "$$")


def sorted_labels(labels: Collection[str]) -> list[str]:
    """Returns the distinct labels in buildifier's order.

    Files come first, then targets of this package, of this repository, and of other repositories.
    """
    return sorted(
        set(labels),
        key=lambda label: ({":": 1, "/": 2, "@": 3}.get(label[0], 0), re.split("[.:]", label)),
    )
