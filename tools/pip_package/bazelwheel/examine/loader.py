"""Simulates the system's loader, to find which file of a wheel supplies each needed library."""

import collections
import dataclasses
import functools
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.native import registry
from bazelwheel.wheel.zip_reader import UnreadableError

MAX_STEPS = 5_000_000
# The simulation installs the wheel here. The folder is as deep as in a real environment, so that a
# search path can leave site-packages and come back into it.
_SITE_PACKAGES = "/environment/lib/python/site-packages"


class Need(NamedTuple):
    """One library that one binary asks the loader for."""

    binary: str
    """The path of the binary in the wheel."""
    library: str
    """The name that it asks for."""
    provider: str | None
    """The path of the file in the wheel that the loader finds, or None if it finds none."""


@dataclasses.dataclass(frozen=True)
class Load:
    """What happens when one binary is the first of the wheel that a process loads."""

    root: str
    """The path of that binary."""
    reached: Sequence[str]
    """The paths of all the binaries that get loaded, starting with the root."""
    needs: Sequence[Need]
    """All the libraries that those binaries ask for."""


class Loader:
    """The simulated loader for one wheel. It raises `UnreadableError` after `MAX_STEPS` steps."""

    def __init__(self, wheel: Wheel) -> None:
        self._wheel, self._steps = wheel, 0
        self._installed_files = {self._location(path): path for path in wheel.by_path}
        for path in (each for each in wheel.by_path if each.lower().endswith((".dll", ".pyd"))):
            # A binary for Windows names its libraries in lower case.
            folder, name = posixpath.split(self._location(path))
            self._installed_files.setdefault(f"{folder}/{name.lower()}", path)
        self._folders = {path: self._resolve_search_path(path) for path in wheel.binaries}
        self._by_name = {wheel.lookup_name(path): path for path in wheel.binaries}
        self._adds_folders = functools.cache(self._has_call)

    def loads(self) -> Iterator[Load]:
        """Loads each extension module, and then each binary that no earlier load has reached."""
        wheel = self._wheel

        def order(path: str) -> tuple[bool, bool]:
            # A needed library comes last, so that it is reached through the binary that needs it.
            return path not in wheel.modules, wheel.lookup_name(path) in wheel.needed_libraries

        reached: set[str] = set()
        for root in sorted(wheel.binaries, key=order):
            if root in wheel.modules or root not in reached:
                load = self._load(root)
                reached.update(load.reached)
                yield load

    def search_folders(self, binary: str) -> list[str]:
        """Returns the folders in a binary's search path, relative to site-packages."""
        return [posixpath.relpath(folder, _SITE_PACKAGES) for folder in self._folders[binary]]

    def _load(self, root: str) -> Load:
        binaries = self._wheel.binaries
        # The loader reuses a library that it has loaded, whatever the search path says.
        loaded_by_name = {binaries[root].library_name: root}
        reached = {root: None}  # A dict serves as a set that keeps its order.
        needs = []
        pending = collections.deque([(root, list[str]())])
        while pending:
            path, inherited = pending.popleft()
            if binaries[path].shares_search_path:
                searched = passed_on = [*self._folders[path], *inherited]
            else:
                searched, passed_on = self._folders[path], inherited
            for name in binaries[path].needed:
                provider = loaded_by_name.get(name) or self._find(path, name, searched)
                needs.append(Need(path, name, provider))
                self._count_steps(1 + len(searched))
                if provider in binaries and provider not in reached:
                    loaded_by_name |= {name: provider, binaries[provider].library_name: provider}
                    reached[provider] = None
                    pending.append((provider, passed_on))
        return Load(root, list(reached), needs)

    def _find(self, binary: str, library: str, folders: Sequence[str]) -> str | None:
        platform = registry.of_binary(self._wheel.binaries[binary])
        places = platform.places_to_look(
            library, posixpath.dirname(self._location(binary)), folders
        )
        found = next(filter(None, map(self._installed_files.get, places)), None)
        if found or library not in self._by_name:
            return found
        # Which folders the code adds cannot be told without running it, so any may be among them.
        return self._by_name[library] if self._adds_folders(platform.naming.search_call) else None

    def _has_call(self, call: re.Pattern[bytes] | None) -> bool:
        return call is not None and any(map(call.search, self._wheel.python_sources))

    def _resolve_search_path(self, binary: str) -> list[str]:
        entries = self._wheel.binaries[binary].search_path
        self._count_steps(len(entries))
        return list(dict.fromkeys(self._resolve(binary, entries)))

    def _resolve(self, binary: str, entries: Sequence[str]) -> list[str]:
        platform = registry.of_binary(self._wheel.binaries[binary])
        return platform.search_folders(entries, posixpath.dirname(self._location(binary)))

    def _location(self, path: str) -> str:
        """Returns the absolute path at which the simulation installs a file of the wheel."""
        return posixpath.normpath(f"{_SITE_PACKAGES}/{self._wheel.by_path[path].installed_path}")

    def _count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            cause = f"takes more than {MAX_STEPS:,} steps to resolve its libraries"
            raise UnreadableError(self._wheel.path, "over-limit", cause)
