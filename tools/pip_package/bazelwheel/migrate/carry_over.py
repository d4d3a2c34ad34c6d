"""Runs a migration from one py_wheel target or from a setuptools project.

The whole migration is worked out first, so that bad input leaves nothing half written. Only new
files are written. Changes to existing files are returned for the user to make.
"""

import contextlib
import dataclasses
import itertools
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bazelwheel import atomic
from bazelwheel.bazel import workspace
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.migrate import folders, published, py_wheel, pyproject, wheel_rule
from bazelwheel.migrate.draft import Draft
from bazelwheel.migrate.setuptools import setup_project
from bazelwheel.migrate.source_tree import SourceTree
from bazelwheel.migrate.static.build_file import DeclaredTarget
from bazelwheel.scaffold import init
from bazelwheel.scaffold.pin import Origin
from bazelwheel.settings import table
from bazelwheel.settings.document import read, read_text

_SETUPTOOLS = "setuptools"
_MAX_FOLDERS_SEARCHED = 20_000


@dataclasses.dataclass
class Migration:
    """The result of `migrate`: what it wrote, and what is left for the user to do."""

    folder: Path
    outcome: init.Outcome
    changes: list[pyproject.Change]
    """The edits that an existing pyproject.toml needs."""
    left_out: list[str]
    """Notes on what was not carried over."""
    remarks: list[str]
    """Notes on what was carried over in a way that the user might not expect."""
    backend: str | None
    """The [build-system] table to switch to later, if the project keeps its old backend."""


def migrate(
    project: Path, origin: Origin, like: Path | None = None, wanted: str | None = None
) -> Migration:
    """Migrates the project in the folder `project`, and returns the result.

    `like` is a published wheel to take the metadata from. `wanted` is the value of --from, which
    chooses among several ways to build a wheel.
    """
    if not project.is_dir():
        raise UsageError(
            project, "is not a folder", "Name the folder with the py_wheel or setup.py."
        )
    folder = project.resolve()
    root, file = workspace.enclosing(folder), folder / "pyproject.toml"
    document = _read_pyproject(file)
    has_setuptools = _uses_setuptools(folder, document)
    draft = _work_out_draft(
        Draft(SourceTree(folder, root or folder)), document, has_setuptools, like, wanted
    )
    target = wheel_rule.add(draft, document.get("tool", {}).get("bazelwheel", {}).get("target"))

    tables = {
        "project": pyproject.project_table(draft),
        "tool.bazelwheel": pyproject.settings_table(draft, target),
        "tool.setuptools": draft.setuptools if has_setuptools else {},
    }
    tables = {name: keys for name, keys in tables.items() if keys}
    backend = init.build_system(origin)
    old_build_system = document.get("build-system")
    if not (has_setuptools or old_build_system):
        tables = {"build-system": tomllib.loads(backend)["build-system"], **tables}
    keeps_backend = "build-system" not in tables and "bazelwheel.backend" not in str(
        old_build_system
    )
    if has_setuptools and keeps_backend:
        setup_project.explain_old_build(draft, document)

    outcome, exists = init.Outcome(), os.path.lexists(file)
    _write_new_files(draft, outcome)
    outcome.write(file, pyproject.text(tables))
    _add_workspace(draft, outcome, root, origin)
    outcome.to_add |= draft.tree.snippets()
    return Migration(
        folder,
        outcome,
        pyproject.changes(document, tables) if exists else [],
        [*_unresolved_notes(draft), *dict.fromkeys(draft.left_out)],
        list(dict.fromkeys(draft.remarks)),
        backend if keeps_backend else None,
    )


def _read_pyproject(file: Path) -> dict[str, Any]:
    document = read(file) if os.path.lexists(file) else {}
    table.parse(document, file)  # This raises if [tool.bazelwheel] is invalid.
    for key in ("build-system", "project"):
        if not isinstance(document.get(key, {}), dict):
            raise BazelwheelError(file, f"{key} is not a table", f"Start it with the line [{key}].")
    return document


def _uses_setuptools(folder: Path, document: Mapping[str, Any]) -> bool:
    backend = str(document.get("build-system", {}).get("build-backend"))
    if backend.startswith("setuptools") or "setuptools" in document.get("tool", {}):
        return True
    config = folder / "setup.cfg"
    has_config = config.is_file() and re.search(
        r"(?m)^\s*\[(metadata|options)\]", read_text(config)
    )
    return (folder / "setup.py").is_file() or bool(has_config)


