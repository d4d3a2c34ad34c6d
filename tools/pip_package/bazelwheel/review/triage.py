"""The labels and the checks of a change that need only git, and run none of the change's code."""

import collections
import re
import unicodedata
from collections.abc import Iterator

from bazelwheel import markup
from bazelwheel.errors import BazelwheelError
from bazelwheel.review import cosmetic, patterns
from bazelwheel.review.change import Change, ChangedFile
from bazelwheel.review.objections import Objection
from bazelwheel.review.policy import Policy
from bazelwheel.settings import document

LABEL_PREFIXES = ("size/", "component/")
"""Every label that `choose_labels` returns starts with one of these."""

_MAX_LABEL_LENGTH = 50  # GitHub accepts no longer label.
_MAX_COMPONENT_LABELS = 10
_HEADER_LINES = 30
_EMAIL = re.compile(r"[\w.+\[\]-]{1,64}@[\w-]+(?:\.[\w-]+)*")
_SIGNED_OFF_BY = re.compile(r"(?im)^signed-off-by:[^<\n]*<([^>\n]*)>")
_UNFINISHED = re.compile(r"(?i)\W*wip\b|(fixup|squash|amend)! ")
# This matches the parts of a description that say nothing about the change: trailers such as
# "Change-Id:", and the HTML comments, headings and check boxes of a pull request template.
_BOILERPLATE = re.compile(r"(?ms)<!--.*?(-->|\Z)|^((?!\A)\w+(-\w+)+: |#+ |[-*] \[.\] )[^\n]*")
_CONFLICT_MARKER = re.compile(r"(<{7}|>{7})( |\r?$)")


def choose_labels(change: Change, policy: Policy) -> list[str]:
    """Returns the label for the change's size, and those of the components it touches most."""
    lines = sum(file.changed_lines for file in change.files)
    sizes_reached = [(start, name) for name, start in policy.sizes.items() if start <= lines]
    labels = [f"size/{max(sizes_reached)[1]}"] if sizes_reached else []
    counts = collections.Counter(
        name for path in change.paths for name in _components_of(path, policy)
    )
    labels += sorted(f"component/{name}" for name, _ in counts.most_common(_MAX_COMPONENT_LABELS))
    return [markup.plain(label)[:_MAX_LABEL_LENGTH].rstrip() for label in labels]


def _components_of(path: str, policy: Policy) -> list[str]:
    if policy.components:
        return [name for name, paths in policy.components.items() if patterns.matches(paths, path)]
    top, slash, _ = path.partition("/")
    if policy.is_doc(path) and not top.startswith("."):
        return ["docs"]
    return [top] if slash else []


def check(change: Change, policy: Policy, pull_request_text: str) -> Iterator[Objection]:
    """Yields the findings about the change's description, its authors and its files."""
    messages = [commit.message for commit in change.commits]
    yield from _check_description(pull_request_text, messages, policy)
    yield from _check_sign_off(change, policy)
    if cosmetic.is_cosmetic(change, policy):
        yield Objection("cosmetic", "The change is only cosmetic.", change.files[0].path)
    yield from _check_for_tests(change, policy, "\n".join([pull_request_text, *messages]))
    for file in change.files:
        if file.new_path:
            yield from _check_file(change, file, policy)
    yield from _check_case_collisions(change)
    if change.fork != change.base:
        for path in change.repository.conflicts(change.base, change.head):
            yield Objection("base-conflict", "This file conflicts with the base.", path)


def _check_description(
    pull_request_text: str, messages: list[str], policy: Policy
) -> Iterator[Objection]:
    # A squash merge keeps only the pull request's text, so its commits may be marked unfinished.
    for text in [pull_request_text] if pull_request_text else messages:
        if _UNFINISHED.match(text):
            title = text.splitlines()[0][:100]
            yield Objection("description", f"This is marked unfinished: {title}")
    length = max(_count_letters(pull_request_text), sum(map(_count_letters, set(messages))))
    if length < policy.min_description:
        counts = f"{length} letters and digits, and needs at least {policy.min_description}"
        yield Objection("description", f"The description has {counts}.")


def _count_letters(text: str) -> int:
    """Counts the letters and digits outside boilerplate.

    A wide character, as in Chinese, counts as three, because it says about as much.
    """
    letters = filter(str.isalnum, _BOILERPLATE.sub("", text))
    return sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters)


