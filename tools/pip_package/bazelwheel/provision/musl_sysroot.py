"""Makes a sysroot for musl, and compiles LLVM's C++ library for it.

The C library is a stub with musl's symbols, which serves only the linker. As with GCC, the static
C++ library is the one that links find, and the shared one lies in a folder of its own.
"""

import concurrent.futures
import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.provision.gcc_setup import SHARED_RUNTIME
from bazelwheel.provision.setup_steps import run
from bazelwheel.provision.zig_sources import Parts
from bazelwheel.target import Target

_KERNEL_NAME = {"aarch64": "aarch64", "x86_64": "x86"}
_PARTS_OF_LIBC = ("crypt", "dl", "m", "pthread", "resolv", "rt", "util")
_CXX_SOURCES = (
    *("libcxx/src/*.cpp", "libcxx/src/filesystem/*.cpp", "libcxx/src/ryu/*.cpp"),
    *("libcxxabi/src/*.cpp", "libunwind/src/libunwind.cpp", "libunwind/src/UnwindLevel1*.c"),
    "libunwind/src/UnwindRegisters*.S",
)
# Each of these is an alternative to another source, or to the compiler's own library.
_LEFT_OUT = ("cxa_noexception.cpp", "int128_builtins.cpp", "new.cpp")
_CXX_LIBRARY_FLAGS = (
    *("-O2", "-DNDEBUG", "-w", "-ffunction-sections", "-fdata-sections", "-funwind-tables"),
    *("-fvisibility=hidden", "-D_LIBCPP_BUILDING_LIBRARY", "-D_LIBCXXABI_BUILDING_LIBRARY"),
    *("-DLIBCXX_BUILDING_LIBCXXABI", "-D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES"),
    *("-D_LIBUNWIND_IS_NATIVE_ONLY", "-DLIBC_NAMESPACE=__llvm_libc_common_utils"),
    *("-Ilibcxx/src", "-Ilibcxx/libc", "-Ilibunwind/include"),
)


def assemble(target: Target, parts: Parts, sysroot: Path) -> None:
    """Fills the folder `sysroot`."""
    processor = target.architecture
    kernel = ["any-linux-any", f"{_KERNEL_NAME[processor]}-linux-any"]
    parts.copy_c_headers([*kernel, "generic-musl", f"{processor}-linux-musl"], sysroot)
    # Types are compared by name, as in libstdc++. Each module hides its own description of a class,
    # so a comparison of addresses would not let it catch another binary's exception.
    parts.copy_cxx_headers(
        sysroot,
        HAS_MUSL_LIBC=1,
        HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0,
        TYPEINFO_COMPARISON_IMPLEMENTATION=2,
    )
    builder = _Builder(processor, parts, sysroot)
    builder.c_library()
    builder.cxx_library()


class _Builder:
    """Compiles Zig's sources into the sysroot."""

    def __init__(self, processor: str, parts: Parts, sysroot: Path) -> None:
        self._processor, self._parts, self._sysroot = processor, parts, sysroot
        self._libraries = sysroot / "usr" / "lib"
        self._libraries.mkdir()

    def c_library(self) -> None:
        """Writes the stub, and the objects that the compiler adds to every link."""
        processor, folder = self._processor, self._libraries
        self._clang(
            *("-shared", "-nostdlib", "-DPTR64", f"-DARCH_{processor}"),
            *(f"-DFAMILY_{_KERNEL_NAME[processor]}", "libc/musl/libc.S", "-o", folder / "libc.so"),
            f"-Wl,-soname=libc.musl-{processor}.so.1",
        )
        internal = (f"arch/{processor}", "arch/generic", "src/include", "src/internal", "include")
        includes = [f"-Ilibc/musl/{each}" for each in internal]
        self._clang(
            "-c", "-O2", "-DCRT", *includes, "libc/musl/crt/crt1.c", "-o", folder / "crt1.o"
        )
        shutil.copyfile(folder / "crt1.o", folder / "Scrt1.o")
        for name in ("crti.o", "crtn.o"):
            self._clang("-c", "-xc", os.devnull, "-o", folder / name)
        for name in _PARTS_OF_LIBC:
            run(self._parts.tool("llvm-ar"), "rcsD", folder / f"lib{name}.a")
        # Clang finds its own run-time files in a sysroot only under GCC's names.
        for ours, gcc_names in {
            f"clang_rt.crtbegin-{processor}.o": ["crtbegin.o", "crtbeginS.o"],
            f"clang_rt.crtend-{processor}.o": ["crtend.o", "crtendS.o"],
            f"libclang_rt.builtins-{processor}.a": ["libgcc.a"],
        }.items():
            for name in gcc_names:
                shutil.copyfile(next(self._parts.libraries.rglob(ours)), folder / name)

    def cxx_library(self) -> None:
        """Writes libc++, with libc++abi and the unwinder in it, both static and shared."""
        zig = self._parts.zig
        found = sorted(file for pattern in _CXX_SOURCES for file in zig.glob(pattern))
        sources = [file.relative_to(zig) for file in found if file.name not in _LEFT_OUT]
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(self._compile, sources))
        archive = self._libraries / "libc++.a"
        run(self._parts.tool("llvm-ar"), "rcsD", archive, *objects, cwd=zig)
        # Many BUILD files say -lstdc++, and mean whichever C++ library there is.
        (self._libraries / "libstdc++.a").write_text("INPUT(-lc++)\n")

        shared = self._sysroot / SHARED_RUNTIME
        shared.mkdir()
        name = f"libc++-{hashlib.sha256(archive.read_bytes()).hexdigest()[:8]}.so.1"
        # musl has no symbol versions, so -Bsymbolic is what keeps it to its own functions.
        linker = f"-Wl,-soname={name},-Bsymbolic-functions,--build-id=sha1,-z,relro,-z,now,-z,defs"
        runtime = ("--rtlib=libgcc", "--unwindlib=none")
        self._clang("-shared", "-s", linker, *runtime, *objects, "-o", shared / name)
        (shared / "libc++.so").write_text(f"INPUT({name})\n")

    def _compile(self, source: Path) -> Path:
        output = source.with_name(f"{source.parts[0]}-{source.stem}.o")
        language: Sequence[str] = ["-fexceptions"]
        if source.suffix == ".cpp":
            headers = self._sysroot / "usr" / "include" / "c++" / "v1"
            language = ["-std=c++23", "-nostdinc++", f"-isystem{headers}"]
        if source.parts[0] == "libunwind" and source.suffix == ".cpp":
            language = [*language, "-fno-exceptions", "-fno-rtti"]
        self._clang("-c", *_CXX_LIBRARY_FLAGS, *language, source, "-o", output)
        return output

    def _clang(self, *arguments: str | Path) -> None:
        run(
            self._parts.tool("clang"),
            *("--no-default-config", f"--target={self._processor}-unknown-linux-musl"),
            *(f"--sysroot={self._sysroot}", f"-ffile-prefix-map={self._sysroot}=sysroot"),
            *("-fPIC", "-fuse-ld=lld", "-Qunused-arguments"),
            *arguments,
            cwd=self._parts.zig,
        )
