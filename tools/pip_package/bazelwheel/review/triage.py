"""The checks that need only git, and run nothing of the change.

Whether the edit of a file can change what it does. In doubt, it can.
"""

import ast
import collections
import re
import unicodedata
import warnings
from collections.abc import Iterator

from bazelwheel import markup
from bazelwheel.errors import BazelwheelError
from bazelwheel.review import patterns
from bazelwheel.review.change import Change, File
from bazelwheel.review.objections import Objection
from bazelwheel.review.policy import Policy
from bazelwheel.settings import document

EMAIL = re.compile(r"[\w.+\[\]-]{1,64}@[\w-]+(?:\.[\w-]+)*")
_HEADER_LINES = 30
_UNFINISHED = re.compile(r"(?i)\W*wip\b|(fixup|squash|amend)! ")
# Trailers, and what a template for pull requests leaves behind.
_BOILERPLATE = re.compile(r"(?ms)<!--.*?(-->|\Z)|^((?!\A)\w+(-\w+)+: |#+ |[-*] \[.\] )[^\n]*")
_CONFLICT = re.compile(r"(<{7}|>{7})( |\r?$)")


def check(change: Change, policy: Policy, pull_request_text: str) -> Iterator[Objection]:
    messages = [commit.message for commit in change.commits]
    yield from _description(pull_request_text, messages, policy)
    yield from _sign_off(change, policy)
    if _is_cosmetic(change, policy):
        yield Objection("cosmetic", "The change is only cosmetic.", change.files[0].path)
    yield from _tests(change, policy, "\n".join([pull_request_text, *messages]))
    for file in change.files:
        if file.new_path:
            yield from _contents(change, file, policy)
    yield from _case_collisions(change)
    if change.fork != change.base:
        for path in change.repository.conflicts(change.base, change.head):
            yield Objection("base-conflict", "This file conflicts with the base.", path)


def _description(
    pull_request_text: str, messages: list[str], policy: Policy
) -> Iterator[Objection]:
    """A squashed pull request keeps only its own text, so that speaks for its commits."""
    for text in [pull_request_text] if pull_request_text else messages:
        if _UNFINISHED.match(text):
            yield Objection(
                "description", f"This is marked unfinished: {text.splitlines()[0][:100]}"
            )
    length = max(_length(pull_request_text), sum(map(_length, set(messages))))
    if length < policy.min_description:
        counts = f"{length} letters and digits, and needs {policy.min_description}"
        yield Objection("description", f"The description has {counts}.")


def _length(text: str) -> int:
    """An ideograph says about as much as three letters."""
    letters = filter(str.isalnum, _BOILERPLATE.sub("", text))
    return sum(3 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters)


def _sign_off(change: Change, policy: Policy) -> Iterator[Objection]:
    if not (policy.sign_off or policy.contributors):
        return
    known = _contributors(change, policy.contributors) if policy.contributors else set()
    for commit in change.commits:
        signatures = re.findall(r"(?im)^signed-off-by:[^<\n]*<([^>\n]*)>", commit.message)
        accepted = known.union(map(str.lower, signatures if policy.sign_off else ()))
        if commit.email.lower() not in accepted:
            lack = "has not signed off" if policy.sign_off else "is no contributor, and wrote"
            yield Objection("sign-off", f"{commit.email} {lack} {commit.id[:10]}.")


def _contributors(change: Change, path: str) -> set[str]:
    subject = f"{path} of the base"
    if (data := change.in_base(path, document.MAX_BYTES)) is None:
        raise BazelwheelError(subject, "does not exist", "Correct `contributors` in the policy.")
    listed = re.sub(r"(?m)^\s*#.*", "", document.decode(data, subject))
    return set(EMAIL.findall(listed.lower()))


def _tests(change: Change, policy: Policy, description: str) -> Iterator[Objection]:
    if re.search(r"(?im)^no-tests: *\S", description):
        return
    edited = [file for file in change.files if file.new_path and file.lines]
    if any(patterns.matches(policy.tests, file.path) for file in edited):
        return
    for file in edited:
        is_code = patterns.matches(policy.code, file.path) and not policy.is_doc(file.path)
        if is_code and not (only_spacing(change, file) or only_comments(change, file)):
            yield Objection("tests-missing", "This code changes, and no test does.", file.path)
            return


