"""Finds a needed library on this machine, where the loader of the wheel's system would."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.native.model import NativeFile, Search
from bazelwheel.native.platform import Platform, System
from bazelwheel.repair.options import Options
from bazelwheel.wheel.manifest import Entry


class Machine:
    """Remembers which binary led to each library, since a search path may be handed down."""

    def __init__(
        self, platform: Platform, system: System, options: Options, in_wheel: Sequence[NativeFile]
    ) -> None:
        self._platform, self._system, self._options = platform, system, options
        self._in_wheel = list(in_wheel)
        self._inherited: dict[NativeFile, list[str]] = {}

    @property
    def found(self) -> list[NativeFile]:
        """The libraries that were found so far."""
        return list(self._inherited)

    def find(self, user: NativeFile, needed: str) -> NativeFile | None:
        """Returns the first library of that name that suits the wheel's processor."""
        # A path that is relative to a binary in the wheel leads nowhere on this machine.
        folder = user.source.parent.as_posix() if user in self._inherited else None
        search = Search(
            binary=user.binary,
            folder=folder,
            own=self._own_folders(user, folder),
            inherited=self._inherited[user] if folder else self._handed_down_in_wheel(user),
            added=self._options.added_folders,
            system=self._options.system_folders,
        )
        for path in map(Path, self._platform.places_on_machine(needed, search)):
            binary = self._platform.read(path) if path.is_file() else None
            if binary and binary.is_linked and self._system.accepts(binary):
                entry = Entry(str(path.absolute()), "on this machine", role="graft")
                library = NativeFile.of(entry, binary)
                handed_down = search.own if user.binary.shares_search_path else []
                self._inherited[library] = [*handed_down, *search.inherited]
                return library
        return None

    def _handed_down_in_wheel(self, library: NativeFile) -> list[str]:
        """Returns the folders of this machine that the wheel's binaries above a library name."""
        above = [library]
        for file in above:
            names = set(map(self._platform.lookup_name, file.names))
            above += [
                user
                for user in self._in_wheel
                if user not in above
                and names & set(map(self._platform.lookup_name, user.binary.needed))
            ]
        sharing = (user for user in above[1:] if user.binary.shares_search_path)
        return [folder for user in sharing for folder in self._own_folders(user, None)]

    def _own_folders(self, user: NativeFile, folder: str | None) -> list[str]:
        folders = self._platform.search_folders([], folder) if folder else []
        for entry in user.binary.search_path:
            if posixpath.isabs(entry):
                folders.append(entry)
            elif folder:
                folders += self._platform.search_folders([entry], folder)
        return folders
