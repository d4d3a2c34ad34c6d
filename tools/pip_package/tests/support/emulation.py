"""An aarch64 Python under qemu."""

import zipfile

from support.commands import AARCH64, PROVISIONER, require, run


def output_on_aarch64(wheel, version, code, folder):
    """It runs on the sysroot's glibc 2.28."""
    with zipfile.ZipFile(wheel.path) as archive:
        archive.extractall(folder)
    sysroot = PROVISIONER.gcc(AARCH64, "2.28") / "aarch64-conda-linux-gnu" / "sysroot"
    python = PROVISIONER.python(AARCH64.with_python(version)) / "bin" / f"python{version}"
    qemu = [require("qemu-aarch64"), "-cpu", "cortex-a53", "-L", sysroot]
    return run(
        *qemu, python, "-S", "-B", "-c", code, cwd=folder, env={"PYTHONPATH": ""}
    ).stdout.strip()
