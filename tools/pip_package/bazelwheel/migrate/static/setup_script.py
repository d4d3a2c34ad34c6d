"""Finds the arguments that a setup.py passes to setup() on one kind of machine.

A setup.py may write files or start a build, so it is never run. The interpreter imitates reading
files, importing the project's own modules, and the usual calls of the standard library. Everything
else is unknown.
"""

import ast
import dataclasses
import io
import os
import posixpath
import re
import shlex
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate import folders
from bazelwheel.migrate.static.statements import Interpreter, Jump
from bazelwheel.migrate.static.values import (
    External,
    Lazy,
    Record,
    Scope,
    StandIn,
    Unknown,
    first_unknown,
)
from bazelwheel.settings.document import read_text

_SYSTEM_NAMES = {"darwin": "Darwin", "linux": "Linux", "win32": "Windows"}
_CATCHES_IMPORT_ERROR = re.compile(r"\b(ImportError|ModuleNotFoundError|(Base)?Exception)\b")
_PATH_FUNCTIONS = ("basename", "dirname", "join", "normpath", "split", "splitext")
_RE_NAMES = ("compile", "findall", "match", "search", "split", "sub", *re.RegexFlag.__members__)
# These parts of the standard library have no side effects, and are the same on every machine.
_PURE_LIBRARY: dict[str, Any] = {
    **{f"os.path.{name}": getattr(posixpath, name) for name in _PATH_FUNCTIONS},
    **{f"re.{name}": getattr(re, name) for name in _RE_NAMES},
    "ast.literal_eval": ast.literal_eval,
    "os.curdir": ".",
    "os.fspath": str,
    "os.pardir": "..",
    "os.path.sep": "/",
    "os.pathsep": ":",
    "os.sep": "/",
    "platform.python_implementation": lambda: "CPython",
    "shlex.split": shlex.split,
    "sys.implementation.name": "cpython",
    "textwrap.dedent": textwrap.dedent,
}


class Machine(NamedTuple):
    """The imaginary machine on which a script is interpreted."""

    system: str
    """The value of sys.platform."""
    minor: int
    """The minor version of Python 3."""
    has_environment: bool = False
    """Whether environment variables are set, to unknown values. Otherwise they are all unset."""
    failing_imports: tuple[Unknown, ...] = ()
    """The optional imports that fail. All others succeed."""


class _VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int = 0


@dataclasses.dataclass
class Reading:
    """The result of interpreting a script for one machine."""

    arguments: dict[Any, Any] | None = None
    """The arguments of the first call of setup(), or None if no call was reached."""
    condition: Unknown | None = None
    """The unknown condition that decides whether that call runs, if there is one."""
    files: dict[Path, str] = dataclasses.field(default_factory=dict)
    """The text of each file that the script reads or imports."""
    variables: set[str] = dataclasses.field(default_factory=set)
    """The environment variables that the script looks at."""
    optional_imports: list[Unknown] = dataclasses.field(default_factory=list)
    """The imports from outside the project whose failure the script catches."""


def read(script: Path, workspace: Path, machine: Machine, stand_ins: Mapping[str, Any]) -> Reading:
    """Interprets a setup.py as it would run on `machine`.

    `stand_ins` has imitations of functions such as find_packages. They are matched by the last part
    of a dotted name, whichever module the script imports them from.
    """
    folder = script.parent
    reader = _Reader(folder, workspace, [folder, folder / "src"], machine, stand_ins)
    names = {"__file__": str(script), "__name__": "__main__"}
    reader.run_file(read_text(script), Scope(script, names))
    return reader.found


def read_attribute(
    name: str, config: Path, workspace: Path, root: Path, machine: Machine
) -> tuple[Any, Reading]:
    """Returns the value of the directive `attr: name`, and the reading that found it.

    `config` is the file that has the directive, and `root` is the folder to import from.
    """
    module, _, attribute = name.rpartition(".")
    reader, scope = _Reader(config.parent, workspace, [root], machine, {}), Scope(config)
    if all(map(str.isidentifier, name.split("."))):
        reader.run_file(f"from {module or '__init__'} import {attribute}\nit = {attribute}", scope)
    value = scope.names.get("it")
    is_plain = isinstance(value, str | tuple | list) and not first_unknown(value)
    return value if is_plain else Unknown(f"`attr: {name}` in {config.name}"), reader.found


