"""Tuples, lists and dicts within each other, as a list of leaves and a structure."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeAlias

from axletree.errors import InvalidArgumentError

# None for a leaf; else the container's type, its keys if it has any, and its members' structures.
Structure: TypeAlias = "tuple[type, tuple[Hashable, ...] | None, tuple[Structure, ...]] | None"

_MOST_LEVELS = 64


def flatten(nest: object) -> tuple[list[Any], Structure]:
    leaves: list[Any] = []
    return leaves, _collect(nest, leaves, _MOST_LEVELS)


def unflatten(structure: Structure, leaves: Iterable[object]) -> Any:
    return _build(structure, iter(leaves))


def flatten_like(subject: str, structure: Structure, nest: Any) -> list[Any]:
    """Return what `nest` has at each leaf of the structure. Dicts are matched by key."""
    if structure is None:
        return [nest]
    _, keys, inner = structure
    if keys is not None and isinstance(nest, dict) and nest.keys() == set(keys):
        nest = [nest[key] for key in keys]
    elif keys is not None or not isinstance(nest, tuple | list) or len(nest) != len(inner):
        wanted = f"a list of {len(inner)}" if keys is None else f"a dict of {list(keys)}"
        raise InvalidArgumentError(f"{subject} must be {wanted}, like the tensors")
    pairs = zip(inner, nest, strict=True)
    return [leaf for member, value in pairs for leaf in flatten_like(subject, member, value)]


def _collect(nest: object, leaves: list[Any], levels: int) -> Structure:
    if not isinstance(nest, tuple | list | dict):
        leaves.append(nest)
        return None
    if levels == 0:
        raise InvalidArgumentError(f"containers nest deeper than the limit of {_MOST_LEVELS}")
    keys, members = (tuple(nest), nest.values()) if isinstance(nest, dict) else (None, nest)
    return type(nest), keys, tuple([_collect(member, leaves, levels - 1) for member in members])


def _build(structure: Structure, leaves: Iterator[object]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, inner = structure
    members = [_build(member, leaves) for member in inner]
    if keys is not None:
        return dict(zip(keys, members, strict=True))
    return kind(*members) if hasattr(kind, "_fields") else kind(members)
