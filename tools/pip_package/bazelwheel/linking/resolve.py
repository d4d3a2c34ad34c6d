"""Finds the provider of every needed library, among declared inputs only."""

import collections
import fnmatch
import hashlib
import posixpath
import re
from collections.abc import Mapping, Sequence

from bazelwheel.elf.policy import Policy
from bazelwheel.errors import BazelwheelError
from bazelwheel.linking import search_path
from bazelwheel.linking.binary import Binary

LIBPYTHON = re.compile(r"libpython3(\.\d+t?)?\.so(\.\d+)*")


def must_load_first(name: str) -> bool:
    return name.startswith(("libasan.so", "libtsan.so"))


class Resolver:
    """Ships the libraries that are needed, and notes on each binary where its own come from."""

    def __init__(
        self, binaries: Sequence[Binary], libs: str, excluded: Mapping[str, str], system: Policy
    ) -> None:
        self._libs, self._excluded, self._system = libs, excluded, system
        self._pending = collections.deque(
            binary for binary in binaries if binary.path and binary.entry.role != "base"
        )
        self._by_name: dict[tuple[str, str], list[Binary]] = collections.defaultdict(list)
        for binary in binaries:
            is_dropped_copy = binary.entry.role == "placed" and not binary.path
            for name in () if is_dropped_copy or binary.facts.is_program else binary.names:
                self._by_name[binary.entry.role, name].append(binary)
        self._placed = list(self._pending)
        self._added: list[Binary] = []

    def resolve_all(self) -> list[BazelwheelError]:
        errors = []
        while self._pending:
            binary = self._pending.popleft()
            for needed in binary.facts.needed:
                try:
                    self._resolve(binary, needed)
                except BazelwheelError as error:
                    errors.append(error)
        return errors

    def _resolve(self, binary: Binary, needed: str) -> None:
        # A library with no SONAME is recorded under the path that the linker was given.
        name = posixpath.basename(needed)
        new_name: str | None = name
        excluded = [at for glob, at in self._excluded.items() if fnmatch.fnmatchcase(name, glob)]
        provider = self._nearest_placed(binary, name) or self._in_base(binary, name)
        if provider or (not excluded and (provider := self._unplaced(binary, name))):
            binary.folders.append(provider.folder)
            binary.providers[needed] = provider
            new_name = provider.name
            binary.from_base += [new_name] * (provider.entry.role == "base")
        elif excluded:
            binary.excluded.append(needed)
            binary.folders.extend(filter(None, excluded[:1]))
        elif self._system.supplies(name):
            binary.from_system.append(name)
        elif _is_libpython(binary, name):
            new_name = None  # The interpreter has these symbols, and often no such library.
        else:
            raise _missing(binary, name)
        if new_name != needed:
            binary.renamed[needed] = new_name

    def _nearest_placed(self, binary: Binary, name: str) -> Binary | None:
        """Of several with that name, the one that the loader would have found."""
        candidates = sorted(self._by_name["placed", name], key=lambda other: other.name != name)
        own_path = search_path.reached(binary.facts.search_path, binary.folder).values()
        for folder in (*own_path, binary.folder):
            for candidate in candidates:
                if candidate.folder == folder:
                    return candidate
        return _the_one(candidates, binary, name)

    def _in_base(self, binary: Binary, name: str) -> Binary | None:
        provider = _the_one(self._by_name["base", name], binary, name)
        # The loader would give the base's library in place of another of that name.
        if provider and provider.name == name:
            _the_one([provider, *self._by_name["library", name]], binary, name)
        elif provider and not all(map(provider.equals, self._by_name["graft", name])):
            return None
        return provider

    def _unplaced(self, binary: Binary, name: str) -> Binary | None:
        comes_with_host = self._system.supplies(name) or _is_libpython(binary, name)
        for role in ("graft",) if comes_with_host else ("graft", "library", "toolchain"):
            if provider := _the_one(self._by_name[role, name], binary, name):
                return provider if provider.path else self._ship(provider, name)
        return None

    def _ship(self, library: Binary, name: str) -> Binary:
        for shipped in self._placed + self._added:
            if shipped.equals(library):
                return shipped
        # A sanitizer checks its own name, and a process can have only one.
        if library.entry.role != "library" and not must_load_first(name):
            # The loader knows libraries by name, so another wheel's copy must not pass for this.
            name = library.new_soname = _hashed_name(library, name)
        library.path = posixpath.join(self._libs, name)
        self._added.append(library)
        self._pending.append(library)
        return library


def _is_libpython(binary: Binary, name: str) -> bool:
    return not binary.facts.is_program and bool(LIBPYTHON.fullmatch(name))


def _hashed_name(library: Binary, name: str) -> str:
    with library.source.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    stem, dot, rest = name.partition(".")
    return f"{stem}-{digest}{dot}{rest}"


def _the_one(candidates: Sequence[Binary], binary: Binary, name: str) -> Binary | None:
    for other in candidates[1:]:
        if not other.equals(candidates[0]):
            raise BazelwheelError(
                binary,
                f"needs {name}, which could be {candidates[0]} or {other}",
                "A process can load only one library of that name. Rename or remove the other.",
            )
    return candidates[0] if candidates else None


def _missing(binary: Binary, name: str) -> BazelwheelError:
    return BazelwheelError(
        binary,
        f"needs {name}, which is not among the inputs and which manylinux does not supply",
        "To ship it, add its target to `graft` of build_pip_package. If another wheel or the"
        f' machine supplies it, add "{name}" = "FOLDER" or "" to [tool.bazelwheel.exclude-libs].',
    )
