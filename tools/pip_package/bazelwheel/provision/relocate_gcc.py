"""Makes conda-forge's GCC give the same portable output from any folder, a sandbox included."""

import re
from pathlib import Path

_LINKER_SCRIPT_LIMIT = 1024


def relocate(prefix: Path) -> None:
    # The specs add the compiler's own lib folder to the search path of all that it links.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        _substitute(specs, rb"%\{!static:-rpath [^}]*\}")
    # ld puts the sysroot before a script's absolute paths only if the script's real path lies in
    # it, which in a sandbox of symlinks it does not. It would then link the host's glibc.
    for library in prefix.glob("*/sysroot/usr/lib64/lib*"):
        if _is_linker_script(library):
            _substitute(library, rb"(/usr)?/lib(64)?/")
    # Many BUILD files say -lstdc++, which must find the archive: manylinux's library is older.
    for library in list(prefix.glob("lib/**/libstdc++.so")):
        library.unlink()
    # as and ld are links. A remote worker gets copies, which look for their library beside them.
    for folder in prefix.glob("*-linux-gnu/lib"):
        (folder / "libzstd.so.1").symlink_to("../../lib/libzstd.so.1")


def _is_linker_script(file: Path) -> bool:
    small = file.is_file() and file.stat().st_size < _LINKER_SCRIPT_LIMIT
    return small and file.read_bytes().startswith(b"/* GNU ld script")


def _substitute(file: Path, unwanted: bytes) -> None:
    text = file.read_bytes()
    file.unlink()  # It is a hard link into the package cache.
    file.write_bytes(re.sub(unwanted, b"", text))
