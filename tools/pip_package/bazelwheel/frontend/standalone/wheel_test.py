"""Installs a wheel in a new virtual environment and runs its tests there, for the wheel_test rule.

It runs on a Python of the target's version, where bazelwheel is not available. The first argument
is a JSON file with the arguments of `run`, and the others are passed on to pytest or unittest.
"""

import ensurepip
import json
import os
import runpy
import subprocess
import sys
import tempfile
import venv
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_PIP_OPTIONS = ("--quiet", "--no-compile", "--no-cache-dir", "--disable-pip-version-check")
_HAS_PYTEST = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"
# This program's arguments are test files and package names, then "--", then unittest's options.
_RUN_UNITTEST = """
import importlib.util, pathlib, sys, unittest
split = sys.argv.index("--")

def load_tests(loader, suite, _pattern):
    for name in (word for word in sys.argv[1:split] if not word.endswith(".py")):
        suite.addTest(unittest.TestLoader().discover(name))
    for file in (pathlib.Path(word) for word in sys.argv[1:split] if word.endswith(".py")):
        sys.path.append(str(file.parent))
        spec = importlib.util.spec_from_file_location(file.stem, file)
        module = sys.modules[file.stem] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        suite.addTest(loader.loadTestsFromModule(module))
    if not suite.countTestCases():
        sys.exit("error: no unittest.TestCase to run. For pytest, add it to `requirements`.")
    return suite

unittest.main(argv=["unittest", *sys.argv[split + 1 :]])
"""


def run(
    wheel_directories: Sequence[str],
    sources: Sequence[str],
    requirements: Sequence[str],
    requirements_files: Sequence[str],
    emulation: Mapping[str, Any] | None,
) -> int:
    """Installs the wheels and the requirements, runs the tests, and returns their exit status.

    The last of `wheel_directories` holds the wheel under test.
    """
    folder = Path(tempfile.mkdtemp(dir=os.environ.get("TEST_TMPDIR")))
    pip, python = _emulated(folder, **emulation) if emulation else _native(folder)
    wheels = [str(wheel) for each in wheel_directories for wheel in Path(each).glob("*.whl")]
    # Install each requirements file in a run of its own. If one has a hash, pip demands a hash for
    # everything in that run, and the wheel has none.
    installs = [["--requirement", file] for file in requirements_files]
    for arguments in [*installs, [*wheels, *requirements]]:
        if subprocess.call([*pip, "install", *_PIP_OPTIONS, *arguments]):
            print("error: pip could not install the wheel and its requirements.", file=sys.stderr)
            return 1
    # Libraries keep caches in the home folder, and the sandbox cannot write to the real one.
    os.environ.setdefault("HOME", str(folder))
    return subprocess.call([*python, "-I", "-B", *_test_command(python, sources, wheels[-1])])


def _native(folder: Path) -> tuple[list[str], list[str]]:
    """Makes a virtual environment, and returns the commands that run its pip and its Python."""
    venv.create(folder, symlinks=True)
    python = str(folder / "bin" / "python")
    os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    pip = next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl")) / "pip"
    return [python, "-I", "-B", str(pip)], [python]


def _emulated(folder: Path, description: str, libraries: Sequence[str], python: str) -> Any:
    """Does what `_native` does, for a Python that needs the emulator in the file `description`."""
    emulator = json.loads(Path(description).read_bytes())
    prepare = runpy.run_path(str(Path(__file__).with_name("emulation.py")))[emulator["system"]]
    return prepare(
        folder, emulator, Path(python).resolve(), [Path(each).resolve() for each in libraries]
    )


def _packages(wheel: str) -> list[str]:
    """Returns the names of the wheel's outermost packages."""
    with zipfile.ZipFile(wheel) as archive:
        folders = {
            Path(name).parent for name in archive.namelist() if name.endswith("/__init__.py")
        }
    return sorted(".".join(each.parts) for each in folders if not folders & set(each.parents))


def _test_command(python: Sequence[str], sources: Sequence[str], wheel: str) -> list[str]:
    """Returns Python's arguments for running the tests, with pytest if installed or else unittest.

    If `sources` has no test file, the tests are looked for in the wheel's own packages.
    """
    tests = [file for file in sources if file.endswith(".py") and Path(file).stem != "conftest"]
    # Bazel passes the value of --test_filter in this variable.
    selection = os.environ.get("TESTBRIDGE_TEST_ONLY")
    arguments = [*sys.argv[2:], *(["-k", selection] if selection else [])]
    packages = [] if tests or "--pyargs" in arguments else _packages(wheel)
    if subprocess.call([*python, "-I", "-c", _HAS_PYTEST]):
        return ["-c", _RUN_UNITTEST, *tests, *packages, "--", *arguments]
    # The append mode keeps a package that lies beside the tests from hiding the installed one.
    options = ["--import-mode=append", "--rootdir=.", "-p", "no:cacheprovider"]
    if report := os.environ.get("XML_OUTPUT_FILE"):
        options.append(f"--junitxml={report}")
    package_arguments = ["--pyargs", *packages] if packages else []
    return ["-m", "pytest", *options, *tests, *arguments, *package_arguments]


if __name__ == "__main__":
    sys.exit(run(**json.loads(Path(sys.argv[1]).read_bytes())))
