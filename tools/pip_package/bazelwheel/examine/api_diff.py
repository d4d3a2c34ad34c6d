"""How a wheel's public Python names changed, which griffe reads without importing anything.

The work starts from the modules whose files differ. Each name that differs there is followed to
the modules that offer it again or derive from it, and the rest of the wheel is never parsed.
"""

import collections
import contextlib
import functools
import gc
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import griffe

from bazelwheel.examine.api_definitions import Definitions, Member, is_public_path
from bazelwheel.examine.api_modules import Modules, Sources, Users


class Changes(NamedTuple):
    added: list[str]
    removed: list[str]
    changed: list[str]
    """In a way that can break a caller."""
    unread: list[str]
    """Files that were needed and could not be parsed. They count as empty in both wheels."""


def compare(old: Sources, new: Sources) -> Changes:
    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"), _collector_paused():
        return _Search(old, new).run()


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsing makes millions of objects, and searching them for cycles would triple the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def outermost(names: set[str]) -> list[str]:
    return sorted(name for name in names if name.rpartition(".")[0] not in names)


class _Search:
    def __init__(self, old: Sources, new: Sources) -> None:
        self._unread: set[str] = set()
        self._old, self._new = Modules(old, self._unread), Modules(new, self._unread)
        self._definitions = Definitions()
        self._added = set(filter(is_public_path, new.files.keys() - old.files.keys()))
        self._removed = set(filter(is_public_path, old.files.keys() - new.files.keys()))
        self._breaks: set[str] = set()
        self._pending: list[tuple[str, str]] = []
        """Pairs of a module and a name in it."""
        self._followed: set[str] = set()
        self._names_using = functools.cache(self._index_names)

    def run(self) -> Changes:
        for module in self._edited_modules():
            self._attempt(module, self._start_from, module)
        examined = set()
        while self._pending:
            if (place := self._pending.pop()) not in examined:
                examined.add(place)
                self._attempt(place[0], self._examine, *place)
        # A name that was a module and is now something else, or the reverse, is still there.
        added, removed = self._added - self._removed, self._removed - self._added
        return Changes(
            outermost(added), outermost(removed), sorted(self._breaks), sorted(self._unread)
        )

    def _edited_modules(self) -> list[str]:
        """It parses them all first, so that a file that fails on one side is empty on both."""
        old, new = self._old.sources, self._new.sources
        names = sorted(old.files.keys() | new.files.keys())
        edited = [name for name in names if old.fingerprint(name) != new.fingerprint(name)]
        for side in (self._old, self._new):
            for name in edited:
                for path in side.sources.files.get(name, ()):
                    side.parse(name, path)
        return edited

    def _attempt(self, module: str, step: Callable[..., None], *arguments: str) -> None:
        try:
            step(*arguments)
        except RecursionError:  # A chain of hundreds of imports or base classes.
            sides = (self._old.sources, self._new.sources)
            self._unread.update(path for side in sides for path in side.files.get(module, ()))

    def _start_from(self, module: str) -> None:
        old, new = self._old.load(module), self._new.load(module)
        for name in old.members.keys() | new.members.keys():
            was, now = _member(old, name), _member(new, name)
            # If what an untouched import leads to differs, the search comes back here for it.
            if not _is_plainly_same(was, now) or self._standing_differs(was, now):
                self._pending.append((module, name))
        if not is_public_path(module):  # A public module may offer this one under some name.
            self._follow(module.rpartition(".")[2])

    def _examine(self, module: str, name: str) -> None:
        was, now = (_member(side.load(module), name) for side in (self._old, self._new))
        was_public, is_public = self._publicity(was, now)
        path, is_shown = f"{module}.{name}", is_public_path(module)
        if is_shown and was_public != is_public:
            (self._added if is_public else self._removed).add(path)
        differs = self._standing_differs(was, now)
        if was is not None and now is not None:
            difference = self._definitions.between(was, now)
            differs = differs or any(difference)
            if is_shown and was_public and is_public:
                self._added.update(f"{path}.{inner}" for inner in difference.added)
                self._removed.update(f"{path}.{inner}" for inner in difference.removed)
                self._breaks.update(difference.breaks)
        if differs:
            self._pending += [(user, name) for user in self._users.importing_all.get(module, ())]
            self._follow(name)

    def _follow(self, name: str) -> None:
        """Queues all that imports or derives from anything of that bare name."""
        if name in self._followed:
            return
        self._followed.add(name)
        for module in self._users.mentioning.get(name, ()):
            self._pending += [(module, user) for user in self._names_using(module).get(name, ())]
        for other_name in self._users.other_names.get(name, ()):
            self._follow(other_name)

    @functools.cached_property
    def _users(self) -> Users:
        return Users(self._new.sources)

    def _index_names(self, module: str) -> dict[str, list[str]]:
        """For each bare name, the module's names that import it or derive from it."""
        index = collections.defaultdict(list)
        for name, member in self._new.load(module).members.items():
            for used in _names_used_by(member):
                index[used].append(name)
        return index

    def _publicity(self, was: Member | None, now: Member | None) -> tuple[bool, bool]:
        was_public = _is_public(was, self._old.sources, was_public=False)
        return was_public, _is_public(now, self._new.sources, was_public)

    def _standing_differs(self, was: Member | None, now: Member | None) -> bool:
        """Whether the name came or went, for an import by name, for `import *` or for users."""
        if was is None or now is None:
            return was is not now
        was_public, is_public = self._publicity(was, now)
        return was_public != is_public or was.is_wildcard_exposed != now.is_wildcard_exposed


def _member(module: griffe.Module, name: str) -> Member | None:
    """None for a submodule too, since the wheel's files say which of those there are."""
    member = module.members.get(name)
    return None if isinstance(member, griffe.Module) else member


def _is_plainly_same(was: Member | None, now: Member | None) -> bool:
    """True of the same import, and of two variables, whose values are no part of the API."""
    if isinstance(was, griffe.Alias) and isinstance(now, griffe.Alias):
        return was.target_path == now.target_path
    return isinstance(was, griffe.Attribute) and isinstance(now, griffe.Attribute)


def _names_used_by(member: Member) -> Iterator[str]:
    if isinstance(member, griffe.Alias):
        yield member.target_path.rpartition(".")[2]
    elif isinstance(member, griffe.Class):
        yield from re.findall(r"\w+", " ".join(map(str, member.bases)))
        for inner in member.members.values():
            yield from _names_used_by(inner)


def _is_public(member: Member | None, sources: Sources, was_public: bool) -> bool:
    """`from ._core import add` in __init__.py is for users, even with no __all__ to say so.

    In another module it is if the name was public there: its definition has moved.
    """
    if member is None:
        return False
    holder = member.parent
    if isinstance(member, griffe.Alias) and holder is not None and holder.exports is None:
        is_own = member.target_path.partition(".")[0] in sources.files
        if is_own and (was_public or (holder.is_init_module and member.name[0] != "_")):
            return True
    return bool(member.is_public)
