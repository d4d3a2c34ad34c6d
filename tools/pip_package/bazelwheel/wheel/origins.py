"""Reads and writes bazelwheel.json, which records the Bazel target that each file came from.

The file ships in the dist-info folder, so its format is versioned and `parse` trusts nothing in it.
"""

import collections
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

FORMAT = 1
NAME = "bazelwheel.json"


class Origins(NamedTuple):
    """The contents of bazelwheel.json. The field names are its keys."""

    rule: str
    """The label of the wheel's rule. It is the origin of every path that `files` leaves out."""
    files: Mapping[str, Sequence[str]]
    """The paths in the wheel that come from each of the other targets."""
    dependents: Mapping[str, str]
    """Maps each target to the one that depends on it, along a shortest path from `rule`."""
    outside_libraries: Sequence[str]
    """The needed libraries that a base wheel has, or that `exclude-libs` keeps out."""

    @classmethod
    def trace(
        cls,
        rule: str,
        edges: Mapping[str, Sequence[str]],
        files: Iterable[tuple[str, str]],
        outside_libraries: Sequence[str],
    ) -> "Origins":
        """Works out the origins from the build graph.

        `edges` maps each target to its dependencies, and `files` pairs each path with its target.
        """
        reached = _nearest_dependents(rule, edges)
        owned: dict[str, list[str]] = collections.defaultdict(list)
        for path, target in files:
            is_label = target.startswith(("/", "@"))
            if target in reached or not is_label:
                owned[target].append(path)
        dependents = {}
        for target in owned:
            while target in reached and target not in dependents:
                dependents[target] = reached[target]
                target = reached[target]
        return cls(rule, owned, dependents, outside_libraries)

    @classmethod
    def parse(cls, data: bytes) -> "Origins | None":
        """Parses the file. Returns None if it is malformed or has another format version."""
        try:
            document = json.loads(data)
            found = cls(*(document[field] for field in cls._fields))
            names = [found.rule, *found.dependents.values(), *found.outside_libraries]
            names += [path for paths in found.files.values() for path in paths]
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return None
        is_valid = document.get("format") == FORMAT and all(type(name) is str for name in names)
        return found if is_valid else None

    def text(self) -> str:
        """Returns the file's contents."""
        return json.dumps({"format": FORMAT, **self._asdict()}, sort_keys=True) + "\n"

    def targets(self) -> dict[str, str]:
        """Returns the target of each path in `files`."""
        return {path: target for target, paths in self.files.items() for path in paths}

    def chain(self, target: str) -> list[str]:
        """Returns the chain of dependencies that leads from the wheel's rule to `target`."""
        chain = {target: None}
        while (target := self.dependents.get(target, self.rule)) not in chain:
            chain[target] = None
        return list(reversed(chain))


def _nearest_dependents(rule: str, edges: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Searches breadth first from `rule`, and maps each target to the one it was reached from."""
    reached, pending = {}, collections.deque([rule])
    while pending:
        dependent = pending.popleft()
        for target in edges.get(dependent, ()):
            if target not in reached:
                reached[target] = dependent
                pending.append(target)
    return reached
