"""The attributes of an object as a key, so that a trace is used only while they stay the same."""

import enum
import functools
import itertools
import sys
import types
import weakref
from collections.abc import Callable, Hashable
from typing import Any

from axletree._tensors.tensor import Tensor, TensorLike, handle_of

_MOST_LEVELS = 64
_MOST_PLAIN_MEMBERS = 1000
_VALUES = frozenset([bool, int, float, complex, str, bytes, type(None)])


class Same:
    """Equals another only if both refer to one object, which it keeps alive only if it must."""

    __slots__ = ("_find", "_id")

    def __init__(self, value: object) -> None:
        self._id = id(value)
        try:
            self._find: Callable[[], object] = weakref.ref(value)
        except TypeError:
            self._find = lambda: value

    def __hash__(self) -> int:
        return self._id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and self._id == other._id and self._find() is other._find()


def state_of(value: object) -> Hashable:
    """Describe what can be reached through the attributes of an object, but not which one it is."""
    attributes = None if type(value) in _VALUES else _attributes(value)
    return _describe(attributes, {id(value): (0, value)}, _MOST_LEVELS) if attributes else None


def _describe(value: Any, seen: dict[int, tuple[int, object]], levels: int) -> Hashable:
    kind: Any = type(value)
    if kind in _VALUES:
        return kind, repr(value) if kind is float or kind is complex else value
    if isinstance(value, TensorLike):
        return Same(value), Same(handle_of(value)) if isinstance(value, Tensor) else None
    if levels == 0:
        return None
    if id(value) in seen:
        return seen[id(value)][0]
    # The entry holds the value, so that its id cannot pass to another during the walk.
    seen[id(value)] = len(seen), value
    attributes = _attributes(value)
    state = _describe(attributes, seen, levels - 1) if attributes else None
    if not isinstance(value, tuple | list | set | frozenset | dict):
        return Same(value), state
    values = value.values() if isinstance(value, dict) else value
    if len(value) > _MOST_PLAIN_MEMBERS and type(next(iter(values))) in _VALUES:
        return id(value), len(value), state  # Reading a whole vocabulary would slow every call.
    members = itertools.chain(value, values) if isinstance(value, dict) else value
    return kind, tuple([_describe(member, seen, levels - 1) for member in members]), state


def _attributes(value: Any) -> dict[str, object]:
    """The insides of Python's own objects, such as a logger, lead to most of the process."""
    kind = type(value)
    if kind is types.MethodType:
        return {"self": value.__self__}
    if kind is functools.partial:
        return {"function": value.func, "args": value.args, "keywords": value.keywords}
    if _is_library(kind) and "Namespace" not in kind.__name__:
        return (
            {"wrapped": value.__wrapped__}
            if "__wrapped__" in getattr(value, "__dict__", ())
            else {}
        )
    if isinstance(value, type | enum.Enum):
        return {}
    # Slots and the data of its classes are members of those, as methods are.
    names = [
        name
        for base in kind.__mro__
        if not _is_library(base)
        for name, member in vars(base).items()
        if type(member) is types.MemberDescriptorType
        or not (name.startswith("__") or hasattr(member, "__get__"))
    ]
    return {name: getattr(value, name, None) for name in names} | getattr(value, "__dict__", {})


def _is_library(kind: type) -> bool:
    package = kind.__module__.partition(".")[0]
    return package == "axletree" or package in sys.stdlib_module_names
