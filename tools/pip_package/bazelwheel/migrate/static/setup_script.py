"""The arguments that a setup.py passes to setup(), on one kind of machine.

A setup.py may write files or start a build, so it is never run. Its reading of files, its own
modules and the usual calls of the standard library are imitated, and the rest is unknown.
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
    Foreign,
    Lazy,
    Model,
    Record,
    Scope,
    Unknown,
    first_unknown,
)
from bazelwheel.settings.document import read_text

_SYSTEM_NAMES = {"darwin": "Darwin", "linux": "Linux", "win32": "Windows"}
_CATCHES_IMPORT_ERROR = re.compile(r"\b(ImportError|ModuleNotFoundError|(Base)?Exception)\b")
_PATH_FUNCTIONS = ("basename", "dirname", "join", "normpath", "split", "splitext")
_RE_NAMES = ("compile", "findall", "match", "search", "split", "sub", *re.RegexFlag.__members__)
_PURE: dict[str, Any] = {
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
    system: str
    """As in sys.platform."""
    minor: int
    """The minor version of Python 3."""
    has_variables: bool = False
    """Whether environment variables have unknown values. Otherwise they are all unset."""
    failing: tuple[Unknown, ...] = ()
    """The optional imports that fail. All others succeed."""


class _Version(NamedTuple):
    major: int
    minor: int
    micro: int = 0


@dataclasses.dataclass
class Reading:
    arguments: dict[Any, Any] | None = None
    """Those of the first call of setup(), or None if none was reached."""
    condition: Unknown | None = None
    """What that call depends on."""
    files: dict[Path, str] = dataclasses.field(default_factory=dict)
    """The text of each file that the script reads or imports."""
    variables: set[str] = dataclasses.field(default_factory=set)
    """The environment variables that it looks at."""
    optional: list[Unknown] = dataclasses.field(default_factory=list)
    """The imports from outside the project whose failure it catches."""


def read(script: Path, workspace: Path, machine: Machine, tools: Mapping[str, Any]) -> Reading:
    """`tools` has stand-ins for functions that go by their last name, such as find_packages."""
    folder = script.parent
    reader = _Reader(folder, workspace, [folder, folder / "src"], machine, tools)
    names = {"__file__": str(script), "__name__": "__main__"}
    reader.run_file(read_text(script), Scope(script, names))
    return reader.found


def read_attribute(
    name: str, config: Path, workspace: Path, root: Path, machine: Machine
) -> tuple[Any, Reading]:
    """The value of `attr: package.NAME` in the file `config`, where `root` holds the package."""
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
        tools: Mapping[str, Any],
    ) -> None:
        super().__init__()
        self.folder, self.import_roots, self.found = folder, import_roots, Reading()
        self._workspace, self._failing = workspace, machine.failing
        self._modules: dict[Path, Scope] = {}
        self._tools = {**tools, "setup": Model(self._setup)}
        self._library = _PURE | self._machine(machine) | self._file_system()

    def _machine(self, machine: Machine) -> dict[str, Any]:
        def variable(name: str, default: Any = None) -> Any:
            self.found.variables.add(name)
            return Unknown(f"the environment variable {name}") if machine.has_variables else default

        class Environment(dict[str, str]):
            get = staticmethod(variable)

            def __contains__(self, name: object) -> bool:
                if variable(str(name)):
                    raise LookupError(name)
                return False

        return {
            "eval": ast.literal_eval,
            "exec": Model(self._execute),
            "exit": Model(_exit),
            "getattr": Model(self._getattr),
            "hasattr": Model(_hasattr),
            "os.environ": Environment(),
            "os.getenv": variable,
            "os.name": "nt" if machine.system == "win32" else "posix",
            "platform.system": lambda: _SYSTEM_NAMES[machine.system],
            "sys.argv": ["setup.py", "bdist_wheel"],
            "sys.exit": Model(_exit),
            "sys.path.append": lambda path: self.import_roots.append(self.folder / path),
            "sys.path.insert": lambda _, path: self.import_roots.insert(0, self.folder / path),
            "sys.platform": machine.system,
            "sys.version_info": _Version(3, machine.minor),
        }

    def _file_system(self) -> dict[str, Any]:
        folder, opened, inside = self.folder, self._open, self._inside

        def absolute(path: Any) -> str:
            return str(folders.normal(folder / path))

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

    def _inside(self, path: Any) -> Path:
        """What lies outside the workspace tells only of this machine, so it counts as unknown."""
        file = folders.normal(self.folder / path)
        if not file.is_relative_to(self._workspace):
            raise LookupError(file)
        return file

    def _open(self, path: Any, mode: str = "r", *_rest: Any, **_options: Any) -> io.IOBase:
        file = self._inside(path)
        if set(mode) - set("rtbU") or not file.is_file():
            raise FileNotFoundError(file)
        try:
            text = self.found.files[file] = read_text(file)
        except BazelwheelError as error:
            raise ValueError(file) from error
        return io.BytesIO(text.encode()) if "b" in mode else io.StringIO(text)

    def foreign(self, name: str, origin: str) -> Any:
        if name in self._library:
            return self._library[name]
        return self._tools.get(name.rpartition(".")[2]) or Foreign(origin, name)

    def declare(self, node: ast.Import | ast.ImportFrom | ast.ClassDef, scope: Scope) -> None:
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

    def attempt(self, node: ast.Try, scope: Scope) -> None:
        handler = next(filter(_catches_import_error, node.handlers), None)
        for index, statement in enumerate(node.body):
            if handler and any(map(self._may_be_absent, ast.walk(statement))):
                self.found.optional.append(optional := self.unknown(statement, scope))
                if optional in self._failing:
                    self.run([*node.body[:index], *handler.body, *node.finalbody], scope)
                    return
        super().attempt(node, scope)

    def _may_be_absent(self, node: ast.AST) -> bool:
        """The project's own modules are on every machine, and so is setuptools."""
        match node:
            case ast.Import(aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), _, 0):
                names = [module]
            case _:
                return False
        tops = {name.partition(".")[0] for name in names} - {"setuptools"}
        return not all(
            any(
                os.path.exists(root / name)
                for root in self.import_roots
                for name in (top, f"{top}.py")
            )
            for top in tops
        )

    def _subclass(self, node: ast.ClassDef, scope: Scope) -> Any:
        """A project's own kind of Extension stands for its base, but names its own arguments."""
        base = self.value(node.bases[0], scope) if node.bases else None
        if not isinstance(base, Model):
            return self.unknown(node, scope)
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        names = (
            [each.arg for each in methods["__init__"].args.args[1:]]
            if "__init__" in methods
            else []
        )

        def call(args: list[Any], kwargs: dict[str, Any], caller: Scope) -> Any:
            if len(args) > len(names):
                return base.call(args, kwargs, caller)
            return base.call(
                args[:1], dict(zip(names[1:], args[1:], strict=False)) | kwargs, caller
            )

        return Model(call)

    def _imported(self, parts: list[str], level: int, node: ast.stmt, scope: Scope) -> Lazy:
        roots = list(scope.file.parents[level - 1 : level]) or self.import_roots

        def resolve() -> Any:
            # A copy of versioneer in the project gets its answer from git.
            for root in roots if parts[0] != "versioneer" else []:
                if module := self._module(root.joinpath(*parts)):
                    return module
                if (level or parts[1:]) and (module := self._module(root.joinpath(*parts[:-1]))):
                    return self.attribute(module, parts[-1], node, scope)
            return self.foreign(".".join(parts), self.unknown(node, scope).origin)

        return Lazy(resolve, self.unknown(node, scope))

    def _module(self, path: Path) -> Record | None:
        path = folders.normal(path)
        files = (path / "__init__.py", path.with_name(f"{path.name}.py"))
        if not (file := next(filter(os.path.isfile, files), None)):
            return None
        if file not in self._modules:
            self._modules[file] = Scope(file, {"__file__": str(file), "__name__": path.name})
            self.run_file(self._open(file).read(), self._modules[file])
        return Record(self._modules[file].names)

    def _setup(self, _args: list[Any], kwargs: dict[Any, Any], _scope: Scope) -> None:
        if self.found.arguments is None:
            self.found.arguments, self.found.condition = kwargs, self.doubt

    def _execute(self, args: list[Any], _kwargs: dict[str, Any], scope: Scope) -> None:
        """Many scripts get their version with exec(open("version.py").read(), names)."""
        names = args[-1] if args[1:] and isinstance(args[-1], dict) else scope.names
        if isinstance(args[0], str):
            self.run_file(args[0], Scope(scope.file, names))

    def _getattr(self, args: list[Any], _kwargs: dict[str, Any], scope: Scope) -> Any:
        owner, name = args[:2]
        if isinstance(owner, Foreign):
            return self.foreign(f"{owner.name}.{name}", owner.origin)
        return owner.fields[name]


def _catches_import_error(handler: ast.ExceptHandler) -> bool:
    return not handler.type or bool(_CATCHES_IMPORT_ERROR.search(ast.unparse(handler.type)))


def _hasattr(args: list[Any], _kwargs: dict[str, Any], _scope: Scope) -> bool:
    """Scripts tell PyPy by its attributes in `sys`."""
    if args[0].name == "sys" and args[1].startswith("pypy"):
        return False
    raise LookupError(args[1])


def _exit(_args: list[Any], _kwargs: dict[str, Any], _scope: Scope) -> None:
    raise Jump(ast.Raise)
