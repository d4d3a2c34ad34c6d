"""An aarch64 Python under qemu."""

import zipfile

from bazelwheel.provision import environments
from support.commands import require, run


def output_on_aarch64(wheel, version, code, folder):
    """It runs on the sysroot's glibc 2.28."""
    with zipfile.ZipFile(wheel.path) as archive:
        archive.extractall(folder)
    sysroot = environments.gcc("2.28", print, "aarch64") / "aarch64-conda-linux-gnu" / "sysroot"
    python = environments.python(version, print, "aarch64") / "bin" / f"python{version}"
    qemu = [require("qemu-aarch64"), "-cpu", "cortex-a53", "-L", sysroot]
    return run(
        *qemu, python, "-S", "-B", "-c", code, cwd=folder, env={"PYTHONPATH": ""}
    ).stdout.strip()
