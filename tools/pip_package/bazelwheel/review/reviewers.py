"""Chooses who should review a change.

The owners in CODEOWNERS come first. For files without an owner, their recent authors are added.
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

# GitHub uses the first of these files that exists, and ignores it if it is larger than 3 MB.
_CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_MAX_CODEOWNERS_BYTES = 3_000_000
_OWNER = re.compile(r"@[\w-]+(/[\w.-]+)?|[^@\s]+@[^@\s]+")
# GitHub gives this address to users who keep their own private. It contains their login.
_NOREPLY_ADDRESS = re.compile(r"(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com")
_CO_AUTHOR = re.compile(r"(?im)^co-authored-by:([^<\n]*)<([^>\n]*)>")
_MAX_HISTORY_COMMITS = 200
_MAX_HISTORY_PATHS = 200
# In ranking past authors, each commit counts this much relative to the next newer one.
_WEIGHT_DECAY = 0.98


class CodeOwners(NamedTuple):
    """The content of a CODEOWNERS file."""

    rules: Sequence[tuple[str, Sequence[str]]] = ()
    """Each pattern with its owners, in the order of the file."""
    findings: Sequence[Objection] = ()
    """What is wrong with the file."""

    def of(self, path: str) -> Sequence[str]:
        """Returns the owners of a path. The last matching rule wins, even if it has no owners."""
        for pattern, owners in reversed(self.rules):
            if patterns.matches([pattern], path):
                return owners
        return ()


def read_codeowners(change: Change) -> CodeOwners:
    """Reads CODEOWNERS from the base, so that a change cannot choose its own reviewers."""
    for path in _CODEOWNERS_PATHS:
        if (data := change.read_from_base(path, _MAX_CODEOWNERS_BYTES)) is not None:
            try:
                return parse_codeowners(document.decode(data, path, _MAX_CODEOWNERS_BYTES), path)
            except BazelwheelError as error:
                first_line = str(error).split("\n")[0]
                return CodeOwners(findings=[Objection("codeowners", first_line, path)])
    return CodeOwners()


def parse_codeowners(text: str, path: str) -> CodeOwners:
    """Parses the text of the file at `path` as GitHub does, with a finding for each bad line."""
    rules, findings = [], []
    for number, line in enumerate(text.split("\n"), 1):
        without_comment = re.sub(r"(^|\s)#.*", "", line)
        # A space that follows a backslash is part of the word.
        if not (words := re.findall(r"(?:\\.|\S)+", without_comment)):
            continue
        pattern, *owners = words
        if pattern.startswith(("!", "\\#")) or not all(map(_OWNER.fullmatch, owners)):
            message = "GitHub skips this line, because its pattern or an owner is not valid."
            findings.append(Objection("codeowners", message, path, number))
        else:
            rules.append((pattern, owners))
    return CodeOwners(rules, findings)


def choose(change: Change, owners: CodeOwners, wanted: int, author_login: str | None) -> list[str]:
    """Returns the reviewers, each as "@user", "@org/team" or an email address.

    All owners of the changed files are chosen, except the authors of the change. If that leaves a
    file without an owner, past authors are added up to `wanted` reviewers in all. At least one is
    added then, unless `wanted` is 0.
    """
    authors = _Authors(change, author_login)
    files_owned: collections.Counter[str] = collections.Counter()
    unowned = []
    for path in change.paths:
        others = [owner for owner in owners.of(path) if not authors.include(owner)]
        files_owned.update(others)
        if not others:
            unowned.append(path)
    # GitHub ignores the case of logins and addresses, so the keys are in lower case.
    chosen = {owner.lower(): owner for owner, _ in files_owned.most_common()}
    limit = max(wanted, len(chosen) + 1) if wanted else 0
    for email in _nearest_past_authors(change, unowned, authors) if unowned else ():
        name = f"@{match[1]}" if (match := _NOREPLY_ADDRESS.fullmatch(email)) else email
        if len(chosen) < limit:
            chosen.setdefault(name.lower(), name)
    return list(chosen.values())


class _Authors:
    """The authors and co-authors of a change, who must not be asked to review it.

    git knows people by name and email address, while CODEOWNERS mostly knows them by login. So a
    login is taken for an author's if it resembles that author's name or address.
    """

    def __init__(self, change: Change, login: str | None) -> None:
        people = [(commit.name, commit.email) for commit in change.commits]
        for commit in change.commits:
            people.append(commit.mailmap_author)
            people += _CO_AUTHOR.findall(commit.message)
        self._emails = {email.lower() for _, email in people}
        self._names = {_simplify(name) for name, _ in people} - {""}
        logins = {*self._names, *map(_guess_login, self._emails), _simplify(login or "")}
        self._logins = logins - {""}

    def include(self, person: str, name: str = "") -> bool:
        """Returns whether that "@login" or email address, or that name, is one of the authors."""
        if person.startswith("@"):
            is_team = "/" in person
            return not is_team and _simplify(person) in self._logins
        if _NOREPLY_ADDRESS.fullmatch(person) and _guess_login(person) in self._logins:
            return True
        return person.lower() in self._emails or _simplify(name) in self._names


def _guess_login(email: str) -> str:
    match = _NOREPLY_ADDRESS.fullmatch(email)
    return _simplify(match[1] if match else email.partition("@")[0])


def _simplify(name: str) -> str:
    """Keeps only lower-case letters and digits, so that "Ann Lee" equals "@ann-lee"."""
    return "".join(filter(str.isalnum, name.casefold()))


def _nearest_past_authors(change: Change, paths: Sequence[str], authors: _Authors) -> list[str]:
    """Returns the addresses of those who worked on the paths, other than the change's authors.

    A new file has no history, so the search widens to the folders and then to the whole repository.
    """
    folders = sorted({posixpath.dirname(path) or "." for path in paths})
    for searched in (paths, folders, ["."]):
        people = _ranked_past_authors(change, searched)
        if found := [email for email, name in people if not authors.include(email, name)]:
            return found
    return []


def _ranked_past_authors(change: Change, paths: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Returns the address and name of each person who changed the paths, the most active first.

    Recent commits count for more than old ones, and bots are left out.
    """
    options = [f"--max-count={_MAX_HISTORY_COMMITS}", "--no-merges", "--format=%aE%x00%aN"]
    searched = paths[:_MAX_HISTORY_PATHS]
    output = change.repository.run("rev-list", *options, change.base, "--", *searched)
    rows = [
        line.split("\0") for line in output.decode(errors="replace").split("\n") if "\0" in line
    ]
    scores: dict[str, float] = collections.defaultdict(float)
    for age, (email, _) in enumerate(rows):
        scores[email] += _WEIGHT_DECAY**age
    names = {email: name for email, name in rows if "@" in email and "[bot]" not in email + name}
    return sorted(names.items(), key=lambda person: -scores[person[0]])
