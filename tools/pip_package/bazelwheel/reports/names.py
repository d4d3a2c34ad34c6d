"""The simplest difference: the names that came, and those that went."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence


@dataclasses.dataclass(frozen=True)
class Names:
    added: Sequence[str]
    removed: Sequence[str]

    @classmethod
    def between(cls, old: Iterable[str], new: Iterable[str]) -> "Names":
        before, after = set(old), set(new)
        return cls(sorted(after - before), sorted(before - after))

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


def by_key(old: Mapping[str, Iterable[str]], new: Mapping[str, Iterable[str]]) -> dict[str, Names]:
    """Only the keys whose names differ."""
    keys = sorted(old.keys() | new.keys())
    changes = {key: Names.between(old.get(key, ()), new.get(key, ())) for key in keys}
    return {key: names for key, names in changes.items() if names}
