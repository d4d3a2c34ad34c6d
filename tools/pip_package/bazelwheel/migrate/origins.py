"""Chooses what to carry over: one py_wheel, or the setuptools project."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.migrate import folders, py_wheel
from bazelwheel.migrate.plan import Plan
from bazelwheel.migrate.static.build_file import Target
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


def choose(plan: Plan, has_setuptools: bool, wanted: str | None, has_wheel: bool) -> Target | None:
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
