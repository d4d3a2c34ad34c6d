"""Works out which libraries the loader brings in with each binary of an installed wheel."""

import dataclasses
import functools
import posixpath
from collections.abc import Sequence

from bazelwheel.native.linux import host_symbols
from bazelwheel.native.linux.host_symbols import LIBPYTHON
from bazelwheel.native.model import NativeFile
from bazelwheel.native.platform import System


@dataclasses.dataclass(frozen=True)
class Scope:
    """A binary and all the libraries that load with it. Each may use the symbols of any other."""

    root: NativeFile
    files: Sequence[NativeFile]
    """The root, followed by its libraries in the order in which they are loaded."""
    system: frozenset[str]
    """The system libraries that are loaded, with the interpreter's unless the root is a program."""
    has_excluded: bool
    """Whether another wheel or the machine supplies a library, perhaps in another version."""
    has_unknown: bool
    """Whether one of the libraries cannot be examined, so that it might define any symbol."""

    @property
    def has_musl(self) -> bool:
        """Whether the C library is musl's."""
        return any(map(host_symbols.MUSL_LIBRARY.fullmatch, self.system))


class Graph:
    """The binaries of a wheel, linked to their libraries as the resolver decided.

    `shipped` are the files of this wheel, `unshipped` the inputs that stay out of it, and
    `installed` the binaries of this wheel and its bases. `scope(file)` returns what loads with a
    file.
    """

    def __init__(
        self, inputs: Sequence[NativeFile], base: Sequence[NativeFile], system: System
    ) -> None:
        linked = [file for file in inputs if file.binary.is_linked]
        self.shipped = [file for file in inputs if file.path]
        self.unshipped = [file for file in linked if not file.path]
        self.base = base
        self.installed = [file for file in (*linked, *base) if file.path]
        self._needed = {library for each in self.shipped for library in each.providers.values()}
        self._system, self._own = system, set(self.shipped)
        self._in_base = {file.name: file for file in base}
        self._unshipped = {name: file for file in self.unshipped for name in file.names}
        self.scope = functools.cache(self._scope)

    @functools.cached_property
    def loads(self) -> list[Scope]:
        """The scope of each module, and of each other binary that nothing in the wheel needs."""
        linked = [file for file in self.shipped if file.binary.is_linked]
        found = [
            self.scope(each) for each in linked if each.is_importable or each not in self._needed
        ]
        reached = {file for scope in found for file in scope.files}
        # Libraries that need each other in a cycle have no root, so each gets its own scope.
        return found + [self.scope(file) for file in linked if file not in reached]

    def ships(self, file: NativeFile) -> bool:
        """Returns whether the file is in this wheel, as opposed to a base wheel or none."""
        return file in self._own

    def _scope(self, root: NativeFile) -> Scope:
        files, seen, outside = [root], {root}, set()
        for file in files:
            for needed in file.binary.needed:
                library = self._library(file, needed)
                if not library:
                    outside.add(posixpath.basename(needed))
                elif library not in seen:
                    seen.add(library)
                    files.append(library)
        system = set(filter(self._system.supplies, outside))
        excluded = [name for name in outside - system if not LIBPYTHON.fullmatch(name)]
        has_unknown = bool(excluded) or not all(map(host_symbols.has_known_symbols, system))
        if root.binary.is_program:
            has_unknown |= any(map(LIBPYTHON.fullmatch, outside))
        elif self._system.family == "musllinux":
            system.add("libc.so")
        else:
            system |= host_symbols.INTERPRETER_LIBRARIES
        has_excluded = has_unknown or not all(file.path for file in files)
        return Scope(root, files, host_symbols.with_dependencies(system), has_excluded, has_unknown)

    def _library(self, file: NativeFile, needed: str) -> NativeFile | None:
        """Returns the input that `file` loads under the name `needed`, if there is one."""
        if needed in file.providers:
            return file.providers[needed]
        name = posixpath.basename(needed)
        if relink := file.entry.relink:  # A base wheel's plan may have renamed its libraries.
            name = relink.needed.get(needed) or name
            if name in self._in_base:
                return self._in_base[name]
        if self._system.supplies(name) or LIBPYTHON.fullmatch(name):
            return None
        return self._unshipped.get(name)
