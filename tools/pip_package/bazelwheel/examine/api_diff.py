"""Finds how the public Python names changed between two wheels, without importing either.

The search starts from the modules whose files differ. It follows each name that differs there to
the modules that re-export it or inherit from it. The rest of the wheel is never parsed.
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

from bazelwheel.examine.api_definitions import ApiMember, Definitions, is_public_path
from bazelwheel.examine.api_modules import Modules, Sources
from bazelwheel.examine.api_users import Users


class Changes(NamedTuple):
    """The result of the search, as sorted lists of dotted names."""

    added: list[str]
    removed: list[str]
    changed: list[str]
    """The changes that can break a caller, each as a name with a description."""
    unread: list[str]
    """The files that were needed but could not be parsed. They count as empty in both wheels."""


def compare(old: Sources, new: Sources) -> Changes:
    """Returns the changes to the public API between the modules of two wheels."""
    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"), _garbage_collector_paused():
        return _Search(old, new).run()


def outermost(names: set[str]) -> list[str]:
    """Sorts dotted names, and drops each one whose parent is also in the set."""
    return sorted(name for name in names if name.rpartition(".")[0] not in names)


@contextlib.contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    # Parsing makes millions of objects, and searching them for cycles would triple the time.
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Search:
    """One comparison. It examines names from a queue, and each difference may queue more."""

    def __init__(self, old: Sources, new: Sources) -> None:
        self._unread: set[str] = set()
        self._old, self._new = Modules(old, self._unread), Modules(new, self._unread)
        self._definitions = Definitions()
        self._added = set(filter(is_public_path, new.files.keys() - old.files.keys()))
        self._removed = set(filter(is_public_path, old.files.keys() - new.files.keys()))
        self._breaks: set[str] = set()
        self._pending: list[tuple[str, str]] = []
        """The names that remain to be examined, each as a module and a name in that module."""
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
        """Returns the modules whose files differ, after parsing all of those files.

        Parsing them first means that a file which fails in one wheel counts as empty in both.
        """
        old, new = self._old.sources, self._new.sources
        names = sorted(old.files.keys() | new.files.keys())
        edited = [name for name in names if old.fingerprint(name) != new.fingerprint(name)]
        for side in (self._old, self._new):
            for name in edited:
                for path in side.sources.files.get(name, ()):
                    side.parse(name, path)
        return edited

    def _attempt(self, module: str, step: Callable[..., None], *arguments: str) -> None:
        """Runs one step of the search, and marks the module as unread if that recurses too far."""
        try:
            step(*arguments)
        except RecursionError:  # The code has a chain of hundreds of imports or base classes.
            sides = (self._old.sources, self._new.sources)
            self._unread.update(path for side in sides for path in side.files.get(module, ()))

    def _start_from(self, module: str) -> None:
        """Queues each name of an edited module that may have changed."""
        old, new = self._old.load(module), self._new.load(module)
        for name in old.members.keys() | new.members.keys():
            was, now = _member(old, name), _member(new, name)
            # An unchanged import is skipped. If its target differs, `_follow` will queue it.
            if not _is_obviously_same(was, now) or self._visibility_differs(was, now):
                self._pending.append((module, name))
        # A public module may import this private one under a public name.
        if not is_public_path(module):
            self._follow(module.rpartition(".")[2])

    def _examine(self, module: str, name: str) -> None:
        """Records how one name changed, and queues its users if it did."""
        was, now = (_member(side.load(module), name) for side in (self._old, self._new))
        was_public, is_public = self._was_and_is_public(was, now)
        path, in_public_module = f"{module}.{name}", is_public_path(module)
        if in_public_module and was_public != is_public:
            (self._added if is_public else self._removed).add(path)
        differs = self._visibility_differs(was, now)
        if was is not None and now is not None:
            difference = self._definitions.between(was, now)
            differs = differs or any(difference)
            if in_public_module and was_public and is_public:
                self._added.update(f"{path}.{inner}" for inner in difference.added)
                self._removed.update(f"{path}.{inner}" for inner in difference.removed)
                self._breaks.update(difference.breaks)
        if differs:
            self._pending += [(user, name) for user in self._users.importing_all.get(module, ())]
            self._follow(name)

    def _follow(self, name: str) -> None:
        """Queues every name that imports, or inherits from, anything that is called `name`."""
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
        """Maps each undotted name to the names in this module that import it or inherit from it."""
        index = collections.defaultdict(list)
        for name, member in self._new.load(module).members.items():
            for used in _names_used_by(member):
                index[used].append(name)
        return index

    def _was_and_is_public(self, was: ApiMember | None, now: ApiMember | None) -> tuple[bool, bool]:
        was_public = _is_public(was, self._old.sources, was_public=False)
        return was_public, _is_public(now, self._new.sources, was_public)

    def _visibility_differs(self, was: ApiMember | None, now: ApiMember | None) -> bool:
        """Returns whether the name appeared or vanished, even if only for users or `import *`."""
        if was is None or now is None:
            return was is not now
        was_public, is_public = self._was_and_is_public(was, now)
        return was_public != is_public or was.is_wildcard_exposed != now.is_wildcard_exposed


def _member(module: griffe.Module, name: str) -> ApiMember | None:
    """Returns a module's member, or None if it has no such member or that is a submodule.

    Added and removed submodules are found from the wheel's list of files instead.
    """
    member = module.members.get(name)
    return None if isinstance(member, griffe.Module) else member


def _is_obviously_same(was: ApiMember | None, now: ApiMember | None) -> bool:
    """Returns whether both are the same import, or both are variables, whose values may differ."""
    if isinstance(was, griffe.Alias) and isinstance(now, griffe.Alias):
        return was.target_path == now.target_path
    return isinstance(was, griffe.Attribute) and isinstance(now, griffe.Attribute)


def _names_used_by(member: ApiMember) -> Iterator[str]:
    if isinstance(member, griffe.Alias):
        yield member.target_path.rpartition(".")[2]
    elif isinstance(member, griffe.Class):
        yield from re.findall(r"\w+", " ".join(map(str, member.bases)))
        for inner in member.members.values():
            yield from _names_used_by(inner)


def _is_public(member: ApiMember | None, sources: Sources, was_public: bool) -> bool:
    """Returns whether users are meant to use this member.

    Without an `__all__`, griffe takes every import to be private. Here an import from the same
    wheel is public in two cases: if it is in an __init__.py, as `from ._core import add` often is,
    or if the name was public in the old wheel, which means that its definition has moved.
    """
    if member is None:
        return False
    parent = member.parent
    if isinstance(member, griffe.Alias) and parent is not None and parent.exports is None:
        is_own = member.target_path.partition(".")[0] in sources.files
        if is_own and (was_public or (parent.is_init_module and member.name[0] != "_")):
            return True
    return bool(member.is_public)
