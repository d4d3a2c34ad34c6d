"""Makes conda-forge's GCCs give the same portable output from any folder, a sandbox included.

Each is left to link its C++ library statically. The shared one goes in a folder of its own, which
private/relinking.bzl adds to the links of a wheel that has several C++ binaries.
"""

import hashlib
import re
import shutil
import tempfile
from pathlib import Path

from bazelwheel.provision.setup_steps import rewrite, run

SHARED_RUNTIME = "shared_runtime"
_LINKER_SCRIPT_LIMIT = 1024
_MINGW = "x86_64-w64-mingw32"


def for_linux(prefix: Path, oldest: Path) -> None:
    """Edits the compiler for manylinux that is installed at `prefix`.

    `oldest` is the compiler with the oldest glibc, which may be the same. The shared C++ library
    comes from there, so that it does not raise the tag of a wheel.
    """
    _relocate(prefix)
    # ld looks up a linker script's absolute paths in the sysroot only if the script really lies
    # there. In a sandbox of symbolic links it does not, and ld would link the host's glibc.
    for library in prefix.glob("*/sysroot/usr/lib64/lib*"):
        if _is_linker_script(library):
            rewrite(library, lambda text: re.sub(rb"(/usr)?/lib(64)?/", b"", text))
    # Many BUILD files say -lstdc++. That has to find the static library, because the shared one
    # that manylinux promises is too old for this compiler.
    for library in list(prefix.glob("lib/**/libstdc++.so")):
        library.unlink()
    if prefix == oldest:
        _link_private_libstdcxx(prefix)
    else:
        shutil.copytree(oldest / SHARED_RUNTIME, prefix / SHARED_RUNTIME)


def for_windows(prefix: Path) -> None:
    """Edits the MinGW compiler that is installed at `prefix`."""
    _relocate(prefix)
    (libraries,) = prefix.glob(f"lib/gcc/{_MINGW}/*")
    shared = prefix / SHARED_RUNTIME
    shared.mkdir()
    for name in ("libstdc++.dll.a", "libgcc_s.a"):
        (libraries / name).rename(shared / name)
    # Every link asks for libgcc_s, which now is the static unwinder unless `shared` is searched.
    shutil.copyfile(libraries / "libgcc_eh.a", libraries / "libgcc_s.a")
    # These come with debug info, which makes libstdc++ ten times as large.
    for dll in [*prefix.glob(f"{_MINGW}/lib/*.dll"), prefix / "Library/bin/libwinpthread-1.dll"]:
        run(prefix / "bin" / f"{_MINGW}-strip", "--strip-all", "-o", shared / dll.name, dll)
        dll.unlink()


def _relocate(prefix: Path) -> None:
    # conda's specs would put the compiler's own lib folder in the search path of every binary.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        rewrite(specs, lambda text: re.sub(rb"%\{!static:-rpath [^}]*\}", b"", text))
    # The assembler and the linker are symbolic links. A remote worker gets copies of them, which
    # look for their library relative to the copy.
    for linker in prefix.glob("*/bin/ld"):
        folder = linker.parent.with_name("lib")
        folder.mkdir(exist_ok=True)
        for library in prefix.glob("lib/libzstd.*1*"):
            (folder / library.name).symlink_to(f"../../lib/{library.name}")


def _link_private_libstdcxx(prefix: Path) -> None:
    """Makes a shared libstdc++ that cannot get mixed up with another one in the same process.

    It has a name and a symbol version of its own. glibc merges "unique" symbols across the whole
    process whatever their versions are, so those become weak ones.
    """
    (archive,) = prefix.glob("lib/gcc/*/*/libstdc++.a")
    triple = archive.parts[-3]
    gcc, nm, objcopy = (prefix / "bin" / f"{triple}-{name}" for name in ("gcc", "nm", "objcopy"))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()[:8]
    shared, name = prefix / SHARED_RUNTIME, f"libstdc++-{digest}.so.6"
    shared.mkdir()
    with tempfile.TemporaryDirectory(dir=prefix) as folder:
        scratch = Path(folder)
        unique = re.findall(r"(?m) u (\S+)$", run(nm, "--defined-only", archive))
        (scratch / "unique").write_text("".join(f"{each}\n" for each in sorted(set(unique))))
        (scratch / "exports").write_text(f"BAZELWHEEL_{digest} {{ global: *; }};\n")
        run(objcopy, "--weaken-symbols=unique", archive, "weak.a", cwd=scratch)
        linker = f"-soname={name},--version-script=exports,--exclude-libs=libgcc.a,--build-id=sha1"
        run(
            gcc,
            *("-shared", "-s", "-o", shared / name, f"-Wl,{linker},-z,relro,-z,now,-z,defs"),
            *("-Wl,--whole-archive", "weak.a", "-Wl,--no-whole-archive"),
            *("-shared-libgcc", "-lpthread", "-lm", "-ldl"),
            cwd=scratch,
        )
    (shared / "libstdc++.so").write_text(f"INPUT({name})\n")


def _is_linker_script(file: Path) -> bool:
    small = file.is_file() and file.stat().st_size < _LINKER_SCRIPT_LIMIT
    return small and file.read_bytes().startswith(b"/* GNU ld script")
