"""Cuts a conda Python down to a small one that packaging actions can run from any folder.

Bazel stages every file of a tool for every action, so the fewer files the better. The standard
library, and each package that can run from a zip, become one zip of byte code. What no action
imports is left out.
"""

import shutil
import subprocess
import zipfile
from pathlib import Path

PYTHON = "3.13"
PACKAGES = "packages"
"""The subfolder for the libraries that cannot run from the zip."""

_UNUSED_MODULES = shutil.ignore_patterns(
    *("__pycache__", "config-*", "ensurepip", "idlelib", "lib-dynload", "pydoc_data"),
    *("site-packages", "test", "tkinter", "turtledemo"),
)
_UNUSED_EXTENSIONS = shutil.ignore_patterns(
    *("_codecs_*", "_ctypes*", "_curses*", "_decimal*", "_elementtree*", "_sqlite3*", "_ssl*"),
    *("_test*", "_tkinter*", "_uuid*", "_xx*", "pyexpat*", "readline*", "xx*"),
)
_LIBRARIES = {
    "linux": ["libbz2.so.1.0", "libcrypto.so.3", "libgcc_s.so.1", "liblzma.so.5", "libz.so.1"],
    "macos": ["libbz2.dylib", "libcrypto.3.dylib", "liblzma.5.dylib", "libz.1.dylib"],
}
# email-validator needs dnspython only to ask whether mail can be delivered, which no action does.
_UNUSED_PACKAGES = ["dns"]
# auditwheel opens its policy files by path, which does not work inside a zip.
_PACKAGES_WITH_DATA = ["auditwheel"]


def assemble(interpreter: Path, target: Path, system: str) -> None:
    """Completes the runtime in `target`, whose PACKAGES subfolder has the libraries already.

    `interpreter` is the conda prefix to take Python from, and `system` is the host's.
    """
    python = interpreter / "bin" / f"python{PYTHON}"
    library = Path("lib", f"python{PYTHON}")
    shutil.copytree(
        interpreter / library / "lib-dynload",
        target / library / "lib-dynload",
        ignore=_UNUSED_EXTENSIONS,
    )
    for name in _LIBRARIES[system]:
        shutil.copy(interpreter / "lib" / name, target / "lib")
    (target / "bin").mkdir()
    shutil.copy(python, target / "bin" / "python")
    modules = shutil.copytree(interpreter / library, target / "modules", ignore=_UNUSED_MODULES)
    packages = _trim_packages(target)
    for package in list(filter(_runs_from_zip, packages.iterdir())):
        package.rename(modules / package.name)
    _compile(python, packages)
    _compile(python, modules)
    _zip_byte_code(modules, target / "lib" / f"python{PYTHON.replace('.', '')}.zip")


def _trim_packages(target: Path) -> Path:
    packages = target / PACKAGES
    (packages / "bin" / "patchelf").rename(target / "bin" / "patchelf")
    # Scripts and RECORD files name the Python that ran pip, which differs between machines.
    for folder in [packages / "bin", *packages.glob("*.dist-info")]:
        shutil.rmtree(folder)
    for name in _UNUSED_PACKAGES:
        shutil.rmtree(packages / name)
    return packages


def _runs_from_zip(package: Path) -> bool:
    has_extension = any(package.rglob("*.so"))
    return package.is_dir() and not has_extension and package.name not in _PACKAGES_WITH_DATA


def _zip_byte_code(modules: Path, output: Path) -> None:
    with zipfile.ZipFile(output, "w") as archive:
        for file in sorted(modules.rglob("*.pyc")):
            archive.writestr(zipfile.ZipInfo(str(file.relative_to(modules))), file.read_bytes())
    shutil.rmtree(modules)


def _compile(python: Path, folder: Path) -> None:
    """Replaces sources by byte code that holds no time and no absolute path."""
    options = ["-b", "-q", "-s", str(folder), "--invalidation-mode=unchecked-hash"]
    command = [str(python), "-S", "-B", "-m", "compileall", *options, str(folder)]
    subprocess.run(command, env={"PYTHONHASHSEED": "0"}, check=True)
    for source in folder.rglob("*.py"):
        source.unlink()