def _check_sign_off(change: Change, policy: Policy) -> Iterator[Objection]:
    if not (policy.sign_off or policy.contributors):
        return
    contributors = _read_contributors(change, policy.contributors) if policy.contributors else set()
    for commit in change.commits:
        signers = _SIGNED_OFF_BY.findall(commit.message) if policy.sign_off else []
        if commit.email.lower() in contributors.union(map(str.lower, signers)):
            continue
        if policy.sign_off:
            message = f"{commit.email} has not signed off commit {commit.id[:10]}."
        else:
            message = (
                f"{commit.email} wrote commit {commit.id[:10]}, and is not a listed contributor."
            )
        yield Objection("sign-off", message)


def _read_contributors(change: Change, path: str) -> set[str]:
    """Returns the email addresses in a file of the base, in lower case."""
    subject = f"{path} of the base"
    if (data := change.read_from_base(path, document.MAX_BYTES)) is None:
        raise BazelwheelError(subject, "does not exist", "Correct `contributors` in the policy.")
    without_comments = re.sub(r"(?m)^\s*#.*", "", document.decode(data, subject))
    return set(_EMAIL.findall(without_comments.lower()))


def _check_for_tests(change: Change, policy: Policy, description: str) -> Iterator[Objection]:
    if re.search(r"(?im)^no-tests: *\S", description):
        return
    edited = [file for file in change.files if file.new_path and file.changed_lines]
    if any(patterns.matches(policy.tests, file.path) for file in edited):
        return
    for file in edited:
        is_code = patterns.matches(policy.code, file.path) and not policy.is_doc(file.path)
        if is_code and cosmetic.may_change_behaviour(change, file):
            message = "This source file is changed, but no test is added or edited."
            yield Objection("tests-missing", message, file.path)
            return


def _check_file(change: Change, file: ChangedFile, policy: Policy) -> Iterator[Objection]:
    """Checks a file that exists after the change for its size, conflict markers and header."""
    old_text, new_text = change.texts(file)
    if new_text is None:
        blob = change.after[file.path]
        # A text file that was too large to read gets here too, but git has counted its lines.
        is_new_binary = blob != change.before.get(file.old_path or "") and not file.changed_lines
        if is_new_binary and blob.size > policy.max_binary_size:
            message = f"This binary file is {markup.size(blob.size)}, which is over the limit."
            yield Objection("large-binary", message, file.path)
        return
    if line := _first_new_conflict_marker(old_text or "", new_text):
        yield Objection("conflict-marker", "This is a conflict marker.", file.path, line)
    header, start = policy.license_header, "\n".join(new_text.split("\n")[:_HEADER_LINES])
    is_new_code = (
        not file.old_path and new_text.strip() and patterns.matches(policy.code, file.path)
    )
    if header and is_new_code and not header.search(start):
        message = f"This new file has no header that matches {header.pattern}"
        yield Objection("license-header", message, file.path, 1)


def _first_new_conflict_marker(old_text: str, new_text: str) -> int | None:
    """Returns the line number of the first conflict marker that the old text did not have."""
    old_markers = collections.Counter(filter(_CONFLICT_MARKER.match, old_text.split("\n")))
    for number, line in enumerate(new_text.split("\n"), 1):
        if _CONFLICT_MARKER.match(line):
            if not old_markers[line]:
                return number
            old_markers[line] -= 1
    return None


def _check_case_collisions(change: Change) -> Iterator[Objection]:
    """Finds added files and folders whose path differs from another one only by case.

    The other path may also be one that the base has gained since the change branched off.
    """
    if not (added := [path for path in change.after if path not in change.before]):
        return
    removed = change.before.keys() - change.after.keys()
    existing = {*change.repository.tree(change.base), *change.after} - {*removed, *added}
    spellings = {_fold_case(prefix): prefix for path in existing for prefix in _prefixes(path)}
    for path in added:
        for prefix in _prefixes(path):
            if (other := spellings.setdefault(_fold_case(prefix), prefix)) != prefix:
                message = f"{prefix} differs only by case from {other}."
                yield Objection("case-collision", message, path)
                break


def _prefixes(path: str) -> Iterator[str]:
    """Yields "a", "a/b" and "a/b/c" for the path "a/b/c"."""
    return (path[: end.start()] for end in re.finditer("/|$", path))


def _fold_case(path: str) -> str:
    # macOS also ignores whether an accented letter is written as one code point or as two.
    return unicodedata.normalize("NFC", path.casefold())
