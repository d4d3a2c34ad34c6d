import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bazelwheel import target
from bazelwheel.host import Host
from bazelwheel.provision.provisioner import Provisioner

CHECKOUT = Path(__file__).parents[4]
PROVISIONER = Provisioner(Host.current(), print)
X86_64, AARCH64 = target.named("manylinux_x86_64"), target.named("manylinux_aarch64")


def run(*command, check=True, env=None, **options):
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | (env or {}),
        **options,
    )
    if check:
        assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def module(name, *arguments, **options):
    return run(sys.executable, "-m", name, *arguments, **options)


def bazelwheel(*arguments, **options):
    return module("bazelwheel", *arguments, **options)


def require(program):
    """In CI a missing tool is a failure."""
    if found := shutil.which(program):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def copy_checkout(folder):
    """As it stands, with what is not yet committed."""
    listing = run(
        require("git"), "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT
    ).stdout
    for name in filter(lambda name: (CHECKOUT / name).is_file(), listing.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name)
    return folder


def compiler_prefix(glibc="2.28"):
    return PROVISIONER.gcc(X86_64, glibc)


def binutil(name, *arguments, glibc="2.28", **options):
    program = compiler_prefix(glibc) / "bin" / f"x86_64-conda-linux-gnu-{name}"
    return run(program, *arguments, **options)


def compile_c(output, source, *flags, glibc="2.28"):
    output.parent.mkdir(parents=True, exist_ok=True)
    binutil("gcc", "-xc", "-", "-xnone", "-fPIC", "-o", output, *flags, input=source, glibc=glibc)
    return output


def shared_library(output, source, *flags, soname=None):
    return compile_c(output, source, "-shared", f"-Wl,-soname,{soname or output.name}", *flags)


def on_sysroot_loader(glibc, *command, libraries=()):
    """Runs a program on the sysroot's own loader and C library."""
    folder = compiler_prefix(glibc) / "x86_64-conda-linux-gnu" / "sysroot" / "lib64"
    path = os.pathsep.join(map(str, [folder, *libraries]))
    return run(folder / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", path, *command)
