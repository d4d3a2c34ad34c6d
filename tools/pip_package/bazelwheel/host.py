"""The machines that bazelwheel runs on."""

import platform
import sys

from bazelwheel.errors import UnsupportedError

ARCHITECTURE = "x86_64"
_SYSTEMS = {"darwin": "macOS", "win32": "Windows"}


def require_supported() -> None:
    if sys.platform != "linux":
        found = _SYSTEMS.get(sys.platform, sys.platform)
    elif platform.libc_ver()[0] != "glibc":
        found = "Linux with musl or another C library"
    elif platform.machine() != ARCHITECTURE:
        found = f"Linux on {platform.machine()}"
    else:
        return
    raise UnsupportedError(f"bazelwheel runs only on x86-64 Linux with glibc, and this is {found}.")
