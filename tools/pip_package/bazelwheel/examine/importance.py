"""Which binaries an import depends on. A fault in any other is only a warning."""

import ast
import collections
import functools
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence

from bazelwheel.examine.loader import Load
from bazelwheel.examine.opened_wheel import Wheel

MAX_SOURCE_BYTES = 2 << 20
MAX_TOTAL_SOURCE_BYTES = 256 << 20
MAX_PARSED_BYTES = 16 << 20
_QUOTED_LIBRARY = re.compile(rb"""["'/](lib[\w+-]{1,100})(?=\.so|\.?["'{*%])""")
_TEST_DATA = re.compile(r"(^|/)(tests?|test_?data|fixtures)/")
_CATCHES = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def is_test_data(path: str) -> bool:
    return bool(_TEST_DATA.search(path))


class Importance:
    """It reads the wheel's Python code only once a fault has been found."""

    def __init__(self, wheel: Wheel, loads: Sequence[Load]) -> None:
        self._wheel, self._parsed_bytes = wheel, 0
        self._is_one_load = len(loads) == 1
        self._roots_above = collections.defaultdict(list)
        for load in loads:
            for path in load.reached:
                self._roots_above[path].append(load.root)
        self._files_of_module = collections.Counter(wheel.named_like_modules.values())
        self.is_optional = functools.cache(self._is_optional)

    def breaks_import(self, binary: str) -> bool:
        return not all(map(self.is_optional, self._roots_above[binary]))

    def contradicts_tag(self, binary: str) -> bool:
        """Where there is no module, the wheel is for its libraries, or else for its programs."""
        if self._wheel.modules or is_test_data(binary):
            return self.breaks_import(binary)
        return not (self._wheel.binaries[binary].is_program and self._has_libraries)

    def has_twin(self, module: str) -> bool:
        """Whether another file gives the same module."""
        return self._files_of_module[self._wheel.named_like_modules.get(module, "")] > 1

    def is_named_in_code(self, library: str) -> bool:
        return library.partition(".")[0].encode(errors="replace") in self._library_names

    def _is_optional(self, root: str) -> bool:
        """Whether the wheel works if that file, which no other binary loads, fails to load."""
        if root in self._wheel.modules or root not in self._wheel.binaries:
            return self._is_optional_module(root)
        if self._wheel.modules or self._wheel.binaries[root].is_program or is_test_data(root):
            return True
        return not (self._is_one_load or self.is_named_in_code(posixpath.basename(root)))

    def _is_optional_module(self, path: str) -> bool:
        name = self._wheel.named_like_modules[path].rpartition(".")[2]
        guards = [
            is_guarded
            for source in self._sources
            if name.encode() in source
            for is_guarded in _imports_of(name, self._parsed(source))
        ]
        is_plugin = "plugin" in path.partition("/")[2] and len(self._files_of_module) > 1
        return all(guards) if guards else is_plugin or is_test_data(path)

    def _parsed(self, source: bytes) -> ast.AST:
        self._parsed_bytes += len(source)
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(source if self._parsed_bytes <= MAX_PARSED_BYTES else b"")
        except (MemoryError, RecursionError, SyntaxError, ValueError):
            return ast.Pass()

    @functools.cached_property
    def _has_libraries(self) -> bool:
        return not all(binary.is_program for binary in self._wheel.binaries.values())

    @functools.cached_property
    def _sources(self) -> list[bytes]:
        sources, left = [], MAX_TOTAL_SOURCE_BYTES
        for path in self._wheel.by_path:
            if path.endswith(".py") and (
                source := self._wheel.read(path, min(left, MAX_SOURCE_BYTES))
            ):
                sources.append(source)
                left -= len(source)
        return sources

    @functools.cached_property
    def _library_names(self) -> set[bytes]:
        return {name for source in self._sources for name in _QUOTED_LIBRARY.findall(source)}


def _imports_of(name: str, tree: ast.AST) -> Iterator[bool]:
    """For each import statement that names the module, whether a failure of it is survived."""
    pending = [(tree, False)]
    while pending:
        node, is_guarded = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted = [getattr(node, "module", None) or "", *(each.name for each in node.names)]
            if any(name in each.split(".") for each in dotted):
                yield is_guarded
        guarded = set(_guarded_statements(node))
        pending += [(child, is_guarded or child in guarded) for child in ast.iter_child_nodes(node)]


def _guarded_statements(node: ast.AST) -> Sequence[ast.AST]:
    if isinstance(node, ast.Try):
        # Many packages catch the error only to raise a longer one.
        kinds = [each.type for each in node.handlers if not isinstance(each.body[-1], ast.Raise)]
        return node.body if any(not kind or _names(kind) & _CATCHES for kind in kinds) else ()
    if isinstance(node, ast.With):
        names = _names(node.items[0])
        return node.body if "suppress" in names and names & _CATCHES else ()
    return ()


def _names(tree: ast.AST) -> set[str]:
    return {getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(tree)}
