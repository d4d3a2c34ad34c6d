"""Writes a project's GitHub workflows, for `bazelwheel init --ci github`."""

import json
from collections.abc import Iterator
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.provision import locks
from bazelwheel.scaffold import init
from bazelwheel.scaffold.pin import Origin
from bazelwheel.settings import document
from bazelwheel.target import TARGETS

_NAMES = ("full-tests", "nightly", "pull-request", "release", "route", "route-daily")
# A project may already handle the trigger of these workflows in a sibling file. Adding the workflow
# would then do the same work twice.
_SIBLING_AND_TRIGGER = {
    "full-tests": ("pull-request", b"pull_request_review:"),
    "route-daily": ("route", b"schedule:"),
}


def add(outcome: init.Outcome, project: Path, origin: Origin) -> None:
    """Writes the workflows that the project's git repository does not have yet."""
    folder = project.resolve()
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    values = {"ORIGIN": origin.url, "PROJECT": f"./{folder.relative_to(top)}".removesuffix("/.")}
    for value in values.values():
        if "${{" in value:
            raise UsageError(
                value, "contains ${{, which GitHub would evaluate in a workflow", "Rename it."
            )
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    steps = "\n".join(_build_steps(_release_pythons(project / "pyproject.toml")))
    workflows = top / ".github" / "workflows"
    for name in _NAMES:
        if not _is_done_by_sibling(workflows, name):
            text = init.template(f"github/{name}.yml", BUILD_STEPS=steps, **quoted)
            outcome.write(workflows / f"{name}.yml", text)


def _is_done_by_sibling(workflows: Path, name: str) -> bool:
    if name not in _SIBLING_AND_TRIGGER:
        return False
    sibling, trigger = _SIBLING_AND_TRIGGER[name]
    file = workflows / f"{sibling}.yml"
    return file.is_file() and trigger in file.read_bytes()


def _build_steps(pythons: list[str]) -> Iterator[str]:
    """Yields the release workflow's build steps.

    Each processor has its own step, because a Python may be available for only some of them.
    """
    for target in TARGETS:
        available = [
            version for version in pythons if locks.of_python(target.with_python(version)).exists()
        ]
        if available:
            options = f"--arch {target.architecture} --python {','.join(available)}"
            yield f'      - run: bazelwheel build "$PROJECT" -o dist {options}'


def _release_pythons(pyproject: Path) -> list[str]:
    """Returns the versions of Python that bazelwheel supports and `requires-python` allows."""
    # Free-threaded Pythons are left out, because only the author knows if the code supports them.
    known = [version for version in locks.python_versions() if not version.endswith("t")]
    table = document.read(pyproject).get("project")
    if not isinstance(table, dict) or "requires-python" not in table:
        return known

    required = str(table["requires-python"])
    try:
        specifiers = SpecifierSet(required)
    except InvalidSpecifier as error:
        cause = f"requires-python is {required!r}, which is not a version specifier"
        raise BazelwheelError(pyproject, cause, 'Write it like ">=3.11".') from error
    # One wheel serves all patch releases, so ">=3.11.4" still needs a wheel for 3.11.
    allowed = [
        version
        for version in known
        if any(f"{version}.{patch}" in specifiers for patch in range(100))
    ]
    if not allowed:
        cause = f"requires-python is {required!r}, which leaves no Python to build a release for"
        raise BazelwheelError(pyproject, cause, f"Allow one of {', '.join(known)}.")
    return allowed
