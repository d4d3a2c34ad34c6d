import contextlib
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

from installer.sources import WheelFile

from bazelwheel.provision import locks
from support.commands import X86_64, bazelwheel, run
from support.wheels import Wheel, built

COMMON = Path(__file__).parents[1] / "projects" / "common"
_LOAD = """\
load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension",
     "cuda_library", "py_generate", "version_template", "wheel_test")
"""
_WHEEL = """
build_pip_package(name = "wheel", pyproject = "pyproject.toml", data = ["README.md"] + {data},
                  visibility = ["//visibility:public"], {})
"""
_PYPROJECT = """\
[project]
name = "{name}"
readme = "README.md"
{project}
[tool.bazelwheel]
{settings}
"""
_WORKSPACE = """\
load("@bazelwheel//tools/pip_package:deps.bzl", "bazelwheel_dependencies",
     "bazelwheel_offline_stand_ins", "bazelwheel_register_toolchains", "conda_cc_library",
     "pypi_cc_library", "pypi_tools")
bazelwheel_dependencies()
{toolchains}
local_repository(name = "outside", path = "outside")
conda_cc_library(name = "bzip2", packages = {bzip2}, hdrs = ["include/bzlib.h"],
                 includes = ["include"], srcs = ["lib/libbz2.so.1.0"])
pypi_cc_library(name = "pybind11", requirement = "pybind11==3.0.1", sha256 = ["{pybind11}"],
                hdrs = ["pybind11/include/**"], includes = ["pybind11/include"])
pypi_cc_library(name = "chosen", requirement = "pybind11==3.0.1", sha256 = ["{pybind11}"],
                license = "MIT", license_files = ["**/conduit/README.txt"])
pypi_tools(name = "pinned", requirements = "//common:pinned.txt")
bazelwheel_offline_stand_ins()
"""
_PYBIND11 = "aa8f0aa6e0a94d3b64adfc38f560f33f15e589be2175e103c0a33c6bce55ee89"
_PACKAGES = locks.read_conda(locks.of_python(X86_64.with_python("3.11")))
BZIP2 = {file: digest for file, digest in _PACKAGES.items() if "/bzip2-" in file}
QUICK = f"try-import {shlex.quote(str(Path(__file__).with_name('quick.bazelrc')))}\n"
OFFLINE = "common --noenable_bzlmod --experimental_repository_disable_download\n"
BAZELRC = OFFLINE + QUICK


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = isinstance(content, str)
        (folder / name).write_bytes(textwrap.dedent(content).encode() if text else content)


class Project:
    def __init__(self, folder):
        self.folder = folder

    def define(
        self,
        targets="",
        wheel="",
        files=None,
        data=(),
        name="pkg",
        project='version = "1.0"',
        settings="",
    ):
        """`targets` is the BUILD file, and `wheel` the further attributes of its wheel."""
        table = {"project": textwrap.dedent(project), "settings": textwrap.dedent(settings)}
        base = {
            "BUILD": _LOAD + textwrap.dedent(targets) + _WHEEL.format(wheel, data=list(data)),
            "README.md": "# A test project\n",
            "pyproject.toml": _PYPROJECT.format(name=name, **table),
        }
        write(self.folder, base | (files or {}))
        return self

    def build(self, *arguments, env=None, **expectations):
        (wheel,) = built(bazelwheel("build", self.folder, *arguments, env=env), **expectations)
        return wheel

    def hook(self, name, settings=None):
        """Calls the backend, and gives what it made."""
        return self.folder / "dist-hook" / self._call_hook(name, settings).stdout.strip()

    def hook_failure(self, name, settings=None):
        result = self._call_hook(name, settings, check=False)
        assert result.returncode
        assert "Traceback" not in result.stderr
        return result.stderr

    def editable(self, settings=None):
        wheel = self.hook("build_editable", settings)
        with WheelFile.open(wheel) as source:
            source.validate_record()
        return Wheel(wheel)

    def _call_hook(self, name, settings, **options):
        code = f"from bazelwheel import backend; print(backend.{name}('dist-hook', {settings!r}))"
        return run(sys.executable, "-c", code, cwd=self.folder, **options)

    def failure(self, *arguments):
        result = bazelwheel("build", self.folder, *arguments, check=False)
        assert result.returncode == 1, result.stderr
        assert not result.stdout
        assert not re.search(r'File ".*\.py", line', result.stderr), result.stderr
        assert not list(self.folder.glob("dist/*"))
        return result.stderr

    def bazel(self, *arguments, **options):
        return bazelwheel("bazel", *arguments, cwd=self.folder, **options)


@contextlib.contextmanager
def cleaned_up(root):
    """Stops the workspace's Bazel server and deletes its output base."""
    try:
        yield root
    finally:
        bazelwheel("bazel", "clean", "--expunge", cwd=root, check=False)


def make_quick(root):
    """Adds the options for a quick server to a workspace that the test did not write itself."""
    with (root / ".bazelrc").open("a") as bazelrc:
        bazelrc.write(QUICK)
    return root


def empty(folder):
    """Deletes what is in the folder. It stays itself, since a Bazel server may run in it."""
    for entry in folder.iterdir():
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    return folder


def write_workspace(root, toolchains="bazelwheel_register_toolchains()", bazelrc=BAZELRC):
    files = {
        "WORKSPACE": _WORKSPACE.format(toolchains=toolchains, bzip2=BZIP2, pybind11=_PYBIND11),
        ".bazelrc": bazelrc,
        ".bazelversion": "7.7.1\n",
        "outside/WORKSPACE": "",
    }
    write(root, files)
    shutil.copytree(COMMON, root / "common")
    return root


def new_workspace(root, **options):
    """A workspace with a Bazel server of its own, for the length of a `with` block."""
    return cleaned_up(write_workspace(root, **options))
