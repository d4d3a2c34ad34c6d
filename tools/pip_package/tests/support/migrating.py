"""Follows the output of `migrate` as a maintainer would, and builds the old wheel to compare."""

import contextlib
import itertools
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import tomlkit

from bazelwheel.migrate import carry_over, folders, summary
from bazelwheel.migrate.static import build_file
from bazelwheel.scaffold import pin
from bazelwheel.settings import document, dynamic_fields, dynamic_version, table
from bazelwheel.wheel import core_metadata
from support.commands import run
from support.workspace import write

ORIGIN = pin.parse(f"git+https://example.org/bazelwheel.git@{'0123456789' * 4}")

_STEP = re.compile(
    r"(?m)^(?:Add to (?P<file>.*):|(?P<verb>Set in|Remove from) \[(?P<table>.*)\] of (?P<toml>.*?):"
    r"(?P<keys>.*)|Not carried over:|Worth knowing:|Then build .*)$"
)


class Migrated:
    """Writes a project, runs `migrate` on it, and makes the edits that it prints."""

    def __init__(self, root, files=(), folder=".", like=None, source=None):
        write(root, dict(files))
        self.root, self.folder = root, root / folder
        with contextlib.chdir(root):
            found = carry_over.migrate(self.folder, ORIGIN, like, source)
            self.output = summary.text(found, like)
        self.left_out, self.remarks = "\n".join(found.left_out), "\n".join(found.remarks)
        follow(self.output, root)
        self.document = document.read(self.folder / "pyproject.toml")
        self.project = self.document["project"]
        self.settings = self.document.get("tool", {}).get("bazelwheel", {})

    def targets(self, package=None):
        """Returns the attributes of each target in a package, by default the project's."""
        (file,) = (self.root / package if package else self.folder).glob("BUILD*")
        return {each.name: each.attributes for each in build_file.read(file, self.root).targets}

    @property
    def rule(self):
        """The attributes of the build_pip_package target."""
        return self.targets()[self.settings.get("target", ":wheel")[1:]]

    def library_files(self):
        """Returns the paths in the wheel that the files of the new libraries would get."""
        found = set()
        for label in [*self.rule.get("deps", ()), *self.rule.get("files", ())]:
            library, prefix = self.targets()[label[1:]], self.rule.get("files", {}).get(label, "")
            root = self.folder / library.get("imports", ["."])[0]
            names = [*library.get("srcs", ()), *library.get("data", ())]
            found |= {prefix + folders.relative(self.folder / name, root) for name in names}
        return found

    def dist_info(self):
        """Returns the dist-info files that a build would write, given only the rule's inputs."""
        file = self.folder / "pyproject.toml"
        usual = ("AUTHORS", "COPYING", "LICENCE", "LICENSE", "NOTICE")
        data = {each.name: each for each in self.folder.iterdir() if each.name.startswith(usual)}
        for label in self.rule.get("data", ()):
            is_outside = label.startswith("//")
            path = self.root / label.lstrip("/:").replace(":", "/") if is_outside else None
            data[path.name if path else label] = path or self.folder / label
        settings = table.parse(self.document, file)
        project = dynamic_fields.resolve(
            self.project, file, settings.dynamic, data, dynamic_fields.Variant()
        )
        number = dynamic_version.resolve(
            self.document, file, settings.version, data, Path(os.devnull)
        )
        return core_metadata.read({"project": project}, file, data, number).files


def follow(output, folder):
    """Makes the edits that `output` asks for. The paths in it are relative to `folder`."""
    steps = list(_STEP.finditer(output))
    for step, following in itertools.pairwise(steps):
        text = output[step.end() : following.start()].strip() + "\n"
        if step["file"]:
            file = folder / step["file"]
            file.write_text(f"{file.read_text()}\n{text}" if file.exists() else text)
        elif step["verb"]:
            _edit(folder / step["toml"], step["table"], step["keys"], text)


def _edit(file, name, removed, text):
    table = document = tomlkit.parse(file.read_text())
    for key in name.split("."):
        table = table[key]
    for key in removed.replace(",", " ").split():
        del table[key]
    table.update(tomlkit.parse(text))
    file.write_text(tomlkit.dumps(document))


def setuptools_wheel(project, output):
    """Builds the project with setuptools into the folder `output`, and returns the wheel.

    It builds in a copy, because setuptools leaves files behind that its next build would use.
    """
    code = (
        "from setuptools.build_meta import __legacy__ as backend; import sys;"
        " backend.build_wheel(sys.argv[1])"
    )
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(project, Path(scratch, "project"), symlinks=True)
        run(sys.executable, "-c", code, output, cwd=copy)
    (wheel,) = output.glob("*.whl")
    return wheel
