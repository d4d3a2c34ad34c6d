"""Takes headers and library sources for musl and macOS from Zig's wheel.

Zig publishes them for cross compiling, and conda-forge has neither. Its compiler is not used, as
it gives every binary for macOS a private libc++, across which no exception can pass.
"""

import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bazelwheel.provision import catalog

_WANTED = tuple(
    f"ziglang/lib/{part}"
    for part in (
        *("libc/darwin/", "libc/musl/", "libcxx/", "libcxxabi/", "libunwind/"),
        *("libc/include/any-darwin-", "libc/include/any-linux-", "libc/include/generic-musl/"),
        *("libc/include/aarch64-linux-", "libc/include/x86-linux-", "libc/include/x86_64-linux-"),
    )
)
# These are the macros of libc++'s __config_site, without their prefix, that suit both systems.
_LIBCXX_SETTINGS: Mapping[str, object] = {
    "ABI_VERSION": 1,
    "ABI_NAMESPACE": "__1",
    "HARDENING_MODE_DEFAULT": 2,
    "PSTL_BACKEND_SERIAL": "",
    **{f"HAS_{name}": 1 for name in ("THREADS", "MONOTONIC_CLOCK", "TERMINAL", "FILESYSTEM")},
    **{f"HAS_{name}": 1 for name in ("RANDOM_DEVICE", "LOCALIZATION", "UNICODE")},
    **{f"HAS_THREAD_API_{name}": 0 for name in ("PTHREAD", "EXTERNAL", "WIN32", "C11")},
    **{f"ABI_FORCE_{name}": 0 for name in ("ITANIUM", "MICROSOFT")},
    "HAS_WIDE_CHARACTERS": 1,
    "HAS_TIME_ZONE_DATABASE": 0,
    "INSTRUMENTED_WITH_ASAN": 0,
}


class Parts(NamedTuple):
    """The folders that a sysroot is made from."""

    zig: Path
    """The result of `unpack`."""
    llvm: Path
    libraries: Path
    """A conda prefix with the packages of `catalog.target_libraries`."""

    def tool(self, name: str) -> Path:
        """Returns a program of LLVM, such as "clang"."""
        return self.llvm / "bin" / f"{name}-{catalog.LLVM_VERSION}"

    def copy_c_headers(self, names: list[str], sysroot: Path) -> None:
        """Merges these folders of headers into the sysroot. A later one wins."""
        for name in names:
            source = self.zig / "libc" / "include" / name
            shutil.copytree(source, sysroot / "usr" / "include", dirs_exist_ok=True)

    def copy_cxx_headers(self, sysroot: Path, **settings: object) -> None:
        """Puts libc++'s headers in the sysroot, configured with these further settings."""
        folder = sysroot / "usr" / "include" / "c++" / "v1"
        for library in ("libcxx", "libcxxabi"):
            shutil.copytree(self.zig / library / "include", folder, dirs_exist_ok=True)
        macros = {**_LIBCXX_SETTINGS, **settings}
        lines = [f"#define _LIBCPP_{name} {value}\n" for name, value in macros.items()]
        (folder / "__config_site").write_text("".join(["#pragma once\n", *lines]))
        # Zig passes the settings as flags, and has removed the lines that include them.
        for header in [folder / "__config", *folder.glob("__configuration/*.h")]:
            header.write_bytes(b"#include <__config_site>\n" + header.read_bytes())


def unpack(wheel: Path) -> Path:
    """Unpacks the parts that sysroots need next to the wheel, and returns their folder."""
    with zipfile.ZipFile(wheel) as archive:
        wanted = [name for name in archive.namelist() if name.startswith(_WANTED)]
        archive.extractall(wheel.parent, wanted)
    return wheel.parent / "ziglang" / "lib"
