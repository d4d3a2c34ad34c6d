"""Labels by size and component."""

import collections

from bazelwheel import markup
from bazelwheel.review import patterns
from bazelwheel.review.change import Change
from bazelwheel.review.policy import Policy

PREFIXES = ("size/", "component/")
_MAX_LENGTH = 50  # GitHub's limit.
_MAX_COMPONENTS = 10


def choose(change: Change, policy: Policy) -> list[str]:
    lines = sum(file.lines for file in change.files)
    reached = sorted((start, name) for name, start in policy.sizes.items() if start <= lines)
    counts = collections.Counter(
        name for path in change.paths for name in _components(path, policy)
    )
    labels = [f"size/{name}" for _, name in reached[-1:]]
    labels += sorted(f"component/{name}" for name, _ in counts.most_common(_MAX_COMPONENTS))
    return [markup.plain(label)[:_MAX_LENGTH].rstrip() for label in labels]


def _components(path: str, policy: Policy) -> list[str]:
    if policy.components:
        return [name for name, own in policy.components.items() if patterns.matches(own, path)]
    top, is_folder, _ = path.partition("/")
    if policy.is_doc(path) and not top.startswith("."):
        return ["docs"]
    return [top] if is_folder else []
