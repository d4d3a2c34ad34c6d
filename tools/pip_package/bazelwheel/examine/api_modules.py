"""A wheel's Python modules as griffe's objects. Each is parsed only once something asks for it.

Finds the modules through which a changed definition may be offered or inherited.

Parsing every module of a large wheel takes many seconds, so this only searches their text. It may
name a module needlessly, which costs time, but should never miss one.
"""

import ast
import collections
import contextlib
import functools
import importlib.util
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import griffe

from bazelwheel.examine.diff_files import MAX_DEPTH
from bazelwheel.examine.opened_wheel import Wheel

MAX_SOURCE_BYTES = 8 << 20
UNRESOLVED = (griffe.AliasResolutionError, griffe.CyclicAliasError)
_EMPTY_BLOCK, _EMPTY_BRANCH = ast.Module([], []), ast.ExceptHandler(None, None, [])


class Sources:
    """Which modules a wheel has, and the source and stub of each."""

    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._members = {member.installed: member for member in wheel.members}
        self.files: dict[str, list[str]] = {name: [] for name in _extension_modules(wheel)}
        """The installed paths of each module's files, its source before its stub."""
        self.packages: dict[str, set[str]] = {}
        """The last names of the modules in each package."""
        for path in sorted(filter(_is_module_file, self._members)):
            name = path.rpartition(".")[0].replace("/", ".").removesuffix(".__init__")
            self.files.setdefault(name, []).append(path)
            if Path(path).stem == "__init__":
                self.packages[name] = set()
        for name in list(self.files):
            while "." in name:
                name, _, child = name.rpartition(".")
                self.files.setdefault(name, [])
                self.packages.setdefault(name, set()).add(child)

    def fingerprint(self, module: str) -> list[tuple[str, str]] | None:
        """Equal in two wheels only if the module's files are."""
        if module not in self.files:
            return None
        return [(path, self._members[path].sha256) for path in self.files[module]]

    def data(self, path: str) -> bytes | None:
        return self._wheel.read(self._members[path].path, MAX_SOURCE_BYTES)


def _extension_modules(wheel: Wheel) -> Iterator[str]:
    """One that is damaged, or is for another system, is still no lost module."""
    for path, name in wheel.named_like_modules.items():
        member = wheel.by_path[path]
        is_module = path in wheel.modules or member.fault or member.is_for_another_system
        if is_module and path.count("/") <= MAX_DEPTH:
            yield name


def _is_module_file(path: str) -> bool:
    stem, _, suffix = path.rpartition(".")
    is_source = suffix in ("py", "pyi") and path.count("/") <= MAX_DEPTH
    return is_source and all(map(str.isidentifier, stem.split("/")))


class Modules(griffe.ModulesCollection):
    """griffe asks its collection for whatever an import or a base class names."""

    def __init__(self, sources: Sources, unread: set[str]) -> None:
        """Files that cannot be parsed join `unread`, and any file in it counts as empty."""
        super().__init__()
        self.sources, self._unread = sources, unread
        self._extensions = griffe.load_extensions()
        self._loaded: dict[str, griffe.Module] = {}
        self.parse = functools.cache(self._parse)
        self._empty = functools.cache(self._new_empty)

    def get_member(self, key: str | Sequence[str]) -> Any:
        parts = key.split(".") if isinstance(key, str) else list(key)
        for end in range(len(parts), 0, -1):
            if (name := ".".join(parts[:end])) in self.sources.files:
                return self.load(name).get_member(parts[end:]) if parts[end:] else self.load(name)
        raise KeyError(key)

    def load(self, name: str) -> griffe.Module:
        """The module with its stub merged in and its `import *` expanded. Empty if it is absent."""
        if name not in self._loaded:
            parsed = [self.parse(name, path) for path in self._readable(name)]
            module, *stubs = list(filter(None, parsed)) or [self._new_empty(name)]
            # Registered first, since the steps below follow imports, which may lead back here.
            self._loaded[name] = module
            for stub in stubs:
                with contextlib.suppress(ValueError, *UNRESOLVED):
                    griffe.merge_stubs(module, stub)
            for child in self.sources.packages.get(name, ()):
                module.members[child] = self._empty(f"{name}.{child}")
            self._expand_exports(module)
            self._expand_wildcards(module)
        return self._loaded[name]

    def _readable(self, module: str) -> list[str]:
        return [path for path in self.sources.files.get(module, ()) if path not in self._unread]

    def _parse(self, module: str, path: str) -> griffe.Module | None:
        package, _, name = module.rpartition(".")
        parent = self._empty(package) if package else None
        try:
            if (data := self.sources.data(path)) is not None:
                text = importlib.util.decode_source(data)
                return _Visitor(
                    name, Path(path), text, self._extensions, parent, modules_collection=self
                ).get_module()
        except Exception:
            pass  # Odd code can make griffe raise anything, and must not stop the comparison.
        self._unread.add(path)
        return None

    def _new_empty(self, module: str) -> griffe.Module:
        """It stands for the module as a parent or a child, where only the name matters."""
        package, _, name = module.rpartition(".")
        path = module.replace(".", "/") + "/__init__" * (module in self.sources.packages)
        parent = self._empty(package) if package else None
        return griffe.Module(
            name, filepath=Path(f"{path}.py"), parent=parent, modules_collection=self
        )

    def _expand_exports(self, module: griffe.Module) -> None:
        """Follows `__all__ += other.__all__`."""
        if module.exports is None:
            return
        names: list[object] = []
        for export in module.exports:
            if isinstance(export, str):
                names.append(export)
                continue
            with contextlib.suppress(KeyError, *UNRESOLVED):
                names += self.get_member(export.canonical_path.rpartition(".")[0]).exports or ()
        # griffe only asks whether a name is among them, which is slow in a long list.
        module.exports = {name for name in names if isinstance(name, str)}  # type: ignore[assignment]

    def _expand_wildcards(self, module: griffe.Module) -> None:
        """griffe's own expansion needs every module to be loaded beforehand."""
        for key, star in list(module.members.items()):
            if isinstance(star, griffe.Alias) and star.wildcard:
                for name, origin in list(self._offered(star.wildcard, {module.path})):
                    is_own = origin == f"{module.path}.{name}"
                    if not is_own and _is_overwritten(module.members.get(name), star):
                        module.members[name] = griffe.Alias(
                            name,
                            origin,
                            lineno=star.alias_lineno,
                            parent=module,
                            wildcard_imported=True,
                        )
                del module.members[key]

    def _offered(self, source: str, seen: set[str]) -> Iterator[tuple[str, str]]:
        """Each name that `import *` takes from a module, and its path before any such import."""
        if source in seen:
            return
        seen.add(source)
        module = self.load(source)
        for name, member in list(module.members.items()):
            if isinstance(member, griffe.Alias) and member.wildcard:
                # Imports that form a circle have led back to a module that is not yet expanded.
                for inner, origin in self._offered(member.wildcard, seen):
                    if module.exports is None or inner in module.exports:
                        yield inner, origin
            elif member.is_wildcard_exposed:
                yield name, _origin(member)


