"""Makes the environment in which wheel_test runs a wheel that is for another kind of machine.

Like wheel_test.py, which loads it, this runs where bazelwheel is not available. Each function takes
an empty folder, the emulator as private/emulators.bzl describes it, and the target's Python. It
returns the commands that run pip and Python there.
"""

import ast
import ensurepip
import os
import shlex
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Commands = tuple[list[str], list[str]]

# pip is slow under qemu, and cannot tell that it runs on musl. So it runs on this machine's Python
# of the same version, and is told what the target is.
_PIP_FOR_TARGET = """
import platform, runpy, sys
sys.path.insert(0, {pip!r})
from pip._vendor.packaging import tags
tags.platform_tags, platform.machine = lambda: iter({tags!r}), lambda: {machine!r}
sys.executable = {python!r}
runpy.run_module("pip", run_name="__main__")
"""
# The Python is built for glibc, so it has to be told the suffix of modules for musl.
_MUSL_MODULES = """
import sys
from importlib import machinery as m
m.EXTENSION_SUFFIXES.insert(0, m.EXTENSION_SUFFIXES[0].replace("-gnu", "-musl"))
loaders = {
    m.ExtensionFileLoader: m.EXTENSION_SUFFIXES,
    m.SourceFileLoader: m.SOURCE_SUFFIXES,
    m.SourcelessFileLoader: m.BYTECODE_SUFFIXES,
}
sys.path_hooks.insert(1, m.FileFinder.path_hook(*loaders.items()))
sys.path_importer_cache.clear()
"""
# Python under Wine cannot start with a file as its output, and Bazel's test log is one.
_THROUGH_PIPE = """
import subprocess, sys
pipe = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
with subprocess.Popen(sys.argv[1:], bufsize=0, **pipe) as process:
    while chunk := process.stdout.read(4096):
        sys.stdout.buffer.write(chunk)
sys.exit(process.returncode)
"""
# Wine 8 has a CopyFile2 that only aborts. Python's shutil calls it if `_winapi` has it.
_COPY_IN_PYTHON = "import _winapi; vars(_winapi).pop('CopyFile2', None)"
_SYSROOT_GLIBC = 28
_GLIBC_LOADERS = ("ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1")


def linux(
    folder: Path, emulator: Mapping[str, Any], python: Path, libraries: Sequence[Path]
) -> Commands:
    """Prepares qemu, musl's loader or both. `libraries` are glibc, or the stand-ins for it."""
    installer = folder / "installer"
    venv.create(installer, symlinks=True)
    (folder / "bin").symlink_to(installer / "bin")
    (folder / "lib").symlink_to(installer / "lib")
    wrapper, machine = folder / "emulated" / "python", emulator["architecture"]
    command = shlex.join(emulator["command"])
    if emulator["libc"] == "musl":
        tags = [f"musllinux_1_{minor}_{machine}" for minor in (2, 1)]
        (stand_ins,) = libraries
        # Some of the Python's libraries ask for glibc's loader by name.
        for name in _GLIBC_LOADERS:
            (folder / name).symlink_to(stand_ins)
        options = ["--library-path", str(folder), "--preload", _GLIBC_LOADERS[0], "--argv0"]
        site = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": str(installer)}))
        (site / "_musl_modules.py").write_text(_MUSL_MODULES)
        (site / "_musl_modules.pth").write_text("import _musl_modules\n")
    else:
        tags = [f"manylinux_2_{minor}_{machine}" for minor in range(_SYSROOT_GLIBC, 4, -1)]
        tags.append(f"manylinux2014_{machine}")
        options = ["-L", str(libraries[0].parents[1]), "-0"]

    # Python finds its environment from the name that it was started under, which is the wrapper's.
    wrapper.parent.mkdir()
    words = f"{command} {shlex.join([*options, str(wrapper), str(python)])}"
    wrapper.write_text(f'#!/bin/sh\nexec {words} "$@"\n')
    wrapper.chmod(0o755)
    (folder / "pyvenv.cfg").write_text(f"home = {python.parent}\n", "utf-8")
    folders = [str(wrapper.parent), str(folder / "bin"), os.environ.get("PATH", os.defpath)]
    os.environ["PATH"] = os.pathsep.join(folders)
    pip = _PIP_FOR_TARGET.format(
        pip=str(_host_pip()), tags=tags, machine=machine, python=str(wrapper)
    )
    return [str(installer / "bin" / "python"), "-I", "-B", "-c", pip], [str(wrapper)]


def windows(
    folder: Path, emulator: Mapping[str, Any], python: Path, libraries: Sequence[Path]
) -> Commands:
    """Prepares Wine, with a Windows of its own that goes away with the test."""
    wine, environment = emulator["command"], folder / "environment"
    os.environ["WINEPREFIX"] = str(folder / "wine")
    os.environ.setdefault("WINEDEBUG", "-all")
    # Wine would otherwise offer to download .NET and a browser, and add entries to the user's menu.
    # Its own C library lacks functions that NumPy calls, so Microsoft's is taken from the Python.
    os.environ["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b"
    for name, value in _pip_settings().items():
        os.environ.setdefault(name, value)
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    piped = [sys.executable, "-I", "-u", "-c", _THROUGH_PIPE, *wine]
    create = f"{_COPY_IN_PYTHON}; import sys, venv; venv.create(sys.argv[1])"
    if subprocess.call([*wine, "winecfg", "-v", "win10"], **quiet) or subprocess.call(
        [*piped, python, "-I", "-B", "-c", create, environment]
    ):
        sys.exit(
            f"error: {wine[0]}: could not run Python for Windows\n"
            "  Install Wine 8 or later for 64-bit programs. To see what Wine reports, "
            "pass --test_env=WINEDEBUG=err+all."
        )
    (environment / "Lib/site-packages/_wine.pth").write_text(f"{_COPY_IN_PYTHON}\n")
    os.environ["WINEPATH"] = f"Z:{environment / 'Scripts'}".replace("/", "\\")
    command = [*piped, str(environment / "Scripts" / "python.exe")]
    return [*command, "-I", "-B", str(_host_pip() / "pip")], command


def _host_pip() -> Path:
    return next(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))


def _pip_settings() -> dict[str, str]:
    """Returns the variables that stand for this machine's pip.conf, which Windows does not read."""
    command = [sys.executable, "-I", "-B", str(_host_pip() / "pip"), "config", "list"]
    rows = (
        line.partition("=") for line in subprocess.check_output(command, text=True).splitlines()
    )
    return {
        f"PIP_{key.partition('.')[2].upper().replace('-', '_')}": ast.literal_eval(value)
        for key, _, value in rows
        if key.startswith(("global.", "install."))
    }
