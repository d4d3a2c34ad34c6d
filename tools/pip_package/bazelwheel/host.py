"""The machine that bazelwheel and the tools that it starts run on."""

import dataclasses
import platform
import sys

from bazelwheel.errors import UnsupportedError
from bazelwheel.target import TARGETS, Target

_SYSTEMS = {"darwin": "macos", "win32": "windows"}
_ARCHITECTURES = {"AMD64": "x86_64", "ARM64": "aarch64", "arm64": "aarch64"}
_TITLES = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}


@dataclasses.dataclass(frozen=True)
class Host:
    """A kind of machine. Entry points call `Host.current()` once and pass the result on."""

    system: str
    architecture: str
    libc: str
    """It is "glibc" where the machine has that, and otherwise empty."""

    @classmethod
    def current(cls) -> "Host":
        """Describes this machine, whether or not bazelwheel can build on it."""
        system, machine = _SYSTEMS.get(sys.platform, sys.platform), platform.machine()
        has_glibc = system == "linux" and platform.libc_ver()[0] == "glibc"
        return cls(system, _ARCHITECTURES.get(machine, machine), "glibc" if has_glibc else "")

    @property
    def name(self) -> str:
        """The name that its lock files go by, such as "linux_x86_64"."""
        return f"{self.system}_{self.architecture}"

    @property
    def native_target(self) -> Target:
        """The target whose programs run on this host."""
        self.require_supported()
        return next(each for each in TARGETS if self.runs(each))

    def runs(self, target: Target) -> bool:
        """Whether programs built for that target run here without an emulator."""
        return self == Host(target.system, target.architecture, target.libc)

    def require_supported(self) -> None:
        """Raises unless there are tools for this host. Reading a wheel needs none."""
        if self in HOSTS:
            return
        if self.system == "linux" and not self.libc:
            found = "Linux with musl or another C library"
        else:
            found = f"{_TITLES.get(self.system, self.system)} on {self.architecture}"
        raise UnsupportedError(
            "bazelwheel builds and debugs only on macOS and on Linux with glibc, both on x86-64"
            f" and aarch64, and this is {found}."
        )


HOSTS = (
    Host("linux", "x86_64", "glibc"),
    Host("linux", "aarch64", "glibc"),
    Host("macos", "aarch64", ""),
    Host("macos", "x86_64", ""),
)
"""The hosts that conda-forge has tools for. private/machines.bzl has the same list."""
