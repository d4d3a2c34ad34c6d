"""The conda-forge packages that make up each tool, as specs from which its lock is solved."""

from collections.abc import Sequence
from typing import NamedTuple

from bazelwheel.host import Host
from bazelwheel.target import Target

LLVM_VERSION = "22"
GLIBC_VERSIONS = ("2.17", "2.28")
_GCC_VERSION = "14.3.0"


class Tool(NamedTuple):
    """A program that runs on the host."""

    name: str
    """The name of its lock file."""
    specs: Sequence[str]


GDB = Tool("gdb", ["gdb"])
LLVM = Tool("llvm", [f"clang-{LLVM_VERSION}", f"lld={LLVM_VERSION}", f"llvm-tools-{LLVM_VERSION}"])
MINGW = Tool("mingw", [f"gxx_impl_win-64={_GCC_VERSION}"])

# NVIDIA's wheels for CUDA 12 hold no nvcc. Its programs need none of their packages' dependencies.
NVCC_12 = Tool("nvcc-12", ["cuda-nvcc-tools=12.9.86", "cuda-nvvm-tools=12.9.86"])


def bazel(version: str) -> Tool:
    """Returns Bazel with its JDK."""
    return Tool(f"bazel-{version}", [f"bazel=={version}"])


def binutils(host: Host) -> Tool:
    """Returns GNU's binutils for Linux, which read the ELF files of any processor."""
    subdir = "linux-64" if host.architecture == "x86_64" else "linux-aarch64"
    return Tool("binutils", [f"binutils_impl_{subdir}"])


def gcc(target: Target, glibc: str) -> Tool:
    """Returns the GCC that compiles for a manylinux target, with a sysroot of that glibc."""
    subdir = target.conda_subdir
    specs = [f"gxx_impl_{subdir}={_GCC_VERSION}", f"sysroot_{subdir}={glibc}"]
    return Tool(f"gcc-{target.name}-{glibc}", specs)


def python(version: str) -> Tool:
    """Returns CPython of a version such as "3.12" or "3.14t"."""
    number, abi = version.removesuffix("t"), version.replace(".", "")
    # From 3.13 on, the end of the build string tells the free-threaded build from the usual one.
    build = f" *_cp{abi}" if int(number.partition(".")[2]) >= 13 else ""
    return Tool(f"python-{version}", [f"python {number}.*{build}"])


def target_libraries(target: Target) -> list[str]:
    """Returns the packages that a compiler or qemu lacks for the target, without what they need."""
    if target.system == "windows":
        return ["win-64::libwinpthread"]
    if target.system == "macos":
        # The package for osx-64 has code for both processors.
        return [f"noarch::compiler-rt{LLVM_VERSION}_osx-64", f"{target.conda_subdir}::libcxx=16"]
    if target.libc == "musl":
        return [f"noarch::compiler-rt{LLVM_VERSION}_{target.conda_subdir}"]
    return [f"noarch::sysroot_{target.conda_subdir}={GLIBC_VERSIONS[-1]}"]
