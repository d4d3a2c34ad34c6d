"""What the new pyproject.toml means for a project that goes on building with setuptools too."""

from collections.abc import Mapping
from typing import Any

from bazelwheel.migrate.plan import Plan


def explain(plan: Plan, document: Mapping[str, Any]) -> None:
    """`document` is pyproject.toml as it was."""
    if "project" not in document:
        plan.remarks.append(
            "setuptools reads the new [project] too. It now takes every field that is not `dynamic`"
            " from there, and ignores that field in setup.py and setup.cfg."
        )
    if plan.setuptools:
        plan.remarks.append(
            "A [project] changes which files setuptools ships by default. The new keys of"
            " [tool.setuptools] undo that."
        )
    if not (plan.tree.folder / "pyproject.toml").exists():
        plan.remarks.append(
            "With a pyproject.toml there, even an old pip runs setup.py in an environment that has"
            " only setuptools. If it imports more, list that in `requires` of a [build-system]."
        )
    _explain_licenses(plan, document)


def _explain_licenses(plan: Plan, document: Mapping[str, Any]) -> None:
    old = document.get("project", {})
    new = {key: value for key, value in plan.project.items() if value != old.get(key)}
    if "license-files" in new or isinstance(new.get("license"), str):
        plan.remarks.append("With these licence fields the old build needs setuptools 77 or newer.")
    elif "license" in new:
        plan.remarks.append(
            "`license` keeps its text, in a form that setuptools has deprecated. The newer form is"
            ' an SPDX expression, as in license = "MIT", with no "License ::" classifier.'
        )
    settings = document.get("tool", {}).get("setuptools", {})
    if "license-files" in new and "license-files" in settings:
        plan.left_out.append(
            "Remove `license-files` from [tool.setuptools]. It may not be in both tables."
        )
