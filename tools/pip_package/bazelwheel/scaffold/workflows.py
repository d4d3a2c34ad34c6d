"""Writes a project's GitHub workflows, for `bazelwheel init --ci github`."""

import json
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.scaffold import init
from bazelwheel.scaffold.pin import Origin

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
    workflows = top / ".github" / "workflows"
    for name in _NAMES:
        if not _is_done_by_sibling(workflows, name):
            text = init.template(f"github/{name}.yml", **quoted)
            outcome.write(workflows / f"{name}.yml", text)


def _is_done_by_sibling(workflows: Path, name: str) -> bool:
    if name not in _SIBLING_AND_TRIGGER:
        return False
    sibling, trigger = _SIBLING_AND_TRIGGER[name]
    file = workflows / f"{sibling}.yml"
    return file.is_file() and trigger in file.read_bytes()