class _Reader(Interpreter):
    def __init__(
        self,
        folder: Path,
        workspace: Path,
        import_roots: list[Path],
        machine: Machine,
        stand_ins: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self.folder, self.import_roots, self.found = folder, import_roots, Reading()
        self._workspace, self._failing_imports = workspace, machine.failing_imports
        self._modules: dict[Path, Scope] = {}
        self._stand_ins = {**stand_ins, "setup": StandIn(self._setup)}
        self._library = _PURE_LIBRARY | self._machine_library(machine) | self._file_library()

    def _machine_library(self, machine: Machine) -> dict[str, Any]:
        """Returns imitations of the built-ins and of the parts of `os` and `sys` that vary."""

        def variable(name: str, default: Any = None) -> Any:
            self.found.variables.add(name)
            return (
                Unknown(f"the environment variable {name}") if machine.has_environment else default
            )

        class Environment(dict[str, str]):
            get = staticmethod(variable)

            def __contains__(self, name: object) -> bool:
                if variable(str(name)):
                    raise LookupError(name)  # This makes the result of `in` unknown.
                return False

        return {
            "eval": ast.literal_eval,
            "exec": StandIn(self._execute),
            "exit": StandIn(_exit),
            "getattr": StandIn(self._getattr),
            "hasattr": StandIn(_hasattr),
            "os.environ": Environment(),
            "os.getenv": variable,
            "os.name": "nt" if machine.system == "win32" else "posix",
            "platform.system": lambda: _SYSTEM_NAMES[machine.system],
            "sys.argv": ["setup.py", "bdist_wheel"],
            "sys.exit": StandIn(_exit),
            "sys.path.append": lambda path: self.import_roots.append(self.folder / path),
            "sys.path.insert": lambda _, path: self.import_roots.insert(0, self.folder / path),
            "sys.platform": machine.system,
            "sys.version_info": _VersionInfo(3, machine.minor),
        }

    def _file_library(self) -> dict[str, Any]:
        """Returns read-only imitations of the functions that look at files."""
        folder, opened, inside = self.folder, self._open, self._workspace_path

        def absolute(path: Any) -> str:
            return str(folders.normalize(folder / path))

        def matching(pattern: Any, **_options: Any) -> list[str]:
            inside(pattern)
            found = folders.glob(folder, str(pattern))
            return [
                str(f) if os.path.isabs(pattern) else folders.relative(f, folder) for f in found
            ]

        def test(check: Callable[[Path], bool]) -> Callable[..., bool]:
            return lambda path: check(inside(path))

        class ReadOnlyPath(PurePosixPath):
            exists, is_dir, is_file = test(Path.exists), test(Path.is_dir), test(Path.is_file)

            def open(self, mode: str = "r", *_rest: Any, **_options: Any) -> io.IOBase:
                return opened(self, mode)

            def read_text(self, *_encoding: Any, **_options: Any) -> Any:
                return opened(self).read()

            def resolve(self) -> "ReadOnlyPath":
                return ReadOnlyPath(absolute(self))

            def glob(self, pattern: str) -> list["ReadOnlyPath"]:
                return list(map(ReadOnlyPath, matching(self / pattern)))

            def rglob(self, pattern: str) -> list["ReadOnlyPath"]:
                return self.glob(f"**/{pattern}")

            absolute = resolve

        return dict.fromkeys(["codecs.open", "io.open", "open"], opened) | {
            "glob.glob": matching,
            "os.getcwd": lambda: str(folder),
            "os.listdir": lambda path: sorted(os.listdir(inside(path))),
            "os.path.abspath": absolute,
            "os.path.exists": test(Path.exists),
            "os.path.isdir": test(Path.is_dir),
            "os.path.isfile": test(Path.is_file),
            "os.path.realpath": absolute,
            "pathlib.Path": ReadOnlyPath,
        }

    def _workspace_path(self, path: Any) -> Path:
        """Returns the absolute path, or raises LookupError if it is outside the workspace.

        What lies outside describes only this machine, so anything that depends on it is unknown.
        """
        file = folders.normalize(self.folder / path)
        if not file.is_relative_to(self._workspace):
            raise LookupError(file)
        return file

    def _open(self, path: Any, mode: str = "r", *_rest: Any, **_options: Any) -> io.IOBase:
        file = self._workspace_path(path)
        if set(mode) - set("rtbU") or not file.is_file():
            raise FileNotFoundError(file)
        try:
            text = self.found.files[file] = read_text(file)
        except BazelwheelError as error:
            raise ValueError(file) from error
        return io.BytesIO(text.encode()) if "b" in mode else io.StringIO(text)

    def external(self, name: str, origin: str) -> Any:
        if name in self._library:
            return self._library[name]
        return self._stand_ins.get(name.rpartition(".")[2]) or External(origin, name)

    def run_import_or_class(
        self, node: ast.Import | ast.ImportFrom | ast.ClassDef, scope: Scope
    ) -> None:
        if isinstance(node, ast.ClassDef):
            scope.names[node.name] = self._subclass(node, scope)
            return
        for alias in node.names:
            if isinstance(node, ast.Import):
                parts = alias.name.split(".") if alias.asname else alias.name.split(".")[:1]
                level, name = 0, alias.asname or parts[0]
            else:
                parts = [*filter(None, (node.module or "").split(".")), alias.name]
                level, name = node.level, alias.asname or alias.name
            scope.names[name] = self._imported(parts, level, node, scope)

    def run_try(self, node: ast.Try, scope: Scope) -> None:
        """Runs a try statement, recording its optional imports and failing the chosen ones."""
        handler = next(filter(_catches_import_error, node.handlers), None)
        for index, statement in enumerate(node.body):
            if handler and any(map(self._may_be_absent, ast.walk(statement))):
                self.found.optional_imports.append(optional := self.unknown(statement, scope))
                if optional in self._failing_imports:
                    self.run([*node.body[:index], *handler.body, *node.finalbody], scope)
                    return
        super().run_try(node, scope)

    def _may_be_absent(self, node: ast.AST) -> bool:
        """Returns whether the node imports anything but setuptools and the project's modules."""
        match node:
            case ast.Import(aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), _, 0):
                names = [module]
            case _:
                return False
        tops = {name.partition(".")[0] for name in names} - {"setuptools"}
        return not all(map(self._is_own_module, tops))

    def _is_own_module(self, name: str) -> bool:
        paths = (root / each for root in self.import_roots for each in (name, f"{name}.py"))
        return any(map(os.path.exists, paths))

    def _subclass(self, node: ast.ClassDef, scope: Scope) -> Any:
        """Returns the value of a class, which is unknown unless it extends a stand-in.

        A subclass of Extension acts as its base, but its own __init__ names the positional
        arguments.
        """
        base = self.evaluate(node.bases[0], scope) if node.bases else None
        if not isinstance(base, StandIn):
            return self.unknown(node, scope)
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        parameters = methods["__init__"].args.args[1:] if "__init__" in methods else []
        names = [each.arg for each in parameters]

        def call(args: list[Any], kwargs: dict[str, Any], caller: Scope) -> Any:
            if len(args) > len(names):
                return base.call(args, kwargs, caller)
            by_name = dict(zip(names[1:], args[1:], strict=False))
            return base.call(args[:1], by_name | kwargs, caller)

        return StandIn(call)

    def _imported(self, parts: list[str], level: int, node: ast.stmt, scope: Scope) -> Lazy:
        roots = list(scope.file.parents[level - 1 : level]) or self.import_roots

        def resolve() -> Any:
            # The project's copy of versioneer is not read, because it gets its answer from git.
            for root in roots if parts[0] != "versioneer" else []:
                if module := self._module(root.joinpath(*parts)):
                    return module
                if (level or parts[1:]) and (module := self._module(root.joinpath(*parts[:-1]))):
                    return self.attribute(module, parts[-1], node, scope)
            return self.external(".".join(parts), self.unknown(node, scope).origin)

        return Lazy(resolve, self.unknown(node, scope))

    def _module(self, path: Path) -> Record | None:
        path = folders.normalize(path)
        files = (path / "__init__.py", path.with_name(f"{path.name}.py"))
        if not (file := next(filter(os.path.isfile, files), None)):
            return None
        if file not in self._modules:
            self._modules[file] = Scope(file, {"__file__": str(file), "__name__": path.name})
            self.run_file(self._open(file).read(), self._modules[file])
        return Record(self._modules[file].names)

    def _setup(self, _args: list[Any], kwargs: dict[Any, Any], _scope: Scope) -> None:
        if self.found.arguments is None:
            self.found.arguments, self.found.condition = kwargs, self.unknown_condition

    def _execute(self, args: list[Any], _kwargs: dict[str, Any], scope: Scope) -> None:
        """Imitates exec(), which many scripts apply to version.py to get their version."""
        names = args[-1] if args[1:] and isinstance(args[-1], dict) else scope.names
        if isinstance(args[0], str):
            self.run_file(args[0], Scope(scope.file, names))

    def _getattr(self, args: list[Any], _kwargs: dict[str, Any], scope: Scope) -> Any:
        owner, name = args[:2]
        if isinstance(owner, External):
            return self.external(f"{owner.name}.{name}", owner.origin)
        return owner.fields[name]


def _catches_import_error(handler: ast.ExceptHandler) -> bool:
    return not handler.type or bool(_CATCHES_IMPORT_ERROR.search(ast.unparse(handler.type)))


def _hasattr(args: list[Any], _kwargs: dict[str, Any], _scope: Scope) -> bool:
    """Imitates hasattr() only for the usual test for PyPy, which looks for `sys.pypy_*`."""
    if args[0].name == "sys" and args[1].startswith("pypy"):
        return False
    raise LookupError(args[1])


def _exit(_args: list[Any], _kwargs: dict[str, Any], _scope: Scope) -> None:
    raise Jump(ast.Raise)
