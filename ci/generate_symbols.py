"""Writes the tables of the symbols that glibc and CPython export, from the locked packages.

A workspace may bring its own compiler and Python, so a build cannot read these from the originals.
"""

import collections
import re
import subprocess
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from bazelwheel.frontend import console
from bazelwheel.host import Host
from bazelwheel.native.linux import host_symbols
from bazelwheel.native.python_abi import PYTHON_NAME
from bazelwheel.provision import locks
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.target import TARGETS

# This sysroot is newer than any that bazelwheel builds with, so it shows what glibc added later.
NEWEST_SYSROOT = {
    "noarch/sysroot_linux-64-2.39-he3f20f0_6.conda": (
        "bcbe694a9660abbe76ba25fa1fca3127b8752fc29b733de72a904c21d144ace1"
    )
}
LOCKED_GLIBC = 28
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
    for version in locks.python_versions():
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


def toml_entry(key: str, names: Iterable[str]) -> str:
    return f"\n{key} = '''\n{textwrap.fill(' '.join(sorted(names)), width=100)}\n'''\n"


def main() -> None:
    host_symbols.GLIBC_TABLE.write_text(HEADER + glibc_table())
    host_symbols.PYTHON_TABLE.write_text(HEADER + python_table())


if __name__ == "__main__":
    main()
