"""Writes the files that a project needs in order to use bazelwheel.

An existing file is never changed. The lines that it lacks are returned for the user to add.
"""

import dataclasses
import json
import os
import shutil
import subprocess
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import defaults, locate, target_python, workspace
from bazelwheel.errors import UsageError
from bazelwheel.scaffold.pin import Origin

_TEMPLATES = Path(__file__).with_name("templates")
_BZLMOD_OFF = {"--noenable_bzlmod", *(f"--enable_bzlmod={word}" for word in ("0", "false", "no"))}
_WORKSPACE_ON = {
    "--enable_workspace",
    *(f"--enable_workspace={word}" for word in ("1", "true", "yes")),
}


@dataclasses.dataclass
class Outcome:
    """The files that were written, and what is left for the user to do."""

    written: list[Path] = dataclasses.field(default_factory=list)
    to_add: dict[Path, str] = dataclasses.field(default_factory=dict)
    """The lines that the user has to add to each existing file."""
    advice: list[str] = dataclasses.field(default_factory=list)

    def write(self, file: Path, text: str) -> None:
        """Creates the file, unless something already exists at that path."""
        if not os.path.lexists(file):
            with atomic.creating(file) as stream:
                stream.write(text.encode())
            self.written.append(file)

    def write_or_ask(self, file: Path, text: str, marker: str | None = None) -> None:
        """Creates the file, or asks the user to add `text` to it if it exists.

        The user is not asked if the file already contains `marker`.
        """
        if not file.is_file():
            self.write(file, text)
        elif not (marker and _file_contains(file, marker)):
            self.to_add[file] = text


def initialize(project: Path, origin: Origin) -> Outcome:
    """Sets up the folder `project`, which gets a sample project if it is empty."""
    if project.exists() and not project.is_dir():
        raise UsageError(project, "is not a folder", "Name a new or an existing folder.")
    outcome = Outcome()
    root = workspace.enclosing(project)
    is_empty = all(entry.name.startswith(".") for entry in project.glob("*"))
    # The sample must build as it is, so it joins only a workspace that is ready for it.
    if not root or (is_empty and not workspace.is_set_up(root)):
        root = project
        start_workspace(outcome, root, origin)
    elif not is_empty:
        join_workspace(outcome, root, origin)
    if is_empty:
        _add_sample(outcome, project, origin)
    elif old := _old_packaging_file(project):
        outcome.advice.append(
            f"{old} describes this project. Run `bazelwheel migrate` to carry it over."
        )
    else:
        _add_packaging(outcome, project, origin)
    ignore_outputs(outcome, root, project, is_empty)
    return outcome


def build_system(origin: Origin) -> str:
    """Returns the text of a [build-system] table that makes bazelwheel the build backend."""
    return template("build-system.toml", URL=json.dumps(f"bazelwheel @ {origin.url}"))


def _file_contains(file: Path, marker: str) -> bool:
    return file.is_file() and marker.encode() in file.read_bytes()


def _uses_bzlmod(root: Path) -> bool:
    """Returns whether the workspace's own Bazel takes its dependencies from MODULE.bazel."""
    choice, flags = locate.chosen_version(root), set(workspace.flags_always_on(root))
    major = (choice and choice.major) or 7
    if major >= 9 or (major == 8 and not flags & _WORKSPACE_ON):
        return True
    # Bazel 7 leaves an empty MODULE.bazel in every workspace that does not turn Bzlmod off.
    has_modules = "bazel_dep(" in workspace.module_text(root)
    macros = workspace.workspace_text(root)
    if flags & _BZLMOD_OFF or workspace.calls_our_macro(root):
        return False
    return has_modules or (not macros.strip() and (root / "MODULE.bazel").is_file())


def _bazelrc_lines() -> str:
    lines = (f"build:{name} {flag}\n" for name, flags in defaults.CONFIGS.items() for flag in flags)
    return f"build {defaults.STRICT_ENVIRONMENT}\n{''.join(lines)}"


def start_workspace(outcome: Outcome, root: Path, origin: Origin) -> None:
    """Writes the files of a new Bazel workspace at `root`."""
    outcome.write(root / "MODULE.bazel", template("new.MODULE.bazel", OVERRIDE=origin.override))
    choice = locate.chosen_version(root)
    # Write the version down, because one that is set in this user's environment or home folder
    # would not reach their colleagues.
    if not choice:
        outcome.write(root / ".bazelversion", f"{locate.DEFAULT_VERSION}\n")
    elif choice.major and choice.source != str(root / ".bazeliskrc"):
        outcome.write(root / ".bazelversion", f"{choice.version}\n")
    if choice and choice.major != 7:
        outcome.write(root / ".bazelrc", _bazelrc_lines())
        return
    # Only Bazel 7 has the rules built in, and so can build with nothing from a Bazel registry.
    outcome.write(_workspace_file(root), f"{origin.pin}\n{template('new.WORKSPACE')}")
    outcome.write_or_ask(root / ".bazelrc", template("new.bazelrc") + _bazelrc_lines(), "bzlmod")


