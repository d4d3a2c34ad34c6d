"""The source files that setuptools would copy into the wheel: modules and package data."""

import fnmatch
import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bazelwheel.migrate import folders, project_fields
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools.layout import Layout, Place
from bazelwheel.migrate.static.values import first_unknown, strings_in
from bazelwheel.settings.document import read_text

_ALWAYS_DATA = ("*.pyi", "py.typed")


def shipped(
    plan: Plan, layout: Layout, arguments: Mapping[str, Any], in_sdist: set[Path]
) -> dict[Path, Place]:
    """Of `in_sdist`, the files within a package ship as its data."""
    found: dict[Path, Place] = {}
    located = {name: layout.locate(name) for name in layout.packages}
    packages = {folder for folder, _ in located.values()}
    by_package: dict[Path | None, list[Path]] = {}
    for file in in_sdist:
        by_package.setdefault(next((p for p in file.parents if p in packages), None), []).append(
            file
        )
    wanted, unwanted = (
        _patterns(plan, arguments, key) for key in ("package_data", "exclude_package_data")
    )
    for name, (folder, place) in located.items():
        if not (folder.is_dir() and plan.tree.holds(folder)):
            _report_absent(plan, f"package {name}", folder)
            continue
        patterns = [*_ALWAYS_DATA, *wanted.get("", ()), *wanted.get(name, ())]
        data = [file for pattern in patterns for file in folders.glob(folder, pattern)]
        data = _without(
            [*data, *by_package.get(folder, ())],
            folder,
            [*unwanted.get("", ()), *unwanted.get(name, ())],
        )
        modules = [
            file for file in folders.glob(folder, "*.py") if file != layout.folder / "setup.py"
        ]
        found |= {file: place for file in [*modules, *data] if file.is_relative_to(place.root)}
    for name in layout.modules:
        package, _, module = name.rpartition(".")
        folder, place = layout.locate(package)
        if (file := folder / f"{module}.py").is_file() and plan.tree.holds(file):
            found |= dict.fromkeys(
                [file, *filter(Path.is_file, [folder / "__init__.py"] if package else [])], place
            )
        else:
            _report_absent(plan, f"module {name}", file)
    return found


def _report_absent(plan: Plan, subject: str, path: Path) -> None:
    shown = folders.relative(path, plan.tree.folder)
    plan.left_out.append(
        f"The {subject}: there is no {shown} in the workspace. If setup.py makes it, do that with"
        " `py_generate` or a genrule, and give the result a place with the rule's `files`."
    )


def _patterns(plan: Plan, arguments: Mapping[str, Any], key: str) -> dict[str, list[str]]:
    table = arguments.get(key) or {}
    if missing := first_unknown(table):
        plan.left_out.append(f"The part of `{key}` that depends on {missing.origin}.")
    pairs = table.items() if isinstance(table, dict) else ()
    return {"" if name == "*" else name: strings_in(patterns) for name, patterns in pairs}


def _without(files: Iterable[Path], folder: Path, patterns: list[str]) -> list[Path]:
    names = {file: folders.relative(file, folder) for file in files}
    return [file for file in names if not any(fnmatch.fnmatch(names[file], p) for p in patterns)]


def sdist_files(folder: Path, sources: Iterable[Path], uses_git: bool) -> set[Path]:
    """The files that MANIFEST.in leaves, starting from the sources of the extensions."""
    files = {*filter(Path.is_file, sources), *(_tracked(folder) if uses_git else ())}
    manifest = folder / "MANIFEST.in"
    for line in project_fields.lines(read_text(manifest)) if manifest.is_file() else ():
        command, *words = line.split()
        matches = {file for each in _globs(command, words) for file in folders.glob(folder, each)}
        files = files | matches if command.endswith(("include", "graft")) else files - matches
    return files


def _globs(command: str, words: list[str]) -> list[str]:
    if command in ("graft", "prune"):
        return [f"{word.rstrip('/')}/**/{name}" for word in words for name in ("*", ".*")]
    if command.startswith("recursive-"):
        return [f"{words[0].rstrip('/')}/**/{pattern}" for pattern in words[1:]]
    return [f"**/{word}" for word in words] if command.startswith("global-") else words


def _tracked(folder: Path) -> list[Path]:
    """setuptools-scm adds every file that git tracks."""
    if not (git := shutil.which("git")):
        return []
    listing = subprocess.run([git, "ls-files", "-z"], cwd=folder, capture_output=True).stdout
    return list(filter(Path.is_file, (folder / os.fsdecode(n) for n in listing.split(b"\0"))))
