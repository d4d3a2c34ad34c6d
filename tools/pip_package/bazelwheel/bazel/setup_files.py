"""Finds the files that set a workspace up, such as MODULE.bazel, and all that they refer to.

No query tells what a repository rule or an rc file reads, so these files are searched as text. A
string in them counts as a reference only if there is such a file or package.
"""

import dataclasses
import os
import re
from collections.abc import Iterator
from pathlib import Path

from bazelwheel.bazel import workspace
from bazelwheel.bazel.graph import Label, is_file

_STARLARK = (*workspace.MARKERS, "WORKSPACE.bzlmod")
_OTHERS = (".bazelignore", ".bazeliskrc", ".bazelversion", "MODULE.bazel.lock", "tools/bazel")
_STRING = re.compile(r"""(["'])([^"'\n]+)\1""")
_OWN_NAME = re.compile(r"""\b(?:module|workspace)\(\s*name\s*=\s*["']([\w.-]+)""")
_LOCAL_PATH = re.compile(
    r"""local_(?:repository|path_override)\s*[(,](?:[^()]|\([^()]*\))*?\bpath\s*=\s*["']([^"'\n]+)"""
)
_MAY_LOAD = re.compile(r"\.(bzl|bazel|tpl|BUILD)$|^BUILD(\.|$)")


@dataclasses.dataclass
class Setup:
    """The set-up files, relative to the workspace, and the targets that they name."""

    files: set[Path] = dataclasses.field(default_factory=set)
    targets: set[Label] = dataclasses.field(default_factory=set)
    outside: set[str] = dataclasses.field(default_factory=set)
    """The paths of local repositories that lie outside the workspace."""


def find(root: Path) -> Setup:
    """Reads the set-up of the workspace at `root`."""
    setup = Setup({Path(name) for name in _OTHERS if (root / name).is_file()})
    pending = [Path(name) for name in _STARLARK if (root / name).is_file()]
    own_names = {name for file in pending for name in _OWN_NAME.findall(_text(root / file))}
    for word in _rc_words(root, setup):
        _add(setup, root, word, "")
    in_local_repositories: set[Path] = set()
    while pending:
        file = pending.pop()
        setup.files.add(file)
        text = re.sub(r"(?m)^\s*#.*", "", _text(root / file))
        for _, string in _STRING.findall(text):
            repository, _, rest = string.partition("//")
            string = f"//{rest}" if repository.lstrip("@") in own_names else string
            if file in in_local_repositories and not repository.startswith("@"):
                continue
            new_file = _add(setup, root, string, _package_of(root, file))
            if new_file and _may_load(new_file):
                pending.append(new_file)
        for path in _LOCAL_PATH.findall(text):
            # A local repository's BUILD files may in turn name targets of the workspace.
            inner = list(filter(_may_load, _add_repository(setup, root, path)))
            in_local_repositories.update(inner)
            pending += inner
    return setup


def files_below(root: Path, folder: Path) -> Iterator[Path]:
    """Yields a folder's files, without version control, byte code or links to Bazel's outputs."""
    for parent, folders, names in os.walk(root / folder, followlinks=True):
        folders[:] = [name for name in folders if _is_worth_entering(Path(parent, name))]
        yield from (
            file.relative_to(root) for name in names if (file := Path(parent, name)).is_file()
        )


def _may_load(file: Path) -> bool:
    return bool(_MAY_LOAD.search(file.name))


def _is_worth_entering(folder: Path) -> bool:
    if not folder.is_symlink():
        return folder.name not in (".git", "__pycache__")
    loops = any(above.resolve().is_relative_to(folder.resolve()) for above in folder.parents)
    return not (loops or folder.name.startswith("bazel-"))


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace")


def _package_of(root: Path, file: Path) -> str:
    folders = (parent.as_posix() for parent in file.parents[:-1])
    return next((folder for folder in folders if Label(folder, "").build_file(root)), "")


def _rc_words(root: Path, setup: Setup) -> Iterator[str]:
    """Yields the words of .bazelrc and its imports that may be labels, and records those files.

    A `try-import` is skipped, because such a file is for one machine and may hold credentials.
    """
    for file, lines in workspace.rc_files(root / ".bazelrc", root, optional=False):
        if file.is_relative_to(root) and file.is_file():
            setup.files.add(file.relative_to(root))
        for word in (word for words in lines for word in words[1:]):
            for part in re.split(r"[=, ]", word):
                yield re.sub(r"^--(no)?(?=@*//)", "", part)


def _add(setup: Setup, root: Path, text: str, package: str) -> Path | None:
    """Records what the label `text` names. Returns the file if it is one that we had not seen."""
    label = Label.parse(text, package)
    if not label or not (build_file := label.build_file(root)):
        return None
    setup.files.add(build_file)
    if not is_file(root, label.path):
        setup.targets.add(label)
    elif label.path not in setup.files:
        setup.files.add(label.path)
        return label.path
    return None


def _add_repository(setup: Setup, root: Path, path: str) -> set[Path]:
    """Records the files of a local repository, and returns those that we had not seen."""
    folder = Path(os.path.normpath(root / path))
    if folder == root or not folder.is_dir() or (folder / "tools/pip_package/defs.bzl").is_file():
        return set()  # bazelwheel gives Bazel its own copy of itself.
    if not folder.is_relative_to(root) or os.path.isabs(path):
        setup.outside.add(path)
        return set()
    new = set(files_below(root, folder.relative_to(root))) - setup.files
    setup.files |= new
    return new
