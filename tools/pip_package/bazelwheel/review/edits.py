"""Whether the edit of a file can change what it does. In doubt, it can."""

import ast
import re
import warnings

from bazelwheel.review.change import Change, File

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
