"""The kind of machine, and the Python, that a wheel is built for."""

import dataclasses

from bazelwheel.errors import UsageError


@dataclasses.dataclass(frozen=True)
class Target:
    """What a build produces code for. private/machines.bzl has the same list for the rules."""

    name: str
    """The name that users and lock files know it by, which is cibuildwheel's."""
    system: str
    architecture: str
    libc: str
    """It is "glibc" or "musl" on Linux, and otherwise empty."""
    conda_subdir: str
    """The folder of conda-forge that holds packages for it, such as "linux-64"."""
    bazel_cpu: str
    """The value of Bazel's older --cpu flag, on which many BUILD files still select."""
    python: str = ""
    """The version of CPython, such as "3.12" or "3.14t". If empty, the workspace chooses."""

    def with_python(self, version: str) -> "Target":
        """Returns the same kind of machine with that version of Python."""
        return dataclasses.replace(self, python=version)

    @property
    def source_of_python(self) -> "Target":
        """The target whose Python it is built against.

        conda-forge has no Python for musl, and the headers of the one for glibc serve as well.
        """
        return named(self.name.replace("musllinux", "manylinux")).with_python(self.python)

    @property
    def bazel_platform(self) -> str:
        """The label to give to Bazel's --platforms."""
        return f"@bazelwheel//tools/pip_package/platforms:{self.name}"

    @property
    def pip_platforms(self) -> list[str]:
        """The platform tags of all the wheels that pip may choose for it."""
        if self.system == "windows":
            return [self.name]
        if self.system == "macos":
            # pip adds all the older versions of macOS, and universal2, to a tag for macOS.
            return [self.name.replace("macosx", "macosx_26_0")]
        # pip takes a Linux tag literally: a newer one does not imply the older ones.
        families = [*(f"manylinux_2_{minor}" for minor in range(5, 50)), "manylinux2014"]
        if self.libc == "musl":
            families = ["musllinux_1_1", "musllinux_1_2"]
        return [f"{family}_{self.architecture}" for family in families]


TARGETS = (
    Target("manylinux_x86_64", "linux", "x86_64", "glibc", "linux-64", "k8"),
    Target("manylinux_aarch64", "linux", "aarch64", "glibc", "linux-aarch64", "aarch64"),
    Target("musllinux_x86_64", "linux", "x86_64", "musl", "linux-64", "k8"),
    Target("musllinux_aarch64", "linux", "aarch64", "musl", "linux-aarch64", "aarch64"),
    Target("win_amd64", "windows", "x86_64", "", "win-64", "x64_windows"),
    Target("macosx_arm64", "macos", "aarch64", "", "osx-arm64", "darwin_arm64"),
    Target("macosx_x86_64", "macos", "x86_64", "", "osx-64", "darwin_x86_64"),
)
PYTHON_VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15")
"""The versions of Python that at least one target has. private/versions.bzl has the same list."""


def named(name: str) -> Target:
    """Returns the target of that name, with no Python chosen."""
    for target in TARGETS:
        if target.name == name:
            return target
    known = ", ".join(each.name for each in TARGETS)
    raise UsageError(name, "is not a platform that bazelwheel builds for", f"Choose among {known}.")