def _is_cosmetic(change: Change, policy: Policy) -> bool:
    if any(file.old_path != file.new_path or not file.lines for file in change.files):
        return False
    if all(only_spacing(change, file) for file in change.files):
        return True
    return sum(file.lines for file in change.files) <= 2 * policy.typo_lines and all(
        policy.is_doc(file.path) or only_comments(change, file) for file in change.files
    )


def _contents(change: Change, file: File, policy: Policy) -> Iterator[Objection]:
    (old, new), blob = change.texts(file), change.after[file.path]
    if new is None:
        is_new_data = blob != change.before.get(file.old_path or "") and not file.lines
        if is_new_data and blob.size > policy.max_binary_size:
            yield Objection("large-binary", f"This file has {markup.size(blob.size)}.", file.path)
        return
    earlier = collections.Counter(filter(_CONFLICT.match, (old or "").split("\n")))
    for number, line in enumerate(new.split("\n"), 1):
        earlier[line] -= 1
        if earlier[line] < 0 and _CONFLICT.match(line):
            yield Objection("conflict-marker", "This is a conflict marker.", file.path, number)
            break
    header, start = policy.license_header, "\n".join(new.split("\n")[:_HEADER_LINES])
    is_new_code = not file.old_path and new.strip() and patterns.matches(policy.code, file.path)
    if header and is_new_code and not header.search(start):
        message = f"This new file has no header that matches {header.pattern}"
        yield Objection("license-header", message, file.path, 1)


def _case_collisions(change: Change) -> Iterator[Objection]:
    """Also with what the base has gained since, and among folders."""
    if not (added := [path for path in change.after if path not in change.before]):
        return
    others = {*change.repository.tree(change.base), *change.after}
    others -= {*change.before.keys() - change.after.keys(), *added}
    spellings = {_folded(prefix): prefix for path in others for prefix in _prefixes(path)}
    for path in added:
        for prefix in _prefixes(path):
            if (rival := spellings.setdefault(_folded(prefix), prefix)) != prefix:
                yield Objection(
                    "case-collision", f"{prefix} differs only by case from {rival}.", path
                )
                break


def _prefixes(path: str) -> Iterator[str]:
    return (path[: end.start()] for end in re.finditer("/|$", path))


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path.casefold())


_PYTHON = (".py", ".pyi", ".bzl", ".bazel", "BUILD")
_LIKE_C = (".c", ".cc", ".cpp", ".cu", ".cuh", ".cxx", ".h", ".hh", ".hpp", ".java", ".proto")
_PROSE = (".md", ".rst")
_HASH_COMMENTS = (".toml", ".sh", ".yml", ".yaml")
# A directive ends with its line, and a space can turn a macro's parameters into its body.
_C_TOKEN = re.compile(
    r"""(?m)/\*(?s:.*?)(?:\*/|\Z)|//.*|#(?:.*\\\r?\n)*.*"""
    r"""|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\w+|[-+<>&|=]+|\S"""
)


def only_spacing(change: Change, file: File) -> bool:
    old, new = change.texts(file)
    if old is None or new is None or "".join(old.split()) != "".join(new.split()):
        return False
    if file.path.endswith(_PROSE):
        return old.split() == new.split()
    return _is_alike(file.path, old, new)


def only_comments(change: Change, file: File) -> bool:
    """Docstrings too, and the spacing of a language that ignores it."""
    old, new = change.texts(file)
    return old is not None and new is not None and _is_alike(file.path, old, new)


def _is_alike(path: str, old: str, new: str) -> bool:
    return (before := _meaning(path, old)) is not None and before == _meaning(path, new)


def _meaning(path: str, text: str) -> object:
    if path.endswith(_PYTHON):
        return _syntax(text)
    if path.endswith(_LIKE_C) and 'R"' not in text:  # A raw string can hold anything.
        return [each.rstrip() for each in _C_TOKEN.findall(text) if each[:2] not in ("//", "/*")]
    comment = r"\s*#(?!!)" if path.endswith(_HASH_COMMENTS) else r"\s*// "
    lines = filter(None, map(str.rstrip, text.split("\n")))
    return [line for line in lines if not re.match(comment, line)]


def _syntax(source: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(body := getattr(node, "body", None), list):
                body[:] = [each for each in body if not _is_docstring(each)]
        return ast.dump(tree)
    except (MemoryError, RecursionError, SyntaxError, ValueError):
        return None


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
