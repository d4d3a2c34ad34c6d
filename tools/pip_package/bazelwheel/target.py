"""The kind of machine, and the Python, that a wheel is built for."""

import dataclasses

from bazelwheel.errors import UsageError


@dataclasses.dataclass(frozen=True)
class Target:
    """What a build produces code for. private/machines.bzl has the same list for the rules."""

    name: str
    """The name that its lock files go by, which is cibuildwheel's, such as "manylinux_x86_64"."""
    system: str
    architecture: str
    libc: str
    conda_subdir: str
    """The folder of conda-forge that holds packages for it, such as "linux-64"."""
    python: str = ""
    """The version of CPython, such as "3.12" or "3.14t". If empty, the workspace chooses."""

    def with_python(self, version: str) -> "Target":
        """Returns the same kind of machine with that version of Python."""
        return dataclasses.replace(self, python=version)

    @property
    def bazel_platform(self) -> str:
        """The label to give to Bazel's --platforms."""
        return f"@bazelwheel//tools/pip_package/platforms:{self.system}_{self.architecture}"

    @property
    def pip_platforms(self) -> list[str]:
        """The platform tags of all the wheels that pip may choose for it."""
        # pip takes each --platform literally: a newer manylinux tag does not imply the older ones.
        families = [*(f"manylinux_2_{minor}" for minor in range(5, 50)), "manylinux2014"]
        return [f"{family}_{self.architecture}" for family in families]


TARGETS = (
    Target("manylinux_x86_64", "linux", "x86_64", "glibc", "linux-64"),
    Target("manylinux_aarch64", "linux", "aarch64", "glibc", "linux-aarch64"),
)


def named(name: str) -> Target:
    """Returns the target of that name, with no Python chosen."""
    for target in TARGETS:
        if target.name == name:
            return target
    known = ", ".join(each.name for each in TARGETS)
    raise UsageError(name, "is not a platform that bazelwheel builds for", f"Choose among {known}.")
