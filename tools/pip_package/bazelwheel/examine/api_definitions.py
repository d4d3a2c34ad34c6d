"""What differs between the old and the new definition of one name."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

import griffe

from bazelwheel.examine.api_modules import UNRESOLVED

Member = griffe.Object | griffe.Alias

# A removal shows in the names, and a version string changes with every release.
_NOT_REPORTED = (griffe.BreakageKind.OBJECT_REMOVED, griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE)


class Difference(NamedTuple):
    added: list[str]
    """Public members of a class, as paths from it. Those that it inherits count too."""
    removed: list[str]
    breaks: list[str]


class Definitions:
    """It compares each pair once, however many classes inherit it or modules import it."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], Difference] = {}
        self._members = functools.cache(self._public_members)
        self._own_members = functools.cache(_own_public_members)

    def between(self, old_member: Member, new_member: Member) -> Difference:
        old, new = definition(old_member), definition(new_member)
        if (key := (id(old), id(new))) not in self._known:
            # Stored while still empty, so that a class that leads back to itself ends the descent.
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

    def _public_members(self, holder: griffe.Object | None) -> dict[str, Member]:
        """griffe's `all_members` would make a new object for each inherited member."""
        if not isinstance(holder, griffe.Class):
            return {}
        classes = [holder]
        with contextlib.suppress(ValueError):  # Its bases form a cycle, or have no order.
            classes += holder.mro()
        members: dict[str, Member] = {}
        for each in reversed(classes):
            members |= self._own_members(each)
        return members


def definition(member: Member) -> griffe.Object | None:
    """None for what is imported from outside the wheel, or from an extension with no stub."""
    try:
        return member.final_target if isinstance(member, griffe.Alias) else member
    except UNRESOLVED:
        return None


def _own_public_members(cls: griffe.Class) -> dict[str, Member]:
    return {name: member for name, member in cls.members.items() if member.is_public}


def _breaks(old: griffe.Object, new: griffe.Object) -> Iterator[str]:
    if isinstance(old, griffe.Class) and isinstance(new, griffe.Class):
        if _bases(old) - _bases(new):
            yield f"{new.path}: {griffe.BreakageKind.CLASS_REMOVED_BASE.value}"
    elif old.kind is not new.kind or _is_compared_inside(old, new):
        yield from _breaks_by_griffe(old, new)


def _is_compared_inside(old: griffe.Object, new: griffe.Object) -> bool:
    if isinstance(old, griffe.Function) and isinstance(new, griffe.Function):
        return _signature(old) != _signature(new)
    # A public module is compared in its own right, and a private one only where it is offered.
    return new.is_module and not is_public_path(new.path)


def _signature(function: griffe.Function) -> object:
    parameters = [(each.name, each.kind, each.default) for each in function.parameters]
    return parameters, function.returns is None


def _bases(cls: griffe.Class) -> set[str]:
    return {base if isinstance(base, str) else base.canonical_path for base in cls.bases}


def is_public_path(path: str) -> bool:
    return "._" not in f".{path}"


def _breaks_by_griffe(old: griffe.Object, new: griffe.Object) -> Iterator[str]:
    """griffe compares the public members of two holders, so each gets a holder to itself."""
    holders = griffe.Module("old"), griffe.Module("new")
    for holder, member in zip(holders, (old, new), strict=True):
        holder.members["it"] = alias = griffe.Alias("it", member, parent=holder)
        alias.public = True
    with contextlib.suppress(*UNRESOLVED):
        for breakage in griffe.find_breaking_changes(*holders):
            if breakage.kind not in _NOT_REPORTED:
                values = (breakage.old_value, breakage.new_value)
                names = [each.name for each in values if isinstance(each, griffe.Parameter)]
                parameter = f"({names[0]})" if names else ""
                yield f"{breakage.obj.path}{parameter}: {breakage.kind.value}"
