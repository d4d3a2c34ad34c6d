"""Writes the tables of what glibc, musl, CPython and Windows supply, from the locked packages.

A workspace may bring its own compiler and Python, so a build cannot read these from the originals.
"""

import collections
import re
import subprocess
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from delvewheel import _dll_list

from bazelwheel.frontend import console
from bazelwheel.host import Host
from bazelwheel.native.linux import host_symbols
from bazelwheel.native.python_abi import PYTHON_NAME
from bazelwheel.native.windows import systems as windows
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import PYTHON_VERSIONS, TARGETS, named

# This sysroot is newer than any that bazelwheel builds with, so it shows what glibc added later.
NEWEST_SYSROOT = {
    "noarch/sysroot_linux-64-2.39-he3f20f0_6.conda": (
        "bcbe694a9660abbe76ba25fa1fca3127b8752fc29b733de72a904c21d144ace1"
    )
}
LOCKED_GLIBC = 28
DLL_NAME = re.compile(rb"(?i)(?<![\w.+-])[\w+-][\w.+-]*\.(?:dll|drv|cpl)(?=\0)")
# These are parts of Windows 10 and 11 that one of the two sources below leaves out.
NEWER_DLLS = """
    bcryptprimitives bluetoothapis combase coremessaging d3d12 d3dcompiler_47 dcomp dxcore gdiplus
    kernelbase mfcore mscoree shcore ucrtbase webauthn websocket xaudio2_9 xinput1_4
"""
PROVISIONER = Provisioner(Host.current(), console.say)
HEADER = "# `nox -s generate` writes this file.\n"


def exports(binary: Path) -> Iterator[tuple[str, str]]:
    """Yields each name that the binary exports with its version, which may be empty."""
    nm = PROVISIONER.binutil("nm")
    listing = subprocess.check_output([nm, "--dynamic", "--defined-only", binary], text=True)
    for _address, kind, symbol in map(str.split, listing.splitlines()):
        if kind != "A":
            name, _, version = symbol.partition("@")
            yield name, version.lstrip("@")


def glibc_exports(prefix: Path) -> Iterator[tuple[str, str, int]]:
    """Yields (library, symbol, N) for each symbol that a sysroot exports as GLIBC_2.N."""
    (folder,) = prefix.glob("*-conda-linux-gnu/sysroot/lib64")
    files = {folder / library: library for library in host_symbols.GLIBC_LIBRARIES}
    # The loader comes with libc.so.6, and its name differs between architectures.
    files |= dict.fromkeys(folder.glob("ld-linux-*"), "libc.so.6")
    for file in filter(Path.exists, files):
        for name, version in exports(file):
            if number := re.match(r"GLIBC_2\.(\d+)", version):
                yield files[file], name, int(number[1])


def glibc_table() -> str:
    """Returns the TOML that lists glibc's symbols by library and by first version."""
    rows = [
        row
        for target in TARGETS
        if target.libc == "glibc"
        for row in glibc_exports(PROVISIONER.gcc(target, f"2.{LOCKED_GLIBC}"))
    ]
    # Take only the newer versions from the newest glibc. A symbol that moved into libc.so.6 kept
    # its old version, although the libc.so.6 of that version did not have it.
    newest = glibc_exports(PROVISIONER.conda_packages(NEWEST_SYSROOT))
    rows += [(library, name, minor) for library, name, minor in newest if minor > LOCKED_GLIBC]
    first: dict[tuple[str, str], int] = {}
    for library, name, minor in sorted(rows):
        first.setdefault((library, name), minor)
    groups = collections.defaultdict(list)
    for (library, name), minor in first.items():
        groups[library, minor].append(name)
    return (
        "# The symbols of each library, by the N of the first glibc 2.N that has them.\n"
        + "".join(
            toml_entry(f'"{library}".{minor}', groups[library, minor])
            for library, minor in sorted(groups)
        )
    )


def python_table() -> str:
    """Returns the TOML that lists CPython's symbols, grouped by the ABIs that have them."""
    abis = collections.defaultdict(list)
    for version in PYTHON_VERSIONS:
        python = PROVISIONER.host_python(version) / "bin" / f"python{version}"
        for name, _ in exports(python):
            if PYTHON_NAME.match(name):
                abis[name].append(f"cp{version.replace('.', '')}")
    groups = collections.defaultdict(list)
    for name, found in abis.items():
        groups[" ".join(found)].append(name)
    return "# The symbols of CPython, by the ABIs that have them.\n" + "".join(
        toml_entry(f'"{key}"', groups[key]) for key in sorted(groups)
    )


def musl_table() -> str:
    """Returns the TOML that lists musl's symbols."""
    stub = PROVISIONER.sysroot(named("musllinux_x86_64")) / "sysroot/usr/lib/libc.so"
    return toml_entry("symbols", (name for name, _ in exports(stub)))


def windows_table() -> str:
    """Returns the TOML that lists the DLLs of Windows.

    Each has an import library in MinGW, so it is meant to be linked to, and delvewheel has found it
    in every Windows. MinGW alone would add those of Windows XP, with names such as log.dll.
    """
    libraries = PROVISIONER.mingw(named("win_amd64")).glob("*/sysroot/usr/lib/lib*.a")
    found = (DLL_NAME.findall(file.read_bytes()) for file in libraries)
    names = {name.decode().lower() for each in found for name in each} & _dll_list.ignore_names_x64
    return toml_entry("names", names | {f"{name}.dll" for name in NEWER_DLLS.split()})


def toml_entry(key: str, names: Iterable[str]) -> str:
    lines = textwrap.fill(" ".join(sorted(names)), width=100, break_on_hyphens=False)
    return f"\n{key} = '''\n{lines}\n'''\n"


def main() -> None:
    host_symbols.GLIBC_TABLE.write_text(HEADER + glibc_table())
    host_symbols.PYTHON_TABLE.write_text(HEADER + python_table())
    host_symbols.MUSL_TABLE.write_text(HEADER + musl_table())
    windows.DLL_TABLE.write_text(HEADER + windows_table())


if __name__ == "__main__":
    main()
