"""A small relocatable Python for packaging actions.

Bazel stages every tool file for every action, so the standard library and every package that
can run from a zip become one zip of byte code, and what no action imports stays out.
"""

import shutil
import subprocess
import zipfile
from pathlib import Path

from bazelwheel.provision import cache, pypi

PYTHON = "3.13"
_UNUSED_MODULES = shutil.ignore_patterns(
    *("__pycache__", "config-*", "ensurepip", "idlelib", "lib-dynload", "pydoc_data"),
    *("site-packages", "test", "tkinter", "turtledemo"),
)
_UNUSED_EXTENSIONS = shutil.ignore_patterns(
    *("_codecs_*", "_ctypes*", "_curses*", "_decimal*", "_elementtree*", "_sqlite3*", "_ssl*"),
    *("_test*", "_tkinter*", "_uuid*", "_xx*", "pyexpat*", "readline*", "xx*"),
)
_LIBRARIES = ["libbz2.so.1.0", "libcrypto.so.3", "libgcc_s.so.1", "liblzma.so.5", "libz.so.1"]
# email-validator needs dnspython only to ask whether mail can be delivered, which no action does.
_UNUSED_PACKAGES = ["dns"]
# auditwheel opens its policies by their paths.
_PACKAGES_WITH_DATA = ["auditwheel"]


def assemble(interpreter: Path, lock: Path, target: Path, progress: cache.Progress) -> None:
    python = interpreter / "bin" / f"python{PYTHON}"
    library = Path("lib", f"python{PYTHON}")
    shutil.copytree(
        interpreter / library / "lib-dynload",
        target / library / "lib-dynload",
        ignore=_UNUSED_EXTENSIONS,
    )
    for name in _LIBRARIES:
        shutil.copy(interpreter / "lib" / name, target / "lib")
    (target / "bin").mkdir()
    shutil.copy(python, target / "bin" / "python")
    modules = shutil.copytree(interpreter / library, target / "modules", ignore=_UNUSED_MODULES)
    packages = _install_packages(lock, target, progress)
    for package in list(filter(_runs_from_zip, packages.iterdir())):
        package.rename(modules / package.name)
    _compile(python, packages)
    _compile(python, modules)
    _zip_byte_code(modules, target / "lib" / f"python{PYTHON.replace('.', '')}.zip")


def _install_packages(lock: Path, target: Path, progress: cache.Progress) -> Path:
    packages = target / "packages"
    pypi.install(lock, packages, PYTHON, progress)
    (packages / "bin" / "patchelf").rename(target / "bin" / "patchelf")
    # Scripts and RECORD files name the Python that ran pip.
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
