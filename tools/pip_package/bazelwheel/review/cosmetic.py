"""Recognizes edits that touch only white space or comments, and so cannot change behaviour.

When in doubt, such as for a file that does not parse, an edit counts as a real one.
"""

import ast
import re
import warnings

from bazelwheel.review.change import Change, ChangedFile
from bazelwheel.review.policy import Policy

# Each of these lists the endings of the file names that are compared in one way.
_PYTHON_SYNTAX = (".py", ".pyi", ".bzl", ".bazel", "BUILD")
_C_SYNTAX = (".c", ".cc", ".cpp", ".cu", ".cuh", ".cxx", ".h", ".hh", ".hpp", ".java", ".proto")
_PROSE = (".md", ".rst")
_HASH_COMMENTS = (".toml", ".sh", ".yml", ".yaml")
# This matches a comment, a preprocessor directive, a string, a character, a word or an operator.
# A directive is one token because its spacing matters: it ends with its line, and a space can turn
# the parameters of a macro into its body.
_C_TOKEN = re.compile(
    r"""(?m)/\*(?s:.*?)(?:\*/|\Z)|//.*|#(?:.*\\\r?\n)*.*"""
    r"""|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\w+|[-+<>&|=]+|\S"""
)


def is_cosmetic(change: Change, policy: Policy) -> bool:
    """Returns whether the whole change edits only white space, or only fixes a few typos."""
    if any(file.old_path != file.new_path or not file.changed_lines for file in change.files):
        return False
    if all(_changes_only_spacing(change, file) for file in change.files):
        return True
    # git counts an edited line twice, once as removed and once as added.
    is_small = sum(file.changed_lines for file in change.files) <= 2 * policy.typo_lines
    return is_small and all(
        policy.is_doc(file.path) or _changes_only_comments(change, file) for file in change.files
    )


def may_change_behaviour(change: Change, file: ChangedFile) -> bool:
    """Returns whether the edit of a file goes beyond white space, comments and docstrings."""
    return not (_changes_only_spacing(change, file) or _changes_only_comments(change, file))


def _changes_only_spacing(change: Change, file: ChangedFile) -> bool:
    old, new = change.texts(file)
    if old is None or new is None or "".join(old.split()) != "".join(new.split()):
        return False
    if file.path.endswith(_PROSE):
        return old.split() == new.split()
    # White space can matter in code, as in Python's indentation or inside a string.
    return _is_same_code(file.path, old, new)


def _changes_only_comments(change: Change, file: ChangedFile) -> bool:
    """Returns whether only comments, docstrings or spacing that the language ignores differ."""
    old, new = change.texts(file)
    return old is not None and new is not None and _is_same_code(file.path, old, new)


def _is_same_code(path: str, old: str, new: str) -> bool:
    old_code = _code_without_comments(path, old)
    return old_code is not None and old_code == _code_without_comments(path, new)


def _code_without_comments(path: str, text: str) -> object:
    """Returns a value that is equal for texts with the same code, or None if it does not parse."""
    if path.endswith(_PYTHON_SYNTAX):
        return _syntax_tree_without_docstrings(text)
    # A C++ raw string can hold text that looks like a comment, so such a file is compared by line.
    if path.endswith(_C_SYNTAX) and 'R"' not in text:
        return [token.rstrip() for token in _C_TOKEN.findall(text) if token[:2] not in ("//", "/*")]
    comment = r"\s*#(?!!)" if path.endswith(_HASH_COMMENTS) else r"\s*// "
    lines = filter(None, map(str.rstrip, text.split("\n")))
    return [line for line in lines if not re.match(comment, line)]


def _syntax_tree_without_docstrings(source: str) -> str | None:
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
