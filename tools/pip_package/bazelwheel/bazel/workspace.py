"""Where a Bazel workspace begins, and what its own files say."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.errors import UsageError

MARKERS = ("WORKSPACE.bazel", "WORKSPACE", "MODULE.bazel", "REPO.bazel")
_MODULE_DEPENDENCY = re.compile(r"""(?m)^\s*bazel_dep\([^)]*\bname\s*=\s*["']bazelwheel["']""")
_LOADED_LABEL = re.compile(r"""(?m)^(?:include|load)\(\s*["']([^"']+)""")
_OWN_NAME = re.compile(r"""(?m)^workspace\(\s*name\s*=\s*["']([^"']+)""")
_COMMENT = re.compile(r"(?m)^\s*#.*")


def enclosing(folder: Path) -> Path | None:
    """Returns the root of the workspace that `folder` is in, or None if it is in none."""
    folder = folder.resolve()
    roots = (
        root for root in (folder, *folder.parents) if any((root / m).is_file() for m in MARKERS)
    )
    return next(roots, None)


def require(folder: Path) -> Path:
    """Returns the root of the workspace that `folder` is in, and fails if it is in none."""
    if root := enclosing(folder):
        return root
    raise UsageError(
        folder.absolute(), "is not in a Bazel workspace", "Run `bazelwheel init` there."
    )


def module_text(root: Path) -> str:
    """Returns the text of MODULE.bazel and the files that it includes, without comment lines."""
    return _text_with_loads(root, ["MODULE.bazel"])


def workspace_text(root: Path) -> str:
    """Returns the text of WORKSPACE and the local macros that it loads, without comment lines."""
    return _text_with_loads(root, ["WORKSPACE.bazel", "WORKSPACE", "WORKSPACE.bzlmod"])


def _text_with_loads(root: Path, names: list[str]) -> str:
    texts: dict[str, str] = {}
    own_names = {""}
    while names:
        if (name := names.pop()) not in texts and os.path.isfile(root / name):
            texts[name] = _COMMENT.sub("", (root / name).read_text("utf-8-sig", errors="replace"))
            own_names.update(_OWN_NAME.findall(texts[name]))
            for label in _LOADED_LABEL.findall(texts[name]):
                repository, is_absolute, path = label.partition("//")
                if not is_absolute:
                    names.append(posixpath.join(posixpath.dirname(name), label.lstrip(":")))
                elif repository.lstrip("@") in own_names:
                    names.append(path.replace(":", "/").lstrip("/"))
    return "\n".join(texts.values())


def depends_on_module(root: Path) -> bool:
    """Whether MODULE.bazel has a bazel_dep on bazelwheel."""
    return bool(_MODULE_DEPENDENCY.search(module_text(root)))


def calls_our_macro(root: Path) -> bool:
    """Whether a WORKSPACE file, or a macro that it loads, declares bazelwheel's repositories."""
    return "bazelwheel_dependencies" in workspace_text(root)


def is_set_up(root: Path) -> bool:
    """Whether MODULE.bazel or WORKSPACE declares bazelwheel's repositories."""
    return depends_on_module(root) or calls_our_macro(root)


def flags_always_on(root: Path) -> list[str]:
    """Returns the flags that .bazelrc applies without any --config, with their configs expanded."""
    lines = list(rc_lines(root / ".bazelrc", root))
    always = [word for command, *words in lines if ":" not in command for word in words]
    return list(_expand_configs(always, lines))


def build_flags(root: Path, flags: Sequence[str]) -> list[str]:
    """Returns the `build` flags of .bazelrc followed by `flags`, with all configs expanded.

    `bazel query` would read neither the `build` lines nor their configs by itself.
    """
    lines = list(rc_lines(root / ".bazelrc", root))
    always = [word for line in lines if line[0] == "build" for word in line[1:]]
    return list(_expand_configs([*always, *flags], lines))


def _expand_configs(
    words: Sequence[str], lines: Sequence[list[str]], active: frozenset[str] = frozenset()
) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if "--config" not in (before, word.partition("=")[0]):
            yield word
        elif word != "--config" and (name := word.removeprefix("--config=")) not in active:
            kinds = (f"build:{name}", f"common:{name}")
            defined = [each for line in lines if line[0] in kinds for each in line[1:]]
            yield from _expand_configs(defined, lines, active | {name})


def rc_lines(bazelrc: Path, root: Path) -> Iterator[list[str]]:
    """Yields the words of each line of an rc file and of the files that it imports."""
    return (words for _, lines in rc_files(bazelrc, root, optional=True) for words in lines)


def rc_files(bazelrc: Path, root: Path, optional: bool) -> Iterator[tuple[Path, list[list[str]]]]:
    """Yields an rc file and each file that it imports, with their lines split into words.

    `optional` says whether to follow `try-import` too. A file that is absent has no lines.
    """
    pending, seen = [bazelrc], set()
    while pending:
        file = Path(os.path.normpath(pending.pop()))
        if file.resolve() in seen:
            continue
        seen.add(file.resolve())
        text = file.read_text("utf-8", errors="replace") if os.path.isfile(file) else ""
        lines = list(filter(None, map(_words, text.replace("\\\n", "").splitlines())))
        for kind, *names in lines:
            if kind == "import" or (optional and kind == "try-import"):
                pending += [root / name.replace("%workspace%", ".") for name in names]
        yield file, [words for words in lines if words[0] not in ("import", "try-import")]


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:  # Bazel lets a quote run to the end of the line.
        return line.split()
