"""Finds the targets that a BUILD file declares, without running Bazel.

`bazel query` would be exact, but it needs every repository that the file loads, and it reports the
values of constants instead of their names. So this module interprets the file and the workspace's
own macros.
"""

import ast
import dataclasses
import re
from pathlib import Path
from typing import Any

from bazelwheel.bazel.graph import Label, is_file
from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import folders
from bazelwheel.migrate.static.statements import Interpreter, Jump
from bazelwheel.migrate.static.values import (
    Branches,
    External,
    Function,
    Lazy,
    Record,
    Scope,
    Select,
    StandIn,
    resolved,
    strings_in,
)
from bazelwheel.settings.document import read_text

_MAX_BYTES = 8 << 20
# This file is never followed, so that py_wheel counts as a rule even in rules_python's own
# repository, where it is a macro of the workspace.
_RULES_PYTHON_PACKAGING = Label("python", "packaging.bzl")
_LOAD = re.compile(r"(?m)^load\((?:#.*|[^)#])*+\)")
_ALIAS = re.compile(r"""(\w+)(\s*)=(\s*)("\w+"|'\w+')""")


@dataclasses.dataclass(frozen=True)
class DeclaredTarget:
    """A call of a rule or macro that has a `name`."""

    kind: str
    """The name of the rule or macro."""
    attributes: dict[Any, Any]
    is_macro: bool
    """Whether it calls one of the workspace's macros, whose own targets are listed after it."""
    attribute_texts: dict[str, str]
    """The source text of each attribute that is not a literal. It is empty inside a macro."""
    is_within_macro: bool

    @property
    def name(self) -> str:
        """The target's name."""
        return str(self.attributes["name"])


@dataclasses.dataclass
class BuildFile:
    """What a BUILD file declares: its targets, its loaded symbols and its exported files."""

    targets: list[DeclaredTarget] = dataclasses.field(default_factory=list)
    loaded: set[str] = dataclasses.field(default_factory=set)
    exported: set[str] = dataclasses.field(default_factory=set)
    default_visibility: Any = ()


def read(file: Path, root: Path) -> BuildFile:
    """Interprets a BUILD file of the workspace at `root`."""
    reader = _Reader(file, root)
    reader.run_file(reader.text, Scope(file))
    return reader.found


def _as_python(file: Path) -> str:
    """Returns the file's text, with each `alias = "name"` in a load() rewritten as a tuple.

    Starlark lets a positional argument follow such an alias, which Python cannot parse.
    """
    text = read_text(file, _MAX_BYTES)
    return _LOAD.sub(lambda load: _ALIAS.sub(r'("\1",\2\3\4)', load[0]), text)


class _Reader(Interpreter):
    def __init__(self, file: Path, root: Path) -> None:
        super().__init__()
        self.file, self.root, self.text, self.found = file, root, _as_python(file), BuildFile()
        self._lines = self.text.encode().splitlines(keepends=True)
        self._modules: dict[Path, Scope] = {}
        package = "/".join(file.parent.relative_to(root).parts)
        self._built_in = {
            "Label": str,
            "exports_files": StandIn(self._export),
            "fail": StandIn(_fail),
            "glob": self._glob,
            "load": StandIn(self._load),
            "package": StandIn(self._package),
            "package_name": lambda: package,
            "select": StandIn(_select),
            "selects.with_or": StandIn(_select),
            "struct": StandIn(lambda _args, kwargs, _scope: Record(kwargs)),
        }

    def external(self, name: str, origin: str) -> Any:
        return self._built_in.get(name.removeprefix("native.")) or External(origin, name)

    def run_import_or_class(
        self, node: ast.Import | ast.ImportFrom | ast.ClassDef, scope: Scope
    ) -> None:
        cause = f"line {node.lineno} is Python, and not Starlark"
        raise BazelwheelError(scope.file, cause, "Correct it there.")

    def call(
        self, function: Any, args: list[Any], kwargs: dict[Any, Any], node: ast.Call, scope: Scope
    ) -> Any:
        if isinstance(function, External | Function) and isinstance(kwargs.get("name"), str):
            is_macro, is_within = isinstance(function, Function), scope.file != self.file
            kind = function.node.name if isinstance(function, Function) else function.name
            attribute_texts = {} if is_within or scope.outer else self._attribute_texts(node)
            target = DeclaredTarget(
                kind.rpartition(".")[2], dict(kwargs), is_macro, attribute_texts, is_within
            )
            self.found.targets.append(target)
        try:
            return super().call(function, args, kwargs, node, scope)
        except Jump:
            # A macro's fail() may come from a check that we misjudged, so it ends only that macro
            # and the rest of the BUILD file is still read.
            if scope.file != self.file:
                raise
            return None

    def _attribute_texts(self, node: ast.Call) -> dict[str, str]:
        return {
            each.arg: self._source(each.value)
            for each in node.keywords
            if each.arg and any(isinstance(part, ast.Name) for part in ast.walk(each.value))
        }

    def _source(self, node: ast.expr) -> str:
        lines = self._lines[node.lineno - 1 : node.end_lineno]
        lines[-1] = lines[-1][: node.end_col_offset]
        return b"".join(lines)[node.col_offset :].decode()

    def _load(self, args: list[Any], _kwargs: dict[str, Any], scope: Scope) -> None:
        package = "/".join(scope.file.parent.relative_to(self.root).parts)
        is_external = re.match(r"@@?[^/@]", args[0])
        label = None if is_external else Label.parse(args[0], package)
        for symbol in args[1:]:
            alias, name = (symbol, symbol) if isinstance(symbol, str) else symbol
            scope.names[alias] = self._loaded_symbol(args[0], label, name)
            if scope.file == self.file:
                self.found.loaded.add(alias)

    def _loaded_symbol(self, text: str, label: Label | None, name: str) -> Any:
        fallback = External(f"`{name}` from {text}", name)
        if not label or label == _RULES_PYTHON_PACKAGING or not is_file(self.root, label.path):
            return fallback

        def resolve() -> Any:
            return resolved(self._module(self.root / label.path).names.get(name, fallback))

        return Lazy(resolve, fallback)

    def _module(self, file: Path) -> Scope:
        if file not in self._modules:
            self._modules[file] = Scope(file)
            self.run_file(_as_python(file), self._modules[file])
        return self._modules[file]

    def _glob(self, include: Any = (), exclude: Any = (), **_options: Any) -> list[str]:
        wanted, unwanted = (
            {file for pattern in patterns for file in folders.glob(self.file.parent, pattern)}
            for patterns in (include, exclude)
        )
        return sorted(file.relative_to(self.file.parent).as_posix() for file in wanted - unwanted)

    def _export(self, args: list[Any], kwargs: dict[str, Any], _scope: Scope) -> None:
        self.found.exported.update(strings_in(kwargs.get("srcs") or args[:1]))

    def _package(self, _args: list[Any], kwargs: dict[str, Any], _scope: Scope) -> None:
        self.found.default_visibility = kwargs.get("default_visibility", ())


def _select(args: list[Any], _kwargs: dict[str, Any], _scope: Scope) -> Select:
    """Imitates select(), and Skylib's selects.with_or(), whose keys may be tuples of conditions."""
    branches = {
        condition: value
        for key, value in args[0].items()
        for condition in (key if isinstance(key, tuple) else [key])
    }
    return Select((Branches(branches),))


def _fail(_args: list[Any], _kwargs: dict[str, Any], _scope: Scope) -> None:
    raise Jump(ast.Raise)
