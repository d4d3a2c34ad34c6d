"""Chooses the Bazel to run: the one that the user names, else one on PATH, else conda-forge's.

The version that a workspace asks for is found by the same rules as in Bazelisk.
"""

import dataclasses
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.provision import locks
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.settings.document import read_text

DEFAULT_VERSION = "7.7.1"
_EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+")


@dataclasses.dataclass(frozen=True)
class Bazel:
    """The start of a command line that runs Bazel, and the variables that it needs."""

    command: tuple[str, ...]
    environment: Mapping[str, str] = dataclasses.field(default_factory=dict)
    provisioned: Path | None = dataclasses.field(default=None, compare=False)
    """Its conda prefix, if bazelwheel installed it. Only bazelwheel starts such a Bazel."""


class VersionChoice(NamedTuple):
    """The version of Bazel that someone has asked for."""

    version: str
    """Anything that Bazelisk accepts: "8.7.0", "8.x", "latest", or the path of a program."""
    source: str
    """The file or the environment variable in which the version stands."""

    @property
    def major(self) -> int | None:
        """The major version, or None if the choice does not tell it."""
        match = re.match(r"(?:[\w-]+/)?(\d+)(?:\.|$)", self.version)
        return int(match[1]) if match else None


def chosen_version(root: Path) -> VersionChoice | None:
    """Returns the version that the workspace or the user asks for, or None if neither does."""
    if choice := _setting(root, "USE_BAZEL_VERSION"):
        return choice
    file = root / ".bazelversion"
    if file.is_file() and (words := read_text(file).split()):
        return VersionChoice(words[0], str(file))
    if not (fallback := _setting(root, "USE_BAZEL_FALLBACK_VERSION")):
        return None
    mode, _, version = fallback.version.rpartition(":")
    if mode == "error":
        remedy = f"Write a version such as {DEFAULT_VERSION} in {file}."
        raise BazelwheelError(
            fallback.source,
            "forbids a default version of Bazel, and the workspace names none",
            remedy,
        )
    return VersionChoice(version or "latest", fallback.source)


def _setting(root: Path, name: str) -> VersionChoice | None:
    """Reads a Bazelisk setting from the environment, the workspace or the home folder, in turn."""
    if value := os.environ.get(name):
        return VersionChoice(value, name)
    for file in (root / ".bazeliskrc", Path(os.path.expanduser("~/.bazeliskrc"))):
        lines = read_text(file).splitlines() if file.is_file() else []
        pairs = (line.partition("=") for line in lines)
        if value := {key.strip(): text.strip() for key, _, text in pairs}.get(name):
            return VersionChoice(value, str(file))
    return None


def locate(root: Path, provisioner: Provisioner) -> Bazel:
    """Returns the Bazel for the workspace at `root`, and provisions one if the machine has none."""
    if chosen := os.environ.get("BAZELWHEEL_BAZEL"):
        if found := shutil.which(chosen):
            return _from_program(Path(found))
        raise UsageError(f"BAZELWHEEL_BAZEL={chosen}", "is not a program", "Correct or unset it.")
    if bazelisk := shutil.which("bazelisk"):
        return _from_program(Path(bazelisk))
    choice = chosen_version(root)
    if choice and (program := Path(os.path.expanduser(choice.version))).is_absolute():
        if shutil.which(program):
            return _from_program(program)
        raise UsageError(choice.source, f"names {program}, which is not a program", "Correct it.")
    if (found := shutil.which("bazel")) and _has_version(
        Path(found), choice and choice.version, root
    ):
        return _from_program(Path(found))
    prefix = _provisioned(choice, provisioner) if choice else provisioner.bazel(DEFAULT_VERSION)
    return dataclasses.replace(from_conda(prefix), provisioned=prefix)


def _provisioned(choice: VersionChoice, provisioner: Provisioner) -> Path:
    locked = locks.bazel_versions()
    in_series = [each for each in locked if _is_in_series(each, choice.version)]
    if choice.version in locked or in_series:
        return provisioner.bazel((in_series or [choice.version])[-1])
    remedy = f"Install Bazelisk, or set USE_BAZEL_VERSION to one of {', '.join(locked)}."
    if not _EXACT_VERSION.fullmatch(choice.version):
        cause = f"asks for {choice.version!r}, and only an exact version can be provisioned"
        raise BazelwheelError(choice.source, cause, remedy)
    try:
        return provisioner.bazel(choice.version)
    except BazelwheelError as error:
        reason = str(error).partition("\n")[0]
        cause = f"asks for Bazel {choice.version}, which conda-forge did not supply ({reason})"
        raise BazelwheelError(choice.source, cause, remedy) from error


def _is_in_series(exact: str, wanted: str) -> bool:
    return wanted.endswith((".x", ".*")) and exact.startswith(wanted[:-1])


def _from_program(program: Path) -> Bazel:
    prefix = program.resolve().parent.parent
    is_conda = program.name == "bazel" and (prefix / "bin" / "bazel-real").is_file()
    return (
        from_conda(prefix)
        if is_conda and _install_bases(prefix)
        else Bazel((str(program.absolute()),))
    )


def _install_bases(prefix: Path) -> list[Path]:
    return [key.parent for key in prefix.glob("share/bazel/install/*/install_base_key")]


def from_conda(prefix: Path) -> Bazel:
    """Returns the Bazel that is installed in a conda prefix."""
    # conda's wrapper script splits arguments at spaces, so the real program is run directly. It
    # needs the package's own install base, as a fresh one cannot find conda's shared libraries.
    options = [f"--install_base={base}" for base in _install_bases(prefix)[:1]]
    command = (str(prefix / "bin" / "bazel-real"), *options)
    return Bazel(command, {"JAVA_HOME": str(prefix / "lib" / "jvm")})


def _has_version(program: Path, wanted: str | None, root: Path) -> bool:
    if wanted is None or "bazelisk" in program.resolve().name:
        return True
    # A Bazelisk that was copied to this name answers with the workspace's version.
    answer = subprocess.run([program, "--version"], cwd=root, stdout=subprocess.PIPE, text=True)
    match = re.search(r"^bazel (\d[\w.]*)", answer.stdout, re.MULTILINE)
    if not match:
        return False
    if wanted.endswith((".x", ".*")):
        return _is_in_series(match[1], wanted)
    return match[1] == wanted if _EXACT_VERSION.fullmatch(wanted) else True
