"""Chooses what to carry over: one py_wheel, or the setuptools project.

Works out the whole migration, and only then writes the files that are new.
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
from bazelwheel.migrate import folders, published, py_wheel, pyproject, rule
from bazelwheel.migrate.draft import Plan
from bazelwheel.migrate.setuptools import setup_project
from bazelwheel.migrate.source_tree import Tree
from bazelwheel.migrate.static.build_file import Target
from bazelwheel.scaffold import init
from bazelwheel.scaffold.pin import Origin
from bazelwheel.settings import document as documents
from bazelwheel.settings import table
from bazelwheel.settings.document import read_text

SETUPTOOLS = "setuptools"
_MAX_FOLDERS_SEARCHED = 20_000


def uses_setuptools(folder: Path, document: Mapping[str, Any]) -> bool:
    backend = str(document.get("build-system", {}).get("build-backend"))
    if backend.startswith("setuptools") or "setuptools" in document.get("tool", {}):
        return True
    config = folder / "setup.cfg"
    has_config = config.is_file() and re.search(
        r"(?m)^\s*\[(metadata|options)\]", read_text(config)
    )
    return (folder / "setup.py").is_file() or bool(has_config)


def _choose_source(
    plan: Plan, has_setuptools: bool, wanted: str | None, has_wheel: bool
) -> Target | None:
    """None stands for setuptools, which with only a published wheel guesses from the folders."""
    folder = plan.tree.folder
    choices: dict[str, Target | None] = {f":{each.name}": each for each in py_wheel.targets(plan)}
    choices |= {SETUPTOOLS: None} if has_setuptools else {}
    if not choices:
        if has_wheel and not wanted:
            return None
        raise _nothing_found(plan)
    if wanted is None and len(choices) == 1:
        return next(iter(choices.values()))
    label = wanted and plan.tree.parse(wanted, folder)
    for key in (wanted, f":{label[1]}" if label and label[0] == folder else None):
        if key in choices:
            return choices[key]
    cause = f"has no {wanted} to carry over" if wanted else "has several ways to build a wheel"
    raise UsageError(folder, cause, f"Pass --from with one of: {', '.join(choices)}")


def _nothing_found(plan: Plan) -> UsageError:
    remedy = "Pass --like with a published wheel, or run `bazelwheel init`."
    if elsewhere := list(itertools.islice(_other_folders(plan), 5)):
        remedy = f"Name the folder that has one, such as {', '.join(elsewhere)}."
    cause = "has no setup.py or setup.cfg, and no py_wheel that shows without running Bazel"
    return UsageError(plan.tree.folder, cause, remedy)


def _other_folders(plan: Plan) -> Iterator[str]:
    below = folders.walk(plan.tree.folder, lambda folder: not folder.name.startswith("."))
    for folder, names in itertools.islice(below, 1, _MAX_FOLDERS_SEARCHED):
        build_file = plan.tree.build_path(folder)
        with contextlib.suppress(BazelwheelError, OSError):
            if "setup.py" in names or (
                build_file.name in names and "py_wheel(" in read_text(build_file)
            ):
                yield folders.relative(folder, Path.cwd())


@dataclasses.dataclass
class Migration:
    folder: Path
    outcome: init.Outcome
    changes: list[pyproject.Change]
    """What an existing pyproject.toml needs."""
    left_out: list[str]
    remarks: list[str]
    backend: str | None
    """The [build-system] to switch to at the end, if the project has another backend till then."""


def migrate(
    project: Path, origin: Origin, like: Path | None = None, wanted: str | None = None
) -> Migration:
    if not project.is_dir():
        raise UsageError(
            project, "is not a folder", "Name the folder with the py_wheel or setup.py."
        )
    folder = project.resolve()
    root, file = workspace.enclosing(folder), folder / "pyproject.toml"
    document = _read(file)
    has_setuptools = uses_setuptools(folder, document)
    plan = _plan(Plan(Tree(folder, root or folder)), document, has_setuptools, like, wanted)
    target = rule.add(plan, document.get("tool", {}).get("bazelwheel", {}).get("target"))

    tables = {
        "project": pyproject.project_table(plan),
        "tool.bazelwheel": pyproject.settings_table(plan, target),
        "tool.setuptools": plan.setuptools if has_setuptools else {},
    }
    tables = {name: table for name, table in tables.items() if table}
    backend, current = init.build_system(origin), document.get("build-system")
    if not (has_setuptools or current):
        tables = {"build-system": tomllib.loads(backend)["build-system"], **tables}
    keeps_backend = "build-system" not in tables and "bazelwheel.backend" not in str(current)
    if has_setuptools and keeps_backend:
        setup_project._explain_old_build(plan, document)

    outcome, exists = init.Outcome(), os.path.lexists(file)
    _write_inputs(plan, outcome)
    outcome.write(file, pyproject.text(tables))
    _add_workspace(plan, outcome, root, origin)
    outcome.to_add |= plan.tree.snippets()
    return Migration(
        folder,
        outcome,
        pyproject.changes(document, tables) if exists else [],
        [*_open_fields(plan), *dict.fromkeys(plan.left_out)],
        list(dict.fromkeys(plan.remarks)),
        backend if keeps_backend else None,
    )


def _read(file: Path) -> dict[str, Any]:
    document = documents.read(file) if os.path.lexists(file) else {}
    table.parse(document, file)
    for key in ("build-system", "project"):
        if not isinstance(document.get(key, {}), dict):
            raise BazelwheelError(file, f"{key} is not a table", f"Start it with the line [{key}].")
    return document


def _plan(
    plan: Plan,
    document: Mapping[str, Any],
    has_setuptools: bool,
    like: Path | None,
    wanted: str | None,
) -> Plan:
    plan.project |= {
        key: value for key, value in document.get("project", {}).items() if key != "dynamic"
    }
    folder = plan.tree.folder
    target = _choose_source(plan, has_setuptools, wanted, has_wheel=bool(like))
    try:
        if target:
            py_wheel.carry(plan, target)
        else:
            setup_project.carry(plan, document)
        _keep_own_sources(plan, document)
        if like:
            published.apply(plan, like)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # The old tool would refuse such a value too, so its own message is the best guide.
        subject = plan.tree.build_path(folder) if target else f"the setuptools project in {folder}"
        cause = f"has a setting of the wrong type or shape ({error})"
        raise BazelwheelError(subject, cause, "Check that the old build still works.") from error
    if not (target or has_setuptools):
        plan.left_out.append(
            "Any extension modules and generated files: the rule has only what the folders suggest."
        )
    pyproject.drop_invalid(plan)
    if "name" not in plan.project:
        cause = f"has no name that can be read: {plan.unread.get('name', 'none is given')}"
        raise BazelwheelError(folder, cause, "Pass --like with a published wheel.")
    return plan


def _keep_own_sources(plan: Plan, document: Mapping[str, Any]) -> None:
    """What [tool.bazelwheel] says already, the user has chosen."""
    table = document.get("tool", {}).get("bazelwheel", {})
    own = table.get("dynamic", {}) | {key: table[key] for key in ["version"] if key in table}
    for field, source in own.items():
        plan.read_from(field, source)


def _open_fields(plan: Plan) -> list[str]:
    notes = []
    for field, reason in plan.unread.items():
        is_silent = field.endswith("dependencies")
        effect = "the wheel has none" if is_silent else "`bazelwheel build` stops"
        notes.append(
            f"`{field}`: {reason}. It is listed in `dynamic`, and {effect} until you write it out"
            " in [project]."
        )
    return notes


def _write_inputs(plan: Plan, outcome: init.Outcome) -> None:
    for file, data in plan.new_files.items():
        with atomic.creating(file) as stream:
            stream.write(data)
        outcome.written.append(file)


def _add_workspace(plan: Plan, outcome: init.Outcome, root: Path | None, origin: Origin) -> None:
    folder = plan.tree.folder
    if root:
        init.join_workspace(outcome, root, origin)
    else:
        init.start_workspace(outcome, folder, origin)
    init.ignore_outputs(outcome, root or folder, folder, is_new=False)
    if root and (module := root / "MODULE.bazel") in outcome.to_add:
        outcome.to_add[module] = _missing_rule_sets(plan) + outcome.to_add[module]


def _missing_rule_sets(plan: Plan) -> str:
    """Under Bzlmod, a BUILD file can load only from modules that the workspace names itself."""
    needed = {'"rules_cc"': "cc_library", '"rules_python"': "py_library"}
    declared, kinds = workspace.module_text(plan.tree.root), plan.tree.kinds()
    missing = [name for name, kind in needed.items() if kind in kinds and name not in declared]
    lines = init.template("new.MODULE.bazel").splitlines(keepends=True)
    return "".join(line for line in lines if any(name in line for name in missing))
