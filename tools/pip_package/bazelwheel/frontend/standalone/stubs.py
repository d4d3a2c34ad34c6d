"""Generates the type stubs of a nanobind or pybind11 extension, for the py_stubs rule.

It has to import the extension, so it runs on the target Python, where bazelwheel is not available.
"""

import importlib.abc
import importlib.machinery
import importlib.util
import mmap
import shutil
import sys
import tempfile
import types
from pathlib import Path


class _Finder(importlib.abc.MetaPathFinder):
    """Finds the extension under its full name, and makes up any parent package that `deps` lack."""

    def __init__(self, name: str, file: Path) -> None:
        self._name, self._file = name, file

    def find_spec(self, name: str, *_context: object) -> importlib.machinery.ModuleSpec | None:
        if name == self._name:
            return importlib.util.spec_from_file_location(name, self._file.absolute())
        if self._name.startswith(f"{name}."):
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        return None


def run(file: Path, name: str, output: Path) -> None:
    """Imports the extension `file` as the module `name`, and writes its stubs to `output`."""
    is_nanobind = _is_nanobind(file)
    _import(name, file)
    with tempfile.TemporaryDirectory() as scratch:
        if is_nanobind:
            arguments = ["--quiet", "--recursive", "--module", name, "--output-dir", scratch]
            importlib.import_module("nanobind.stubgen").main(arguments)
        else:
            importlib.import_module("pybind11_stubgen").main([name, "--output-dir", scratch])
        _copy_to_output(
            sorted(Path(scratch).rglob("*.pyi"), key=lambda stub: len(stub.parts)), output
        )


def _is_nanobind(file: Path) -> bool:
    """Returns True for a nanobind extension and False for a pybind11 one. Exits for any other."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as data:
        if data.find(b"__nb_signature__") >= 0:
            return True
        if data.find(b"__pybind11_internals") >= 0:
            return False
    sys.exit(f"error: {file}: uses neither nanobind nor pybind11\n  Write its stubs by hand.")


def _import(name: str, file: Path) -> types.ModuleType:
    sys.meta_path.append(_Finder(name, file))
    try:
        return importlib.import_module(name)
    except ImportError as error:
        remedy = "List what it imports in `deps` of py_stubs, and give its full name as `module`."
        sys.exit(f"error: {name}: cannot be imported ({error})\n  {remedy}")


def _copy_to_output(stubs: list[Path], output: Path) -> None:
    """Copies the generated stubs, of which the module's own comes first, to the rule's output.

    The output is a .pyi file for a plain module, and a folder for a module that has submodules.
    """
    main, *others = stubs
    if output.suffix == ".pyi":
        if main.name == "__init__.pyi" or others:
            sys.exit(f"error: {output.stem}: has submodules\n  Give py_stubs `submodules = True`.")
        shutil.copyfile(main, output)
    elif main.name == "__init__.pyi" or others:
        shutil.copytree(main.parent, output, dirs_exist_ok=True)
    else:
        sys.exit(f"error: {output.name}: has no submodules\n  Remove `submodules` from py_stubs.")


if __name__ == "__main__":
    del sys.path[0]  # The scripts in this folder must not hide the project's modules.
    run(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
