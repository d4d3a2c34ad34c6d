"""Decides where each needed library comes from, and ships those that the wheel has to hold.

A build considers only its declared inputs. `repair` adds a function that searches the machine.
"""

import collections
import contextlib
import fnmatch
import posixpath
from collections.abc import Callable, Sequence

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import nvidia
from bazelwheel.native.model import LinkSettings, NativeFile, RequiredLibrary
from bazelwheel.native.platform import Platform, System
from bazelwheel.native.required import RequiredLibraries


class _MissingError(BazelwheelError):
    """No input and no system has a library."""


class Resolver:
    """Follows the needs of the files that ship, and records where each finds its libraries."""

    def __init__(
        self,
        files: Sequence[NativeFile],
        libraries_folder: str,
        settings: LinkSettings,
        platform: Platform,
        system: System,
        required: RequiredLibraries,
        search_machine: Callable[[NativeFile, str], NativeFile | None] | None = None,
    ) -> None:
        """Indexes the files by the names that other binaries may ask for.

        A library that `system` supplies is not shipped.
        """
        self._libraries_folder, self._settings = libraries_folder, settings
        self._platform, self._system, self._required = platform, system, required
        self._search_machine = search_machine
        self._from_machine: dict[str, NativeFile] = {}
        self._shipped = [file for file in files if file.path and file.entry.role != "base"]
        self._pending = collections.deque(self._shipped)
        self._by_role_and_name: dict[tuple[str, str], list[NativeFile]]
        self._by_role_and_name = collections.defaultdict(list)
        for file in files:
            is_dropped_copy = file.entry.role == "placed" and not file.path
            if is_dropped_copy or file.binary.is_program:
                continue
            for name in set(map(platform.lookup_name, file.names)):
                self._by_role_and_name[file.entry.role, name].append(file)

    def resolve_all(self) -> list[BazelwheelError]:
        """Resolves the needs of every file that ships, including the libraries that this adds.

        Returns an error for each need that cannot be met, so that all are reported at once.
        """
        errors = []
        while self._pending:
            user = self._pending.popleft()
            for needed in user.binary.needed:
                try:
                    self._resolve(user, needed)
                except BazelwheelError as error:
                    errors.append(error)
            for optional in user.binary.optional:
                with contextlib.suppress(_MissingError):
                    self._resolve(user, optional)
        return errors

    def _resolve(self, user: NativeFile, needed: str) -> None:
        name = self._platform.lookup_name(needed)
        new_name: str | None = name
        excluded_folder = self._excluded_folder(name)
        provider = self._find_placed(user, name) or self._find_in_base(user, name)
        if (
            not provider
            and excluded_folder is None
            and (library := self._find_required(user, name))
        ):
            user.required.append(library)
            excluded_folder = posixpath.dirname(library.path) or "."
        if not provider and excluded_folder is None:
            provider = self._find_and_ship(user, name) or self._find_on_machine(user, needed, name)
        if provider:
            user.folders.append(provider.folder)
            user.providers[needed] = provider
            new_name = provider.name
            if provider.entry.role == "base":
                user.from_base.append(new_name)
        elif excluded_folder is not None:
            user.excluded[needed] = excluded_folder
            if excluded_folder:
                user.folders.append(excluded_folder)
        elif self._system.supplies(name):
            user.from_system.append(name)
        elif self._is_interpreter_library(user, name):
            # The interpreter has these symbols itself, and often comes without such a library.
            new_name = None
        else:
            raise self._missing(user, name)
        if new_name != needed:
            user.renamed[needed] = new_name

    def _excluded_folder(self, name: str) -> str | None:
        """Returns the folder of a library that must not ship, which may be "", and else None."""
        for pattern, folder in self._settings.exclude_libs.items():
            if fnmatch.fnmatchcase(name, self._platform.lookup_name(pattern)):
                return folder
        return "" if nvidia.is_driver(name) else None

    def _find_required(self, user: NativeFile, name: str) -> RequiredLibrary | None:
        """Looks in the required wheels, unless the build has a library of its own by that name."""
        linked = self._by_role_and_name["library", name]
        is_own = any(each.entry.built for each in linked) or self._by_role_and_name["graft", name]
        if is_own or self._system.supplies(name):
            return None
        found = self._required.named(name)
        # Several wheels may have a library of one name. Then those that are linked to count.
        found = [each for each in found if each.source in {f.entry.source for f in linked}] or found
        if len(pins := sorted({each.pin for each in found})) > 1:
            cause = f"needs {name}, which could be that of {' or '.join(pins)}"
            raise BazelwheelError(user, cause, "Depend on only one of them in each wheel.")
        return found[0] if found else None

    def _find_placed(self, user: NativeFile, name: str) -> NativeFile | None:
        """Returns the placed library of that name that the loader would find, if there is one."""
        placed = self._by_role_and_name["placed", name]
        candidates = sorted(placed, key=lambda other: other.name != name)
        searched = self._platform.kept_search_folders(user.binary.search_path, user.folder)
        for folder in (*searched, user.folder):
            for candidate in candidates:
                if candidate.folder == folder:
                    return candidate
        return _only_candidate(candidates, user, name)

    def _find_in_base(self, user: NativeFile, name: str) -> NativeFile | None:
        provider = _only_candidate(self._by_role_and_name["base", name], user, name)
        if provider and provider.name == name:
            # The loader would use the base's library in place of another one of that name.
            _only_candidate([provider, *self._by_role_and_name["library", name]], user, name)
        elif provider and not all(map(provider.equals, self._by_role_and_name["graft", name])):
            return None
        return provider

    def _find_and_ship(self, user: NativeFile, name: str) -> NativeFile | None:
        """Looks among the inputs that ship only on demand. Only `graft` overrides the system."""
        comes_with_host = self._system.supplies(name) or self._is_interpreter_library(user, name)
        for role in ("graft",) if comes_with_host else ("graft", "library", "toolchain"):
            if provider := _only_candidate(self._by_role_and_name[role, name], user, name):
                return provider if provider.path else self._ship(provider, name)
        return None

    def _find_on_machine(self, user: NativeFile, needed: str, name: str) -> NativeFile | None:
        comes_with_host = self._system.supplies(name) or self._is_interpreter_library(user, name)
        search = None if comes_with_host else self._search_machine
        if library := search(user, needed) if search else None:
            library = self._ship(library, name)
            self._from_machine.setdefault(name, library)
        # A binary may count on a library that another one has already loaded.
        return library or self._from_machine.get(name)

    def _ship(self, library: NativeFile, name: str) -> NativeFile:
        for shipped in self._shipped:
            if shipped.equals(library):
                return shipped
        library.new_library_name = self._platform.grafted_name(library, name, self._settings.name)
        library.path = posixpath.join(self._libraries_folder, library.new_library_name or name)
        self._shipped.append(library)
        self._pending.append(library)
        return library

    def _is_interpreter_library(self, user: NativeFile, name: str) -> bool:
        return not user.binary.is_program and self._platform.is_python_library(name)

    def _missing(self, user: NativeFile, name: str) -> BazelwheelError:
        if self._search_machine:
            remedy = "Name its folder with --add-path, or leave it out with --exclude."
            return _MissingError(user, f"needs {name}, which is not on this machine", remedy)
        return _MissingError(
            user,
            f"needs {name}, which is not among the inputs and which {self._system.family} does not"
            " supply",
            "To ship it, add its target to `graft` of build_pip_package. If another wheel or the"
            f' machine supplies it, add "{name}" = "FOLDER" or "" to'
            " [tool.bazelwheel.exclude-libs].",
        )


def _only_candidate(
    candidates: Sequence[NativeFile], user: NativeFile, name: str
) -> NativeFile | None:
    """Returns the first candidate, and raises if another one has different contents."""
    for other in candidates[1:]:
        if not other.equals(candidates[0]):
            raise BazelwheelError(
                user,
                f"needs {name}, which could be {candidates[0]} or {other}",
                "A process can load only one library of that name. Rename or remove the other.",
            )
    return candidates[0] if candidates else None
