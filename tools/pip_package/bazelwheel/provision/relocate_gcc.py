"""Makes conda-forge's GCC give the same portable output from any folder, a sandbox included."""

import re
from pathlib import Path

_LINKER_SCRIPT_LIMIT = 1024


def relocate(prefix: Path) -> None:
    """Edits the compiler that is installed at `prefix`."""
    # conda's specs would put the compiler's own lib folder in the search path of every binary.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        _substitute(specs, rb"%\{!static:-rpath [^}]*\}")
    # ld looks up a linker script's absolute paths in the sysroot only if the script really lies
    # there. In a sandbox of symbolic links it does not, and ld would link the host's glibc.
    for library in prefix.glob("*/sysroot/usr/lib64/lib*"):
        if _is_linker_script(library):
            _substitute(library, rb"(/usr)?/lib(64)?/")
    # Many BUILD files say -lstdc++. That has to find the static library, because the shared one
    # that manylinux promises is too old for this compiler.
    for library in list(prefix.glob("lib/**/libstdc++.so")):
        library.unlink()
    # The assembler and the linker are symbolic links. A remote worker gets copies of them, which
    # look for their library relative to the copy.
    for folder in prefix.glob("*-linux-gnu/lib"):
        (folder / "libzstd.so.1").symlink_to("../../lib/libzstd.so.1")


def _is_linker_script(file: Path) -> bool:
    small = file.is_file() and file.stat().st_size < _LINKER_SCRIPT_LIMIT
    return small and file.read_bytes().startswith(b"/* GNU ld script")


def _substitute(file: Path, unwanted: bytes) -> None:
    text = file.read_bytes()
    # The file is a hard link into the package cache, which must stay as it is.
    file.unlink()
    file.write_bytes(re.sub(unwanted, b"", text))
