"""CODEOWNERS, by GitHub's rules."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.review import patterns
from bazelwheel.review.change import Change
from bazelwheel.review.findings import Finding
from bazelwheel.settings import document

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_BYTES = 3_000_000
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")


class CodeOwners(NamedTuple):
    rules: Sequence[tuple[str, Sequence[str]]] = ()
    faults: Sequence[Finding] = ()

    def of(self, path: str) -> Sequence[str]:
        """The last rule that matches wins, even with no owners."""
        found = (owners for rule, owners in reversed(self.rules) if patterns.matches([rule], path))
        return next(found, ())


def read(change: Change) -> CodeOwners:
    for place in PLACES:
        if (data := change.in_base(place, MAX_BYTES)) is not None:
            try:
                return parse(document.decode(data, place, MAX_BYTES), place)
            except BazelwheelError as error:
                return CodeOwners(faults=[Finding("codeowners", str(error).split("\n")[0], place)])
    return CodeOwners()


def parse(text: str, place: str) -> CodeOwners:
    rules, faults = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"(?:\\.|\S)+", re.sub(r"(^|\s)#.*", "", line))
        if not words:
            continue
        if words[0].startswith(("!", "\\#")) or not all(map(_OWNER.fullmatch, words[1:])):
            faults.append(Finding("codeowners", "This line is skipped.", place, number))
        else:
            rules.append((words[0], words[1:]))
    return CodeOwners(rules, faults)
