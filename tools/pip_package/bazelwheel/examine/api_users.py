"""Finds the modules that may re-export a changed definition, or inherit from it.

Parsing every module of a large wheel takes many seconds, so this only searches their text. It may
list a module needlessly, which costs time, but it should never miss one.
"""

import collections
import contextlib
import importlib.util
import re
from collections.abc import Iterator

from bazelwheel.examine.api_modules import Sources

_WORD = re.compile(r"\w+")
_BASE_CLASSES = re.compile(r"class[ \t]+\w+[ \t]*([\[(].{0,2000}?)\)\s*:", re.DOTALL)
_IMPORTED_NAMES = re.compile(r"import[ \t]*(\((?:[^)#]++|#.*+)*+|[ \t\\](?:[^\n\\]++|\\\n)*+)")
_WILDCARD = re.compile(r"from[ \t]+([\w.]++)[\s\\]*+import[\s\\]*\*")
_RENAMED = re.compile(r"\b(\w++)[\s\\]++as[\s\\]++(\w+)")


class Users:
    """An index of which modules use which names. A bare name is the last part of a dotted one."""

    def __init__(self, sources: Sources) -> None:
        self.mentioning: dict[str, set[str]] = collections.defaultdict(set)
        """Maps a bare name to the modules that inherit from it, or that may re-export it."""
        self.importing_all: dict[str, set[str]] = collections.defaultdict(set)
        """Maps a module to the modules that `import *` from it."""
        self.other_names: dict[str, set[str]] = collections.defaultdict(set)
        """Maps a bare name to the names that `import ... as` gives it anywhere in the wheel."""
        imports: dict[str, str] = {}
        # Only a package, or a module with `__all__`, makes the names that it imports public.
        reexporting = set(sources.packages)
        for module in sources.files:
            text = "\n".join(_texts(sources, module))
            imports[module] = "\n".join(_IMPORTED_NAMES.findall(text))
            self._add_mentions(module, " ".join(_BASE_CLASSES.findall(text)))
            package = module if module in sources.packages else module.rpartition(".")[0]
            for source in _WILDCARD.findall(text):
                with contextlib.suppress(ImportError):
                    self.importing_all[importlib.util.resolve_name(source, package)].add(module)
            if "__all__" in text:
                reexporting.add(module)
        for module, imported in imports.items():
            if module in reexporting or module in self.importing_all:
                self._add_mentions(module, imported)
            if "as" in imported:  # This test is much faster than the regular expression.
                for name, other_name in _RENAMED.findall(imported):
                    self.other_names[name].add(other_name)

    def _add_mentions(self, module: str, text: str) -> None:
        for word in set(_WORD.findall(text)):
            self.mentioning[word].add(module)


def _texts(sources: Sources, module: str) -> Iterator[str]:
    for path in sources.files[module]:
        with contextlib.suppress(LookupError, SyntaxError, ValueError):
            yield importlib.util.decode_source(sources.data(path) or b"")
