"""Finds the modules through which a changed definition may be offered or inherited.

Parsing every module of a large wheel takes many seconds, so this only searches their text. It may
name a module needlessly, which costs time, but should never miss one.
"""

import collections
import contextlib
import importlib.util
import re
from collections.abc import Iterator

from bazelwheel.reports.python_modules import Sources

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
