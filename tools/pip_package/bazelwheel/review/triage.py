"""The checks that need only git, and run nothing of the change."""

import collections
import re
import unicodedata
from collections.abc import Iterator

from bazelwheel import markup
from bazelwheel.errors import BazelwheelError
from bazelwheel.review import edits, patterns
from bazelwheel.review.change import Change, File
from bazelwheel.review.findings import Finding
from bazelwheel.review.policy import Policy
from bazelwheel.settings import document

EMAIL = re.compile(r"[\w.+\[\]-]{1,64}@[\w-]+(?:\.[\w-]+)*")
_HEADER_LINES = 30
_UNFINISHED = re.compile(r"(?i)\W*wip\b|(fixup|squash|amend)! ")
# Trailers, and what a template for pull requests leaves behind.
_BOILERPLATE = re.compile(r"(?ms)<!--.*?(-->|\Z)|^((?!\A)\w+(-\w+)+: |#+ |[-*] \[.\] )[^\n]*")
_CONFLICT = re.compile(r"(<{7}|>{7})( |\r?$)")


def check(change: Change, policy: Policy, pull_request_text: str) -> Iterator[Finding]:
    messages = [commit.message for commit in change.commits]
    yield from _description(pull_request_text, messages, policy)
    yield from _sign_off(change, policy)
    if _is_cosmetic(change, policy):
        yield Finding("cosmetic", "The change is only cosmetic.", change.files[0].path)
    yield from _tests(change, policy, "\n".join([pull_request_text, *messages]))
    for file in change.files:
        if file.new_path:
            yield from _contents(change, file, policy)
    yield from _case_collisions(change)
    if change.fork != change.base:
        for path in change.repository.conflicts(change.base, change.head):
            yield Finding("base-conflict", "This file conflicts with the base.", path)


def _description(pull_request_text: str, messages: list[str], policy: Policy) -> Iterator[Finding]:
    """A squashed pull request keeps only its own text, so that speaks for its commits."""
    for text in [pull_request_text] if pull_request_text else messages:
        if _UNFINISHED.match(text):
            yield Finding("description", f"This is marked unfinished: {text.splitlines()[0][:100]}")
    length = max(_length(pull_request_text), sum(map(_length, set(messages))))
    if length < policy.min_description:
        counts = f"{length} letters and digits, and needs {policy.min_description}"
        yield Finding("description", f"The description has {counts}.")


def _length(text: str) -> int:
    """An ideograph says about as much as three letters."""
    letters = filter(str.isalnum, _BOILERPLATE.sub("", text))
    return sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters)


def _sign_off(change: Change, policy: Policy) -> Iterator[Finding]:
    if not (policy.sign_off or policy.contributors):
        return
    known = _contributors(change, policy.contributors) if policy.contributors else set()
    for commit in change.commits:
        signatures = re.findall(r"(?im)^signed-off-by:[^<\n]*<([^>\n]*)>", commit.message)
        accepted = known.union(map(str.lower, signatures if policy.sign_off else ()))
        if commit.email.lower() not in accepted:
            lack = "has not signed off" if policy.sign_off else "is no contributor, and wrote"
            yield Finding("sign-off", f"{commit.email} {lack} {commit.id[:10]}.")


def _contributors(change: Change, path: str) -> set[str]:
    subject = f"{path} of the base"
    if (data := change.in_base(path, document.MAX_BYTES)) is None:
        raise BazelwheelError(subject, "does not exist", "Correct `contributors` in the policy.")
    listed = re.sub(r"(?m)^\s*#.*", "", document.decode(data, subject))
    return set(EMAIL.findall(listed.lower()))


def _tests(change: Change, policy: Policy, description: str) -> Iterator[Finding]:
    if re.search(r"(?im)^no-tests: *\S", description):
        return
    edited = [file for file in change.files if file.new_path and file.lines]
    if any(patterns.matches(policy.tests, file.path) for file in edited):
        return
    for file in edited:
        is_code = patterns.matches(policy.code, file.path) and not policy.is_doc(file.path)
        if is_code and not (edits.only_spacing(change, file) or edits.only_comments(change, file)):
            yield Finding("tests-missing", "This code changes, and no test does.", file.path)
            return


def _is_cosmetic(change: Change, policy: Policy) -> bool:
    if any(file.old_path != file.new_path or not file.lines for file in change.files):
        return False
    if all(edits.only_spacing(change, file) for file in change.files):
        return True
    return sum(file.lines for file in change.files) <= 2 * policy.typo_lines and all(
        policy.is_doc(file.path) or edits.only_comments(change, file) for file in change.files
    )


def _contents(change: Change, file: File, policy: Policy) -> Iterator[Finding]:
    (old, new), blob = change.texts(file), change.after[file.path]
    if new is None:
        is_new_data = blob != change.before.get(file.old_path or "") and not file.lines
        if is_new_data and blob.size > policy.max_binary_size:
            yield Finding("large-binary", f"This file has {markup.size(blob.size)}.", file.path)
        return
    earlier = collections.Counter(filter(_CONFLICT.match, (old or "").split("\n")))
    for number, line in enumerate(new.split("\n"), 1):
        earlier[line] -= 1
        if earlier[line] < 0 and _CONFLICT.match(line):
            yield Finding("conflict-marker", "This is a conflict marker.", file.path, number)
            break
    header, start = policy.license_header, "\n".join(new.split("\n")[:_HEADER_LINES])
    is_new_code = not file.old_path and new.strip() and patterns.matches(policy.code, file.path)
    if header and is_new_code and not header.search(start):
        message = f"This new file has no header that matches {header.pattern}"
        yield Finding("license-header", message, file.path, 1)


def _case_collisions(change: Change) -> Iterator[Finding]:
    """Also with what the base has gained since, and among folders."""
    if not (added := [path for path in change.after if path not in change.before]):
        return
    others = {*change.repository.tree(change.base), *change.after}
    others -= {*change.before.keys() - change.after.keys(), *added}
    spellings = {_folded(prefix): prefix for path in others for prefix in _prefixes(path)}
    for path in added:
        for prefix in _prefixes(path):
            if (rival := spellings.setdefault(_folded(prefix), prefix)) != prefix:
                yield Finding(
                    "case-collision", f"{prefix} differs only by case from {rival}.", path
                )
                break


def _prefixes(path: str) -> Iterator[str]:
    return (path[: end.start()] for end in re.finditer("/|$", path))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.casefold())
