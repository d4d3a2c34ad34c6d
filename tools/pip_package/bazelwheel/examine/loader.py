"""Follows needed libraries through an installed wheel, as the system's loader will."""

import collections
import dataclasses
import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.native import registry
from bazelwheel.wheel.zip_reader import UnreadableError

MAX_STEPS = 5_000_000
# Deep enough for a path that leaves site-packages and comes back to another folder.
_SITE = "/environment/lib/python/site-packages"


class Need(NamedTuple):
    binary: str
    library: str
    provider: str | None
    """Its path in the wheel."""


@dataclasses.dataclass(frozen=True)
class Load:
    """What happens when one binary is the first of the wheel to be loaded."""

    root: str
    reached: Sequence[str]
    needs: Sequence[Need]


class Loader:
    def __init__(self, wheel: Wheel) -> None:
        self._wheel, self._steps = wheel, 0
        self._at = {
            posixpath.normpath(f"{_SITE}/{member.installed}"): member.path
            for member in wheel.members
        }
        self._folders = {path: self._search_folders(path) for path in wheel.binaries}

    def loads(self) -> Iterator[Load]:
        """Of each extension module, and of each other binary that no earlier load takes in."""
        binaries, modules = self._wheel.binaries, self._wheel.modules
        needed = {name for binary in binaries.values() for name in binary.needed}
        seen: set[str] = set()
        order = {
            path: (path not in modules, posixpath.basename(path) in needed) for path in binaries
        }
        for root in sorted(order, key=order.__getitem__):
            if root in modules or root not in seen:
                load = self._load(root)
                seen.update(load.reached)
                yield load

    def searched(self, binary: str) -> list[str]:
        """The folders of its search path, from site-packages."""
        return [posixpath.relpath(folder, _SITE) for folder in self._folders[binary]]

    def _load(self, root: str) -> Load:
        binaries = self._wheel.binaries
        by_name = {binaries[root].library_name: root}
        pending, reached, needs = collections.deque([(root, list[str]())]), {root: None}, []
        while pending:
            path, inherited = pending.popleft()
            own = self._folders[path]
            is_shared = binaries[path].shares_search_path
            passed_on = [*own, *inherited] if is_shared else inherited
            folders = passed_on if is_shared else own
            for name in binaries[path].needed:
                provider = by_name.get(name) or self._find(path, name, folders)
                needs.append(Need(path, name, provider))
                self._spend(1 + len(folders))
                if provider in binaries and provider not in reached:
                    by_name |= {name: provider, binaries[provider].library_name: provider}
                    reached[provider] = None
                    pending.append((provider, passed_on))
        return Load(root, list(reached), needs)

    def _find(self, binary: str, name: str, folders: Sequence[str]) -> str | None:
        if "/" in name:
            places = self._resolve(binary, [name])
        else:
            places = [f"{folder}/{name}" for folder in folders]
        return next(filter(None, map(self._at.get, places)), None)

    def _search_folders(self, binary: str) -> list[str]:
        entries = self._wheel.binaries[binary].search_path
        self._spend(len(entries))
        return list(dict.fromkeys(self._resolve(binary, entries)))

    def _resolve(self, binary: str, entries: Sequence[str]) -> list[str]:
        installed = posixpath.normpath(f"{_SITE}/{self._wheel.by_path[binary].installed}")
        platform = registry.of_binary(self._wheel.binaries[binary])
        return platform.search_folders(entries, posixpath.dirname(installed))

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            cause = f"takes more than {MAX_STEPS:,} steps to resolve its libraries"
            raise UnreadableError(self._wheel.path, "over-limit", cause)
