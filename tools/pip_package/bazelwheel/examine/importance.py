"""Decides whether a wheel depends on a binary, and so whether a fault in that binary is an error.

Wheels also ship plugins, test data and modules whose import may fail. A fault in one of those is
only a warning. docs/checking.md gives these rules in full.
"""

import ast
import collections
import functools
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence

from bazelwheel.examine.loader import Load
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.native import library_names

MAX_PARSED_BYTES = 16 << 20
_TEST_DATA = re.compile(r"(^|/)(tests?|test_?data|fixtures)/")
_CATCHES_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def is_test_data(path: str) -> bool:
    """Returns whether the path is inside a folder for tests or their data."""
    return bool(_TEST_DATA.search(path))


class Importance:
    """Answers how much each binary of one wheel matters. Binaries are given by their paths.

    The wheel's Python code is read only when a question needs it, so a good wheel costs nothing.
    """

    def __init__(self, wheel: Wheel, loads: Sequence[Load]) -> None:
        self._wheel, self._parsed_bytes = wheel, 0
        self._has_single_root = len(loads) == 1
        self._roots_that_load = collections.defaultdict(list)
        for load in loads:
            for path in load.reached:
                self._roots_that_load[path].append(load.root)
        self._file_count_by_module = collections.Counter(wheel.named_like_modules.values())
        self._known_optional: dict[str, bool] = {}

    def breaks_import(self, binary: str) -> bool:
        """Returns whether the wheel stops working if this binary fails to load."""
        return not all(map(self.is_optional, self._roots_that_load[binary]))

    def must_match_tags(self, binary: str) -> bool:
        """Returns whether it is an error if this binary contradicts the wheel's tags.

        A wheel without extension modules exists for its libraries, so they all must match. If it
        has no libraries either, then its programs must.
        """
        if self._wheel.modules or is_test_data(binary):
            return self.breaks_import(binary)
        return not (self._wheel.binaries[binary].is_program and self._has_libraries)

    def has_other_build(self, path: str) -> bool:
        """Returns whether the wheel has another file for the same extension module."""
        return self._file_count_by_module[self._wheel.named_like_modules.get(path, "")] > 1

    def is_named_in_code(self, library: str) -> bool:
        """Returns whether a string in the wheel's Python code names the library, as for ctypes."""
        return library.partition(".")[0].lower() in self._quoted_libraries

    def is_optional(self, root: str) -> bool:
        """Returns whether the wheel works if this file, which no binary loads, fails to load."""
        if root not in self._known_optional:
            is_module = root in self._wheel.modules or root not in self._wheel.binaries
            decide = self._is_optional_module if is_module else self._is_optional_binary
            self._known_optional[root] = decide(root)
        return self._known_optional[root]

    def _is_optional_binary(self, path: str) -> bool:
        if self._wheel.modules or self._wheel.binaries[path].is_program or is_test_data(path):
            return True
        return not (self._has_single_root or self.is_named_in_code(posixpath.basename(path)))

    def _is_optional_module(self, path: str) -> bool:
        name = self._wheel.named_like_modules[path].rpartition(".")[2]
        guards = [
            is_guarded
            for source in self._wheel.python_sources
            if name.encode() in source
            for is_guarded in _import_guards(name, self._parse(source))
        ]
        if guards:
            return all(guards)
        # Nothing imports the module, so only its path can tell what it is for.
        is_plugin = "plugin" in path.partition("/")[2] and len(self._file_count_by_module) > 1
        return is_plugin or is_test_data(path)

    def _parse(self, source: bytes) -> ast.AST:
        """Parses a Python file. One that is invalid, or comes after the limit, counts as empty."""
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
    def _quoted_libraries(self) -> set[str]:
        found: set[str] = set()
        for source in self._wheel.python_sources:
            found |= library_names.libraries_quoted_in(source)
        return {name.lower() for name in found}


def _import_guards(module: str, tree: ast.AST) -> Iterator[bool]:
    """Yields, for each import statement that names the module, whether its failure is caught."""
    pending = [(tree, False)]
    while pending:
        node, is_guarded = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            dotted = [getattr(node, "module", None) or "", *(each.name for each in node.names)]
            if any(module in each.split(".") for each in dotted):
                yield is_guarded
        guarded = set(_guarded_statements(node))
        pending += [(child, is_guarded or child in guarded) for child in ast.iter_child_nodes(node)]


def _guarded_statements(node: ast.AST) -> Sequence[ast.AST]:
    """Returns the body of a `try` or `with suppress(...)` that survives an ImportError."""
    if isinstance(node, ast.Try):
        # Many packages catch the error only to raise one with a longer message.
        caught = [each.type for each in node.handlers if not isinstance(each.body[-1], ast.Raise)]
        if any(kind is None or _names_in(kind) & _CATCHES_IMPORT_ERROR for kind in caught):
            return node.body
    elif isinstance(node, ast.With):
        names = _names_in(node.items[0])
        if "suppress" in names and names & _CATCHES_IMPORT_ERROR:
            return node.body
    return ()


def _names_in(tree: ast.AST) -> set[str]:
    return {getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(tree)}
