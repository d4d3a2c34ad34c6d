"""Writes the files that a project lacks. It never changes one that exists."""

import dataclasses
import json
import os
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import defaults, workspace
from bazelwheel.errors import UsageError
from bazelwheel.scaffold.origin import Origin

_TEMPLATES = Path(__file__).with_name("templates")
_SET_UP = "bazelwheel_dependencies"


@dataclasses.dataclass
class Outcome:
    written: list[Path] = dataclasses.field(default_factory=list)
    to_add: dict[Path, str] = dataclasses.field(default_factory=dict)
    """Lines for the user to add, by file."""

    def write(self, file: Path, text: str) -> None:
        if not os.path.lexists(file):
            with atomic.creating(file) as stream:
                stream.write(text.encode())
            self.written.append(file)

    def write_or_ask(self, file: Path, text: str, sign: str) -> None:
        """`sign` is what a file holds if it needs no addition."""
        if not file.is_file():
            self.write(file, text)
        elif not _holds(file, sign):
            self.to_add[file] = text


def initialize(project: Path, origin: Origin) -> Outcome:
    if project.exists() and not project.is_dir():
        raise UsageError(project, "is not a folder", "Name a new or an existing folder.")
    outcome = Outcome()
    build_system = template("build-system.toml", URL=json.dumps(f"bazelwheel @ {origin.url}"))
    root = workspace.enclosing(project)
    if all(entry.name.startswith(".") for entry in project.glob("*")):
        # The sample must build as it is, so it joins only a workspace that is ready for it.
        if not root or not _is_set_up(root):
            _add_workspace(outcome, project, origin, is_new=True)
        _add_sample(outcome, project, build_system)
    else:
        _add_workspace(outcome, root or project, origin, is_new=root is None)
        _add_packaging(outcome, project, build_system)
    return outcome


def _holds(file: Path, sign: str) -> bool:
    return file.is_file() and sign.encode() in file.read_bytes()


def _is_set_up(root: Path) -> bool:
    return _holds(_workspace_file(root), _SET_UP) or workspace.depends_on_module(root)


def _uses_bzlmod(root: Path) -> bool:
    """A workspace that has both files may have turned Bzlmod off."""
    words = {word for line in workspace.rc_lines(root / ".bazelrc", root) for word in line}
    is_off = {"--noenable_bzlmod", "--enable_bzlmod=false"} & words
    return (
        (root / "MODULE.bazel").is_file()
        and not is_off
        and not _holds(_workspace_file(root), _SET_UP)
    )


def _workspace_file(root: Path) -> Path:
    return _existing(root, "WORKSPACE.bazel", "WORKSPACE")


def _add_workspace(outcome: Outcome, root: Path, origin: Origin, is_new: bool) -> None:
    if not _uses_bzlmod(root):
        # Stand-ins in a workspace that others have shaped could shadow its real rule sets.
        setup = template("new.WORKSPACE" if is_new else "existing.WORKSPACE")
        outcome.write_or_ask(_workspace_file(root), f"{origin.pin}\n{setup}", _SET_UP)
    elif not workspace.depends_on_module(root):
        outcome.to_add[root / "MODULE.bazel"] = template("MODULE.bazel", OVERRIDE=origin.override)
    outcome.write(root / ".bazelversion", f"{workspace.DEFAULT_BAZEL}\n")

    configs = "".join(
        f"build:{name} {flag}\n" for name, flags in defaults.CONFIGS.items() for flag in flags
    )
    shared = f"build {defaults.STRICT_ENVIRONMENT}\n{configs}"
    if is_new:
        outcome.write_or_ask(root / ".bazelrc", f"common --noenable_bzlmod\n{shared}", "bzlmod")
    else:
        outcome.write(root / ".bazelrc", shared)


def _add_sample(outcome: Outcome, project: Path, build_system: str) -> None:
    sample = _TEMPLATES / "sample"
    for file in sorted(sample.rglob("*.tpl")):
        name = file.relative_to(sample).with_suffix("")
        outcome.write(project / name, template(f"sample/{name}", BUILD_SYSTEM=build_system))
    outcome.write(project / ".gitignore", "/bazel-*\n/compile_commands.json\n/dist/\n/dist-*/\n")


def _add_packaging(outcome: Outcome, project: Path, build_system: str) -> None:
    pyproject = project / "pyproject.toml"
    if _holds(pyproject, "[build-system]"):
        build_system = f"# In place of the [build-system] table that is there:\n{build_system}"
    table = "" if _holds(pyproject, "[project]") else template("project.toml", NAME=_name(project))
    outcome.write_or_ask(pyproject, build_system + table, "bazelwheel.backend")
    build_file = _existing(project, "BUILD.bazel", "BUILD")
    outcome.write_or_ask(build_file, template("existing.BUILD"), "build_pip_package(")


def _name(project: Path) -> str:
    plain = "".join(c if c.isascii() and c.isalnum() else "-" for c in project.resolve().name)
    return json.dumps(plain.strip("-").lower() or "unnamed")


def _existing(folder: Path, preferred: str, usual: str) -> Path:
    """Bazel reads `preferred` if both exist. A folder may have taken the `usual` name."""
    return folder / (
        preferred if (folder / preferred).exists() or (folder / usual).is_dir() else usual
    )


def template(name: str, **values: str) -> str:
    text = (_TEMPLATES / f"{name}.tpl").read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    return text
