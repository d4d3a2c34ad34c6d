"""The platforms that bazelwheel supports. No other module imports one of them by name."""

from collections.abc import Iterable
from pathlib import Path

from bazelwheel.native.linux.member import Linux
from bazelwheel.native.macos.member import MacOS
from bazelwheel.native.model import Binary
from bazelwheel.native.platform import Platform, System
from bazelwheel.native.windows.member import Windows

PLATFORMS: tuple[Platform, ...] = (Linux(), MacOS(), Windows())
MAGIC_SIZE = 8
"""The number of bytes at the start of a file that tell its format."""


def named(name: str) -> Platform:
    """Returns the platform with that `name`, such as "linux". Linux for musl is "musl"."""
    if name == "musl":
        return Linux(is_musl=True)
    (platform,) = (each for each in PLATFORMS if each.name == name)
    return platform


def of_binary(binary: Binary) -> Platform:
    """Returns the platform that read the binary."""
    return named(binary.system)


def of_content(start: bytes) -> Platform | None:
    """Returns the platform whose programs and libraries start with these bytes."""
    return next((each for each in PLATFORMS if each.recognizes(start)), None)


def of_file(file: Path) -> Platform | None:
    """Returns the platform whose programs and libraries start as this file does."""
    return of_content(start_of(file))


def of_tag(tag: str) -> Platform | None:
    """Returns the platform that a wheel with that platform tag is for."""
    return next((each for each in PLATFORMS if each.owns_tag(tag)), None)


def systems(tags: Iterable[str]) -> list[System]:
    """Returns the oldest system of each kind that a wheel with these platform tags must run on."""
    ordered = sorted(set(tags))
    return [system for platform in PLATFORMS for system in platform.systems(ordered)]


def build_id(file: Path) -> str | None:
    """Returns the build id of any binary, or None if the file is not a binary or has none."""
    platform = of_file(file)
    return platform.build_id(file) if platform else None


def start_of(file: Path) -> bytes:
    """Returns the first bytes of a file, enough to recognize its format."""
    with file.open("rb") as stream:
        return stream.read(MAGIC_SIZE)
