"""Small binaries for Windows, macOS and musl, and LLVM's opinion of them."""

import functools
import hashlib
import re
import tempfile
from pathlib import Path

from bazelwheel.target import named
from support.commands import PROVISIONER, run

WINDOWS = named("win_amd64")
ENTRY_POINT = "void *PyInit__core(void) { return 0; }"


def llvm(tool, *arguments, **options):
    return run(PROVISIONER.llvm_tool(tool), *arguments, **options).stdout


def _clang(triple, source, name, libraries, flags):
    """Links with no C library. `libraries` maps file names to the bytes of those to link to."""
    with tempfile.TemporaryDirectory() as folder:
        for file, content in libraries.items():
            Path(folder, file).write_bytes(content)
        options = ["--no-default-config", f"--target={triple}", "-fuse-ld=lld", "-nostdlib", "-w"]
        inputs = ["-xc", "-", "-xnone", *libraries]
        llvm("clang", *options, *inputs, *flags, "-o", name, input=source, cwd=folder)
        return Path(folder, name).read_bytes()


@functools.cache
def _import_library(dll, functions, machine):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.def").write_text("\n".join([f'LIBRARY "{dll}"', "EXPORTS", *functions]))
        llvm("llvm-dlltool", "-m", machine, "-d", "x.def", "-l", "x.lib", cwd=folder)
        return Path(folder, "x.lib").read_bytes()


def dll(name="x.dll", exports=("f",), needs=None, processor="x86_64", flags=()):
    """Returns a DLL as Microsoft's linker makes them. `needs` maps each DLL to a function of it."""
    needs = needs or {}
    machine = {"x86_64": "i386:x86-64", "aarch64": "arm64"}[processor]
    libraries = {
        f"{index}.lib": _import_library(needed, (function,), machine)
        for index, (needed, function) in enumerate(needs.items())
    }
    total = "".join(f" + {function}()" for function in needs.values())
    source = "".join(f"int {function}(void);" for function in needs.values())
    source += "".join(
        f"__declspec(dllexport) int {each}(void) {{ return 1{total}; }}" for each in exports
    )
    kind = (
        ["-Wl,/entry:f,/subsystem:console"]
        if name.endswith(".exe")
        else ["-shared", "-Wl,/noentry"]
    )
    return _clang(
        f"{processor}-pc-windows-msvc", source, name, libraries, [*kind, "-Wl,/Brepro", *flags]
    )


def pyd(needs=None, **options):
    return dll("_core.pyd", ["PyInit__core"], needs, **options)


def dylib(
    name="@rpath/libx.dylib",
    source="int f(void) { return 1; }",
    *flags,
    needs=(),
    processor="arm64",
    macos="11.0",
):
    """Returns a library for macOS that links to those with the install names in `needs`."""
    libraries = {
        f"lib{index}.dylib": dylib(each, "", processor=processor)
        for index, each in enumerate(needs)
    }
    options = ["-shared", f"-Wl,-install_name,{name}", "-Wl,-undefined,dynamic_lookup", *flags]
    return _clang(f"{processor}-apple-macos{macos}", source, "out", libraries, options)


def bundle(*flags, source="", **options):
    """Returns an extension module `_core` for macOS."""
    return dylib("@rpath/_core.so", ENTRY_POINT + source, *flags, **options)


def fat(*slices):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, str(index)) for index, _ in enumerate(slices)]
        for file, content in zip(files, slices, strict=True):
            file.write_bytes(content)
        llvm("llvm-lipo", "-create", *files, "-output", Path(folder, "fat"))
        return Path(folder, "fat").read_bytes()


def imported_dlls(file):
    return re.findall(r"DLL Name: (.*)", llvm("llvm-objdump", "-p", file))


def load_commands(file, kind):
    """Returns the text in each command of a kind such as LC_RPATH, for all slices."""
    listing = llvm("llvm-objdump", "--macho", "--arch=all", "--private-headers", file)
    return re.findall(rf"cmd {kind}\n.*\n *(?:name|path) (.*) \(offset", listing)


def assert_signed(file):
    """LLVM signs each file that it copies. Its hashes of the same code must be the file's."""
    for processor in llvm("llvm-lipo", "-archs", file).split():
        with tempfile.TemporaryDirectory() as folder:
            thin, copy = Path(folder, "thin"), Path(folder, file.name)
            llvm("llvm-lipo", file, "-create", "-output", Path(folder, "fat"))
            llvm("llvm-lipo", Path(folder, "fat"), "-thin", processor, "-output", thin)
            llvm("llvm-objcopy", thin, copy)
            assert "LC_CODE_SIGNATURE" in llvm("llvm-otool", "-l", thin)
            assert copy.read_bytes() == thin.read_bytes()


def assert_pages_are_hashed(file):
    """A weaker check, for a thin file from Apple's linker, whose symbols LLVM would pack anew."""
    listing, content = llvm("llvm-otool", "-l", file), file.read_bytes()
    end = int(re.search(r"LC_CODE_SIGNATURE\n.*\n *dataoff (\d+)", listing)[1])
    pages = (content[start : min(start + 4096, end)] for start in range(0, end, 4096))
    assert content.endswith(b"".join(hashlib.sha256(page).digest() for page in pages))
