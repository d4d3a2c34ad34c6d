"""Parses a wheel's Python modules into the objects of the griffe library, without importing them.

griffe's own loader parses a whole package from disk. The classes here read from the wheel, and
parse a module only when something asks for it.
"""

import ast
import contextlib
import functools
import importlib.util
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import griffe

from bazelwheel.examine.diff_files import MAX_DEPTH
from bazelwheel.examine.opened_wheel import Wheel

MAX_SOURCE_BYTES = 8 << 20
# griffe raises these when an import leads out of the wheel, or in a circle.
UNRESOLVED = (griffe.AliasResolutionError, griffe.CyclicAliasError)
_EMPTY_BLOCK, _EMPTY_BRANCH = ast.Module([], []), ast.ExceptHandler(None, None, [])


class Sources:
    """Lists a wheel's modules, and reads the source and the stub of each."""

    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._members = {member.installed_path: member for member in wheel.members}
        self.files: dict[str, list[str]] = {name: [] for name in _extension_modules(wheel)}
        """Maps each module's name to the installed paths of its files, with the source first."""
        self.packages: dict[str, set[str]] = {}
        """Maps each package's name to the names of its direct submodules, without the package."""
        for path in sorted(filter(_is_module_file, self._members)):
            name = path.rpartition(".")[0].replace("/", ".").removesuffix(".__init__")
            self.files.setdefault(name, []).append(path)
            if posixpath.basename(path) in ("__init__.py", "__init__.pyi"):
                self.packages[name] = set()
        # Every folder above a module is a package, even if it has no __init__.py.
        for name in list(self.files):
            while "." in name:
                name, _, child = name.rpartition(".")
                self.files.setdefault(name, [])
                self.packages.setdefault(name, set()).add(child)

    def fingerprint(self, module: str) -> list[tuple[str, str]] | None:
        """Returns a value that is equal in two wheels only if the module's files are the same."""
        if module not in self.files:
            return None
        return [(path, self._members[path].sha256) for path in self.files[module]]

    def data(self, path: str) -> bytes | None:
        """Returns the contents of the file at an installed path, or None if it is too large."""
        return self._wheel.read(self._members[path].path, MAX_SOURCE_BYTES)


def _extension_modules(wheel: Wheel) -> Iterator[str]:
    """Yields the name of each extension module.

    Those that are damaged count too, or they would seem to be removed.
    """
    for path, name in wheel.named_like_modules.items():
        member = wheel.by_path[path]
        is_module = path in wheel.modules or member.fault
        if is_module and path.count("/") <= MAX_DEPTH:
            yield name


def _is_module_file(path: str) -> bool:
    stem, _, suffix = path.rpartition(".")
    is_source = suffix in ("py", "pyi") and path.count("/") <= MAX_DEPTH
    return is_source and all(map(str.isidentifier, stem.split("/")))


class Modules(griffe.ModulesCollection):
    """The parsed modules of one wheel. griffe looks here to resolve an import or a base class."""

    def __init__(self, sources: Sources, unread: set[str]) -> None:
        """Files that cannot be parsed are added to `unread`. Any file in it counts as empty."""
        super().__init__()
        self.sources, self._unread = sources, unread
        self._extensions = griffe.load_extensions()
        self._loaded: dict[str, griffe.Module] = {}
        self.parse = functools.cache(self._parse)
        self._empty = functools.cache(self._new_empty)

    def get_member(self, key: str | Sequence[str]) -> Any:
        """Returns the object with that dotted name, and loads its module first if necessary."""
        parts = key.split(".") if isinstance(key, str) else list(key)
        for end in range(len(parts), 0, -1):
            if (name := ".".join(parts[:end])) in self.sources.files:
                return self.load(name).get_member(parts[end:]) if parts[end:] else self.load(name)
        raise KeyError(key)

    def load(self, name: str) -> griffe.Module:
        """Returns a module with its stub merged in and each `import *` expanded.

        A module that the wheel does not have comes back empty.
        """
        if name not in self._loaded:
            parsed = [self.parse(name, path) for path in self._readable(name)]
            module, *stubs = list(filter(None, parsed)) or [self._new_empty(name)]
            # Store it first, because the steps below follow imports, which may lead back here.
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
        """Returns a module without members, for use as a parent or child of a parsed one."""
        package, _, name = module.rpartition(".")
        path = module.replace(".", "/")
        if module in self.sources.packages:
            path += "/__init__"
        parent = self._empty(package) if package else None
        return griffe.Module(
            name, filepath=Path(f"{path}.py"), parent=parent, modules_collection=self
        )

    def _expand_exports(self, module: griffe.Module) -> None:
        """Adds the names that a statement such as `__all__ += other.__all__` brings in."""
        if module.exports is None:
            return
        names: list[object] = []
        for export in module.exports:
            if isinstance(export, str):
                names.append(export)
                continue
            with contextlib.suppress(KeyError, *UNRESOLVED):
                names += self.get_member(export.canonical_path.rpartition(".")[0]).exports or ()
        # griffe only tests whether a name is among the exports, and a set does that faster.
        module.exports = {name for name in names if isinstance(name, str)}  # type: ignore[assignment]

    def _expand_wildcards(self, module: griffe.Module) -> None:
        """Replaces each `import *` with the names that it imports.

        griffe can do this too, but only after every module has been loaded.
        """
        for key, star in list(module.members.items()):
            if isinstance(star, griffe.Alias) and star.wildcard:
                for name, origin in list(self._wildcard_names(star.wildcard, {module.path})):
                    imports_itself = origin == f"{module.path}.{name}"
                    if not imports_itself and _is_overwritten(module.members.get(name), star):
                        module.members[name] = griffe.Alias(
                            name,
                            origin,
                            lineno=star.alias_lineno,
                            parent=module,
                            wildcard_imported=True,
                        )
                del module.members[key]

    def _wildcard_names(self, source: str, seen: set[str]) -> Iterator[tuple[str, str]]:
        """Yields each name that `from source import *` imports, with the path it first had."""
        if source in seen:
            return
        seen.add(source)
        module = self.load(source)
        for name, member in list(module.members.items()):
            if isinstance(member, griffe.Alias) and member.wildcard:
                # Circular imports have led back to a module that is not expanded yet.
                for inner, origin in self._wildcard_names(member.wildcard, seen):
                    if module.exports is None or inner in module.exports:
                        yield inner, origin
            elif member.is_wildcard_exposed:
                yield name, _origin(member)


def _origin(member: griffe.Object | griffe.Alias) -> str:
    if isinstance(member, griffe.Alias) and member.wildcard_imported:
        return member.target_path
    return member.path


def _is_overwritten(present: griffe.Object | griffe.Alias | None, star: griffe.Alias) -> bool:
    """Returns whether the `import *` wins over what the module already has under that name."""
    if present is None:
        return True
    line = present.alias_lineno if isinstance(present, griffe.Alias) else present.lineno
    return not isinstance(present, griffe.Module) and (line or 0) < (star.alias_lineno or 0)


class _Visitor(griffe.Visitor):
    """griffe's parser, made fast for modules with thousands of assignments."""

    def handle_attribute(self, node: ast.Assign | ast.AnnAssign, annotation: Any = None) -> None:
        # griffe finds an assignment's docstring by searching all the statements beside it, which
        # takes quadratic time. It gets an empty block instead, and still learns whether the
        # assignment is conditional.
        is_conditional = isinstance(vars(node)["parent"], ast.If | ast.ExceptHandler)
        vars(node)["parent"] = _EMPTY_BRANCH if is_conditional else _EMPTY_BLOCK
        super().handle_attribute(node, annotation)
