"""Makes a sysroot for macOS without Apple's SDK.

It has the C and C++ headers, and lists of the symbols in the system's two libraries. It has no
frameworks.
"""

import json
import re
import shutil
from pathlib import Path

from bazelwheel.provision.setup_steps import run
from bazelwheel.provision.zig_sources import Parts
from bazelwheel.target import Target

_PARTS_OF_LIBSYSTEM = ("c", "dl", "m", "pthread", "util")
# This matches nm's row for a symbol that the library defines, or passes on from libc++abi.
_EXPORT = re.compile(r"\((?:indirect|__\w+,\w+)\) (weak )?external (\S+)")


def assemble(target: Target, parts: Parts, sysroot: Path) -> None:
    """Fills the folder `sysroot`."""
    parts.copy_c_headers(["any-darwin-any"], sysroot)
    # With the annotations, using what the oldest macOS lacks is an error of the compiler.
    parts.copy_cxx_headers(sysroot, HAS_MUSL_LIBC=0, HAS_VENDOR_AVAILABILITY_ANNOTATIONS=1)
    libraries = sysroot / "usr" / "lib"
    libraries.mkdir()
    system = (parts.zig / "libc" / "darwin" / "libSystem.tbd").read_text("utf-8")
    for name in ("System", *_PARTS_OF_LIBSYSTEM):
        (libraries / f"lib{name}.tbd").write_text(system, "utf-8")
    # Many BUILD files say -lstdc++, and mean whichever C++ library there is.
    libcxx = _describe_libcxx(target, parts)
    for name in ("c++", "stdc++"):
        (libraries / f"lib{name}.tbd").write_text(libcxx)
    builtins = next(parts.libraries.rglob("libclang_rt.osx.a"))
    shutil.copyfile(builtins, libraries / "libbuiltins.a")


def _describe_libcxx(target: Target, parts: Parts) -> str:
    """Returns a text stub for the system's libc++, with the symbols of conda-forge's build."""
    library = parts.libraries / "lib" / "libc++.1.0.dylib"
    rows = _EXPORT.findall(run(parts.tool("llvm-nm"), "-m", library))
    processor = target.name.removeprefix("macosx_")
    targets = f"[{processor}-macos]"
    return "\n".join(
        [
            "--- !tapi-tbd",
            "tbd-version: 4",
            f"targets: {targets}",
            "install-name: /usr/lib/libc++.1.dylib",
            "exports:",
            f"  - targets: {targets}",
            f"    symbols: {json.dumps(sorted(name for weak, name in rows if not weak))}",
            f"    weak-symbols: {json.dumps(sorted(name for weak, name in rows if weak))}",
            "...\n",
        ]
    )
