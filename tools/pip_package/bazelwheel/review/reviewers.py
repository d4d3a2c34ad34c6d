"""CODEOWNERS, by GitHub's rules.

Who knows the code: its owners, and for the rest its recent authors.
"""

import collections
import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.review import patterns
from bazelwheel.review.change import Change
from bazelwheel.review.objections import Objection
from bazelwheel.settings import document

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
MAX_BYTES = 3_000_000
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")


class CodeOwners(NamedTuple):
    rules: Sequence[tuple[str, Sequence[str]]] = ()
    faults: Sequence[Objection] = ()

    def of(self, path: str) -> Sequence[str]:
        """The last rule that matches wins, even with no owners."""
        found = (owners for rule, owners in reversed(self.rules) if patterns.matches([rule], path))
        return next(found, ())


def read_codeowners(change: Change) -> CodeOwners:
    for place in PLACES:
        if (data := change.in_base(place, MAX_BYTES)) is not None:
            try:
                return parse_codeowners(document.decode(data, place, MAX_BYTES), place)
            except BazelwheelError as error:
                return CodeOwners(
                    faults=[Objection("codeowners", str(error).split("\n")[0], place)]
                )
    return CodeOwners()


def parse_codeowners(text: str, place: str) -> CodeOwners:
    rules, faults = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = re.findall(r"(?:\\.|\S)+", re.sub(r"(^|\s)#.*", "", line))
        if not words:
            continue
        if words[0].startswith(("!", "\\#")) or not all(map(_OWNER.fullmatch, words[1:])):
            faults.append(Objection("codeowners", "This line is skipped.", place, number))
        else:
            rules.append((words[0], words[1:]))
    return CodeOwners(rules, faults)


NOREPLY = re.compile(r"(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com")
_HISTORY_COMMITS = 200
_HISTORY_PATHS = 200
_AGEING = 0.98


def choose(change: Change, owners: CodeOwners, wanted: int, login: str | None) -> list[str]:
    authors = _Authors(change, login)
    counts: collections.Counter[str] = collections.Counter()
    unowned = []
    for path in change.paths:
        others = [owner for owner in owners.of(path) if not authors.include(owner)]
        counts.update(others)
        unowned += [] if others else [path]
    chosen = {owner.lower(): owner for owner, _ in counts.most_common()}
    limit = max(wanted, len(chosen) + 1) if wanted else 0
    # Nobody has touched a new file, so the search widens.
    folders = {posixpath.dirname(path) or "." for path in unowned}
    for paths in (unowned, sorted(folders), ["."]) if unowned else ():
        found = [each for each in _by_history(change, paths) if not authors.include(*each)]
        for email, _ in found:
            name = f"@{match[1]}" if (match := NOREPLY.fullmatch(email)) else email
            if len(chosen) < limit:
                chosen.setdefault(name.lower(), name)
        if found:
            break
    return list(chosen.values())


class _Authors:
    """git has names and addresses, and CODEOWNERS has logins. A likeness is enough here."""

    def __init__(self, change: Change, login: str | None) -> None:
        people = [(commit.name, commit.email) for commit in change.commits]
        for commit in change.commits:
            people.append(commit.mapped)
            people += re.findall(r"(?im)^co-authored-by:([^<\n]*)<([^>\n]*)>", commit.message)
        self._emails = {email.lower() for _, email in people}
        self._names = {_squeezed(name) for name, _ in people} - {""}
        self._logins = {*self._names, *map(_login, self._emails), _squeezed(login or "")} - {""}

    def include(self, who: str, name: str = "") -> bool:
        if who.startswith("@"):
            return "/" not in who and _squeezed(who) in self._logins
        is_alias = NOREPLY.fullmatch(who) and _login(who) in self._logins
        return who.lower() in self._emails or _squeezed(name) in self._names or bool(is_alias)


def _login(email: str) -> str:
    match = NOREPLY.fullmatch(email)
    return _squeezed(match[1] if match else email.partition("@")[0])


def _squeezed(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _by_history(change: Change, paths: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Addresses and names, by their number of commits, of which recent ones count for more."""
    options = [f"--max-count={_HISTORY_COMMITS}", "--no-merges", "--format=%aE%x00%aN"]
    output = change.repository.run("rev-list", *options, change.base, "--", *paths[:_HISTORY_PATHS])
    rows = [
        line.split("\0") for line in output.decode(errors="replace").split("\n") if "\0" in line
    ]
    scores: dict[str, float] = collections.defaultdict(float)
    for age, (email, _) in enumerate(rows):
        scores[email] += _AGEING**age
    names = {email: name for email, name in rows if "@" in email and "[bot]" not in email + name}
    return sorted(names.items(), key=lambda person: -scores[person[0]])