def join_workspace(outcome: Outcome, root: Path, origin: Origin) -> None:
    """Adds bazelwheel to the existing workspace at `root`.

    The workspace keeps its Bazel, its rule sets, its compiler, and its Python if it has one.
    """
    kind = "MODULE.bazel" if _uses_bzlmod(root) else "WORKSPACE"
    python = "" if target_python.has_own(root) else template(f"python.{kind}")
    lines = template(f"existing.{kind}", OVERRIDE=origin.override, PYTHON=python)
    if kind == "WORKSPACE" and not workspace.calls_our_macro(root):
        outcome.write_or_ask(_workspace_file(root), f"{origin.pin}\n{lines}")
    elif kind == "MODULE.bazel" and not workspace.depends_on_module(root):
        outcome.write_or_ask(root / kind, lines)
    outcome.write(root / ".bazelrc", _bazelrc_lines())


def _workspace_file(root: Path) -> Path:
    return _choose_file(root, "WORKSPACE.bazel", "WORKSPACE")


def _add_sample(outcome: Outcome, project: Path, origin: Origin) -> None:
    sample = _TEMPLATES / "sample"
    for file in sorted(sample.rglob("*.tpl")):
        name = file.relative_to(sample).with_suffix("")
        outcome.write(project / name, template(f"sample/{name}", BUILD_SYSTEM=build_system(origin)))


def _old_packaging_file(project: Path) -> Path | None:
    """Returns the file that packages the project in another way, unless it uses bazelwheel."""
    our_markers = [
        ("pyproject.toml", "[tool.bazelwheel"),
        ("pyproject.toml", "bazelwheel.backend"),
        ("BUILD", "build_pip_package("),
        ("BUILD.bazel", "build_pip_package("),
    ]
    if any(_file_contains(project / name, marker) for name, marker in our_markers):
        return None
    markers = {
        "setup.py": "setup(",
        "setup.cfg": "[metadata]",
        "BUILD": "py_wheel(",
        "BUILD.bazel": "py_wheel(",
    }
    return next(
        (
            project / name
            for name, marker in markers.items()
            if _file_contains(project / name, marker)
        ),
        None,
    )


def _add_packaging(outcome: Outcome, project: Path, origin: Origin) -> None:
    pyproject, backend = project / "pyproject.toml", build_system(origin)
    if _file_contains(pyproject, "[build-system]"):
        backend = f"# In place of the [build-system] table that is there:\n{backend}"
    table = (
        ""
        if _file_contains(pyproject, "[project]")
        else template("project.toml", NAME=_quoted_project_name(project))
    )
    outcome.write_or_ask(pyproject, backend + table, "bazelwheel.backend")
    build_file = _choose_file(project, "BUILD.bazel", "BUILD")
    outcome.write_or_ask(build_file, template("existing.BUILD"), "build_pip_package(")


def ignore_outputs(outcome: Outcome, root: Path, project: Path, is_new: bool) -> None:
    """Makes git ignore the outputs of Bazel and bazelwheel.

    They are large, and the bundles in dist-symbols/ hold a copy of the sources. Outside a git
    repository, a .gitignore is written only if the project `is_new`.
    """
    # For each folder, this maps a pattern to a sample path with which to ask git about it.
    patterns: dict[Path, dict[str, str]] = {
        root.resolve(): {"/bazel-*": "bazel-out", "/compile_commands.json": "compile_commands.json"}
    }
    patterns.setdefault(project.resolve(), {}).update(
        {"/dist/": "dist/a", "/dist-*/": "dist-symbols/a"}
    )
    for folder, examples in patterns.items():
        answers = {pattern: _git_ignores(folder, path) for pattern, path in examples.items()}
        missing = [
            pattern
            for pattern, answer in answers.items()
            if answer is False or (answer is None and is_new)
        ]
        file = (project if folder == project.resolve() else root) / ".gitignore"
        if missing:
            outcome.write_or_ask(file, "".join(f"{line}\n" for line in missing), missing[-1])


def _git_ignores(folder: Path, path: str) -> bool | None:
    """Returns whether git ignores the path, or None if there is no git or no repository."""
    if not (git := shutil.which("git")):
        return None
    status = subprocess.run(
        [git, "check-ignore", "--quiet", path], cwd=folder, capture_output=True
    ).returncode
    return {0: True, 1: False}.get(status)


def _quoted_project_name(project: Path) -> str:
    plain = "".join(c if c.isascii() and c.isalnum() else "-" for c in project.resolve().name)
    return json.dumps(plain.strip("-").lower() or "unnamed")


def _choose_file(folder: Path, preferred: str, usual: str) -> Path:
    """Returns which of a Bazel file's two names to use, such as BUILD.bazel or BUILD.

    Bazel reads `preferred` if both exist. It is also the choice if a folder has the `usual` name.
    """
    needs_preferred = (folder / preferred).exists() or (folder / usual).is_dir()
    return folder / (preferred if needs_preferred else usual)


def template(name: str, **values: str) -> str:
    """Returns the text of templates/NAME.tpl, with each @KEY@ replaced by its value."""
    text = (_TEMPLATES / f"{name}.tpl").read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    return text
