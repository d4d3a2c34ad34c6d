"""Arranges the programs of CUDA's compiler in one way, whichever packages they came from."""

import shutil
from pathlib import Path

_PROGRAMS = ("bin/cudafe++", "bin/fatbinary", "bin/nvcc", "bin/ptxas", "nvvm/bin/cicc")
_DEVICE_LIBRARY = "nvvm/libdevice/libdevice.10.bc"
# This is the only header that belongs to the compiler. The others come from the build graph.
_HEADER = "include/fatbinary_section.h"
_PROFILE = """\
CICC_PATH = $(_HERE_)/../nvvm/bin
NVVMIR_LIBRARY_DIR = $(_HERE_)/../nvvm/libdevice
INCLUDES += "-I$(_HERE_)/../include"
PATH += $(CICC_PATH):$(_HERE_):
"""


def arrange(toolkit: Path, folder: Path) -> None:
    """Copies what compiling needs from `toolkit`, which has `bin` and `nvvm`, to `folder`."""
    # In CUDA 12, that header is in a wheel which the run-time library's target has.
    headers = [_HEADER] if (toolkit / _HEADER).exists() else []
    for name in (*_PROGRAMS, _DEVICE_LIBRARY, *headers):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(toolkit / name, folder / name)
    for name in _PROGRAMS:
        (folder / name).chmod(0o755)
    (folder / "bin/nvcc.profile").write_text(_PROFILE)
