"""GitHub workflows for a project."""

import json
from pathlib import Path

from bazelwheel.errors import UsageError
from bazelwheel.scaffold import init
from bazelwheel.scaffold.origin import Origin

_NAMES = ("nightly", "pull-request", "release", "route")


def add(outcome: init.Outcome, project: Path, origin: Origin) -> None:
    folder = project.resolve()
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    values = {"ORIGIN": origin.url, "PROJECT": f"./{folder.relative_to(top)}".removesuffix("/.")}
    for value in values.values():
        if "${{" in value:
            raise UsageError(value, "would be an expression in a workflow", "Rename it.")
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    for name in _NAMES:
        text = init.template(f"github/{name}.yml", **quoted)
        outcome.write(top / ".github" / "workflows" / f"{name}.yml", text)