def _origin(member: griffe.Object | griffe.Alias) -> str:
    if isinstance(member, griffe.Alias) and member.wildcard_imported:
        return member.target_path
    return member.path


def _is_overwritten(present: griffe.Object | griffe.Alias | None, star: griffe.Alias) -> bool:
    if present is None:
        return True
    line = present.alias_lineno if isinstance(present, griffe.Alias) else present.lineno
    return not isinstance(present, griffe.Module) and (line or 0) < (star.alias_lineno or 0)


class _Visitor(griffe.Visitor):
    def handle_attribute(self, node: ast.Assign | ast.AnnAssign, annotation: Any = None) -> None:
        # griffe finds an assignment's docstring by searching all the statements beside it, which
        # takes quadratic time. It gets an empty block instead, and still learns whether the
        # assignment is conditional.
        is_conditional = isinstance(vars(node)["parent"], ast.If | ast.ExceptHandler)
        vars(node)["parent"] = _EMPTY_BRANCH if is_conditional else _EMPTY_BLOCK
        super().handle_attribute(node, annotation)


_WORD = re.compile(r"\w+")
_BASES = re.compile(r"class[ \t]+\w+[ \t]*([\[(].{0,2000}?)\)\s*:", re.DOTALL)
_IMPORTED = re.compile(r"import[ \t]*(\((?:[^)#]++|#.*+)*+|[ \t\\](?:[^\n\\]++|\\\n)*+)")
_WILDCARD = re.compile(r"from[ \t]+([\w.]++)[\s\\]*+import[\s\\]*\*")
_RENAMED = re.compile(r"\b(\w++)[\s\\]++as[\s\\]++(\w+)")


class Users:
    def __init__(self, sources: Sources) -> None:
        self.mentioning: dict[str, set[str]] = collections.defaultdict(set)
        """By a bare name, the modules that derive a class from it, or import and may offer it."""
        self.importing_all: dict[str, set[str]] = collections.defaultdict(set)
        """By a module, those that import * from it."""
        self.other_names: dict[str, set[str]] = collections.defaultdict(set)
        """By a bare name, what `import ... as` calls it."""
        imports: dict[str, str] = {}
        offering = set(sources.packages)
        for module in sources.files:
            text = "\n".join(_texts(sources, module))
            imports[module] = "\n".join(_IMPORTED.findall(text))
            self._mentions(module, " ".join(_BASES.findall(text)))
            package = module if module in sources.packages else module.rpartition(".")[0]
            for source in _WILDCARD.findall(text):
                with contextlib.suppress(ImportError):
                    self.importing_all[importlib.util.resolve_name(source, package)].add(module)
            if "__all__" in text:
                offering.add(module)
        for module, imported in imports.items():
            if module in offering or module in self.importing_all:
                self._mentions(module, imported)
            for name, other_name in _RENAMED.findall(imported) if "as" in imported else ():
                self.other_names[name].add(other_name)

    def _mentions(self, module: str, text: str) -> None:
        for word in set(_WORD.findall(text)):
            self.mentioning[word].add(module)


def _texts(sources: Sources, module: str) -> Iterator[str]:
    for path in sources.files[module]:
        with contextlib.suppress(LookupError, SyntaxError, ValueError):
            yield importlib.util.decode_source(sources.data(path) or b"")