def _work_out_draft(
    draft: Draft,
    document: Mapping[str, Any],
    has_setuptools: bool,
    like: Path | None,
    wanted: str | None,
) -> Draft:
    """Fills in the draft from pyproject.toml, the old build and the published wheel, in order."""
    draft.project |= {
        key: value for key, value in document.get("project", {}).items() if key != "dynamic"
    }
    folder = draft.tree.folder
    target = _choose_source(draft, has_setuptools, wanted, has_wheel=bool(like))
    try:
        if target:
            py_wheel.carry(draft, target)
        else:
            setup_project.carry(draft, document)
        _keep_own_sources(draft, document)
        if like:
            published.apply(draft, like)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # The old build would reject such a value too, and can explain it better than we can.
        subject = (
            draft.tree.build_file_path(folder) if target else f"the setuptools project in {folder}"
        )
        cause = f"has a setting of the wrong type or shape ({error})"
        raise BazelwheelError(subject, cause, "Check that the old build still works.") from error
    if not (target or has_setuptools):
        draft.left_out.append(
            "Any extension modules and generated files. With no setup.py or py_wheel to read, the"
            " contents of the rule were guessed from the folders."
        )
    pyproject.drop_invalid(draft)
    if "name" not in draft.project:
        cause = f"has no name that can be read: {draft.unresolved.get('name', 'none is given')}"
        raise BazelwheelError(folder, cause, "Pass --like with a published wheel.")
    return draft


def _choose_source(
    draft: Draft, has_setuptools: bool, wanted: str | None, has_wheel: bool
) -> DeclaredTarget | None:
    """Returns the py_wheel target to migrate, or None to migrate the setuptools project.

    A project that has only a published wheel also gets None, since setuptools' way of guessing
    packages from the folders suits it.
    """
    folder = draft.tree.folder
    choices: dict[str, DeclaredTarget | None] = {
        f":{each.name}": each for each in py_wheel.targets(draft)
    }
    choices |= {_SETUPTOOLS: None} if has_setuptools else {}
    if not choices:
        if has_wheel and not wanted:
            return None
        raise _nothing_found_error(draft)
    if wanted is None and len(choices) == 1:
        return next(iter(choices.values()))
    label = wanted and draft.tree.parse_label(wanted, folder)
    local_label = f":{label[1]}" if label and label[0] == folder else None
    for key in (wanted, local_label):
        if key in choices:
            return choices[key]
    cause = f"has no {wanted} to carry over" if wanted else "has several ways to build a wheel"
    raise UsageError(folder, cause, f"Pass --from with one of: {', '.join(choices)}")


def _nothing_found_error(draft: Draft) -> UsageError:
    remedy = "Pass --like with a published wheel, or run `bazelwheel init`."
    if elsewhere := list(itertools.islice(_migratable_subfolders(draft), 5)):
        remedy = f"Name the folder that has one, such as {', '.join(elsewhere)}."
    cause = "has no setup.py or setup.cfg, and no py_wheel that can be found without running Bazel"
    return UsageError(draft.tree.folder, cause, remedy)


def _migratable_subfolders(draft: Draft) -> Iterator[str]:
    below = folders.walk(draft.tree.folder, lambda folder: not folder.name.startswith("."))
    for folder, names in itertools.islice(below, 1, _MAX_FOLDERS_SEARCHED):
        build_file = draft.tree.build_file_path(folder)
        with contextlib.suppress(BazelwheelError, OSError):
            if "setup.py" in names or (
                build_file.name in names and "py_wheel(" in read_text(build_file)
            ):
                yield folders.relative(folder, Path.cwd())


def _keep_own_sources(draft: Draft, document: Mapping[str, Any]) -> None:
    """Restores the sources that the user has already chosen in [tool.bazelwheel]."""
    settings = document.get("tool", {}).get("bazelwheel", {})
    for field, source in settings.get("dynamic", {}).items():
        draft.set_source(field, source)
    if "version" in settings:
        draft.set_source("version", settings["version"])


def _unresolved_notes(draft: Draft) -> list[str]:
    notes = []
    for field, reason in draft.unresolved.items():
        is_optional = field.endswith("dependencies")
        effect = "the wheel has none" if is_optional else "`bazelwheel build` stops"
        notes.append(
            f"`{field}`: {reason}. It is listed in `dynamic`, and {effect} until you write it out"
            " in [project]."
        )
    return notes


def _write_new_files(draft: Draft, outcome: init.Outcome) -> None:
    for file, data in draft.new_files.items():
        with atomic.creating(file) as stream:
            stream.write(data)
        outcome.written.append(file)


def _add_workspace(draft: Draft, outcome: init.Outcome, root: Path | None, origin: Origin) -> None:
    folder = draft.tree.folder
    if root:
        init.join_workspace(outcome, root, origin)
    else:
        init.start_workspace(outcome, folder, origin)
    init.ignore_outputs(outcome, root or folder, folder, is_new=False)
    if root and (module := root / "MODULE.bazel") in outcome.to_add:
        outcome.to_add[module] = _missing_rule_sets(draft) + outcome.to_add[module]


def _missing_rule_sets(draft: Draft) -> str:
    """Returns the bazel_dep lines that MODULE.bazel lacks for the new targets.

    Under Bzlmod, a BUILD file can load only from modules that the workspace itself depends on.
    """
    needed = {'"rules_cc"': "cc_library", '"rules_python"': "py_library"}
    declared, kinds = workspace.module_text(draft.tree.root), draft.tree.added_kinds()
    missing = [name for name, kind in needed.items() if kind in kinds and name not in declared]
    lines = init.template("new.MODULE.bazel").splitlines(keepends=True)
    return "".join(line for line in lines if any(name in line for name in missing))
