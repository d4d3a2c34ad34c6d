"""Compares the old and the new definition of one Python name, such as a class or a function."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

import griffe

from bazelwheel.examine.api_modules import UNRESOLVED

ApiMember = griffe.Object | griffe.Alias
"""What a name in a module or class refers to: a definition, or an import (an "alias")."""

# Removed names are listed separately, and a value such as __version__ changes with every release.
_NOT_REPORTED = (griffe.BreakageKind.OBJECT_REMOVED, griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE)


class Difference(NamedTuple):
    """How two definitions differ. Names are relative to the class, and include inherited ones."""

    added: list[str]
    removed: list[str]
    breaks: list[str]
    """A description of each change that can break a caller."""


class Definitions:
    """Compares definitions, and caches each result, since many classes may inherit the same one."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], Difference] = {}
        self._members = functools.cache(self._public_members)
        self._own_members = functools.cache(_own_public_members)

    def between(self, old_member: ApiMember, new_member: ApiMember) -> Difference:
        """Returns the difference between the definitions that the two members refer to."""
        old, new = _definition(old_member), _definition(new_member)
        if (key := (id(old), id(new))) not in self._known:
            # Store the result before filling it, so that a class which contains itself does not
            # recurse forever.
            self._known[key] = found = Difference([], [], [])
            self._fill(found, old, new)
        return self._known[key]

    def _fill(
        self, found: Difference, old: griffe.Object | None, new: griffe.Object | None
    ) -> None:
        before, after = self._members(old), self._members(new)
        found.added.extend(after.keys() - before.keys())
        found.removed.extend(before.keys() - after.keys())
        breaks = set(_breaks(old, new) if old is not None and new is not None else ())
        for name in before.keys() & after.keys():
            inner = self.between(before[name], after[name])
            if inner is not found and any(inner):
                found.added.extend(f"{name}.{path}" for path in inner.added)
                found.removed.extend(f"{name}.{path}" for path in inner.removed)
                breaks.update(inner.breaks)
        found.breaks.extend(breaks)

    def _public_members(self, container: griffe.Object | None) -> dict[str, ApiMember]:
        """Returns the public members of a class, including those that it inherits.

        griffe's `all_members` makes a new object for each inherited one, which defeats the cache.
        """
        if not isinstance(container, griffe.Class):
            return {}
        classes = [container]
        # griffe raises this if the base classes form a cycle, or have no consistent order.
        with contextlib.suppress(ValueError):
            classes += container.mro()
        members: dict[str, ApiMember] = {}
        for each in reversed(classes):
            members |= self._own_members(each)
        return members


def is_public_path(path: str) -> bool:
    """Returns whether no part of a dotted name starts with an underscore."""
    return "._" not in f".{path}"


def _definition(member: ApiMember) -> griffe.Object | None:
    """Follows imports to the definition.

    Returns None if that is outside the wheel, or in an extension module that has no stub.
    """
    try:
        return member.final_target if isinstance(member, griffe.Alias) else member
    except UNRESOLVED:
        return None


def _own_public_members(cls: griffe.Class) -> dict[str, ApiMember]:
    return {name: member for name, member in cls.members.items() if member.is_public}


def _breaks(old: griffe.Object, new: griffe.Object) -> Iterator[str]:
    if isinstance(old, griffe.Class) and isinstance(new, griffe.Class):
        if _bases(old) - _bases(new):
            yield f"{new.path}: {griffe.BreakageKind.CLASS_REMOVED_BASE.value}"
    elif old.kind is not new.kind or _may_have_breaks(old, new):
        yield from _breaks_by_griffe(old, new)


def _may_have_breaks(old: griffe.Object, new: griffe.Object) -> bool:
    if isinstance(old, griffe.Function) and isinstance(new, griffe.Function):
        return _signature(old) != _signature(new)
    # A public module is compared separately. A private one is compared only here, where a public
    # name refers to it.
    return new.is_module and not is_public_path(new.path)


def _signature(function: griffe.Function) -> object:
    parameters = [(each.name, each.kind, each.default) for each in function.parameters]
    return parameters, function.returns is None


def _bases(cls: griffe.Class) -> set[str]:
    return {base if isinstance(base, str) else base.canonical_path for base in cls.bases}


def _breaks_by_griffe(old: griffe.Object, new: griffe.Object) -> Iterator[str]:
    """Yields the breaking changes that griffe finds between two definitions."""
    # griffe compares only the public members of containers, so each goes in a module of its own.
    containers = griffe.Module("old"), griffe.Module("new")
    for container, member in zip(containers, (old, new), strict=True):
        container.members["it"] = alias = griffe.Alias("it", member, parent=container)
        alias.public = True
    with contextlib.suppress(*UNRESOLVED):
        for breakage in griffe.find_breaking_changes(*containers):
            if breakage.kind not in _NOT_REPORTED:
                values = (breakage.old_value, breakage.new_value)
                names = [each.name for each in values if isinstance(each, griffe.Parameter)]
                parameter = f"({names[0]})" if names else ""
                yield f"{breakage.obj.path}{parameter}: {breakage.kind.value}"
