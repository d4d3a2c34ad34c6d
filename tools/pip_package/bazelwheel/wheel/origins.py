"""Which Bazel target each file came from, as a wheel records it in its dist-info folder."""

import collections
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

FORMAT = 1
NAME = "bazelwheel.json"


class Origins(NamedTuple):
    rule: str
    """The wheel's own. It stands for the files that it lists itself."""
    files: Mapping[str, Sequence[str]]
    """The paths that each other target brought."""
    dependents: Mapping[str, str]
    """For each target, the next one on a shortest way back to `rule`."""
    outside_libraries: Sequence[str]

    @classmethod
    def trace(
        cls,
        rule: str,
        edges: Mapping[str, Sequence[str]],
        files: Iterable[tuple[str, str]],
        outside_libraries: Sequence[str],
    ) -> "Origins":
        """`files` are pairs of a path and its target."""
        reached, pending = {}, collections.deque([rule])
        while pending:
            dependent = pending.popleft()
            for target in edges.get(dependent, ()):
                if target not in reached:
                    reached[target] = dependent
                    pending.append(target)
        owned: dict[str, list[str]] = collections.defaultdict(list)
        for path, target in files:
            if target in reached or not target.startswith(("/", "@")):
                owned[target].append(path)
        dependents = {}
        for target in owned:
            while target in reached and target not in dependents:
                dependents[target] = reached[target]
                target = reached[target]
        return cls(rule, owned, dependents, outside_libraries)

    @classmethod
    def parse(cls, data: bytes) -> "Origins | None":
        """None for a later format, and for what is malformed."""
        try:
            document = json.loads(data)
            found = cls(*(document[field] for field in cls._fields))
            names = [found.rule, *found.dependents.values(), *found.outside_libraries]
            names += [path for paths in found.files.values() for path in paths]
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            return None
        is_sound = document.get("format") == FORMAT and all(type(name) is str for name in names)
        return found if is_sound else None

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **self._asdict()}, sort_keys=True) + "\n"

    def targets(self) -> dict[str, str]:
        return {path: target for target, paths in self.files.items() for path in paths}

    def chain(self, target: str) -> list[str]:
        """From the wheel's rule down to `target`."""
        chain = {target: None}
        while (target := self.dependents.get(target, self.rule)) not in chain:
            chain[target] = None
        return list(reversed(chain))
