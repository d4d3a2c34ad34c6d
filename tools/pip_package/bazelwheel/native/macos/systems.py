"""What a platform tag for macOS promises, and whether a binary asks for more."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Iterator

from bazelwheel.native.macos.describe import UNIVERSAL, MachBinary, Version, as_mach
from bazelwheel.native.model import Binary, Defect
from bazelwheel.wheel import module_names

TAG = re.compile(r"macosx_(\d{1,3})_(\d{1,3})_(\w+)")
SYSTEM_FOLDERS = ("/usr/lib/", "/System/Library/")
OLDEST = {"arm64": (11, 0), "x86_64": (10, 9)}
"""The first macOS for each processor on which a supported Python runs."""

# The other names are from the days of 32-bit Macs, and their wheels' 64-bit code is for x86-64.
_PROCESSORS = {UNIVERSAL: ["arm64", "x86_64"], "arm64": ["arm64"], "i386": [], "ppc": []}


@dataclasses.dataclass(frozen=True)
class MacSystem:
    """Implements `System` for one processor of a tag. A universal2 tag has two."""

    tag: str
    architecture: str
    version: Version
    family = "macOS"

    @property
    def minimum(self) -> tuple[str, tuple[int, ...]]:
        return "macOS", self.version

    @property
    def tags(self) -> tuple[str, ...]:
        return (self.tag,)

    def supplies(self, library: str) -> bool:
        return library.startswith(SYSTEM_FOLDERS)

    def accepts(self, binary: Binary) -> bool:
        return isinstance(binary, MachBinary) and self.architecture in binary.minimum

    def imports(self, module_path: str) -> bool:
        platform = module_names.platform_in_suffix(module_path)
        return module_path.endswith(".so") and platform in (None, "darwin")

    def broken_promises(self, binary: Binary, shipped: Collection[str]) -> Iterator[Defect]:
        needed = as_mach(binary).minimum[self.architecture]
        if as_tagged(needed) > self.version:
            cause = f"is built for macOS {dotted(needed)}, and {self.tag} promises an older one"
            yield Defect("tag-macos", cause)


def as_tagged(version: Version) -> Version:
    """Returns the version that a tag can state. From macOS 11 on, installers take only N_0."""
    return (version[0], 0) if version[0] >= 11 else version


def dotted(version: Version) -> str:
    """Returns a version as messages show it."""
    return f"{version[0]}.{version[1]}"


def from_tags(tags: Iterable[str]) -> list[MacSystem]:
    """Returns the oldest system among these tags for each processor."""
    found = [
        MacSystem(match[0], processor, max((int(match[1]), int(match[2])), _first(processor)))
        for match in filter(None, map(TAG.fullmatch, tags))
        for processor in _PROCESSORS.get(match[3], ["x86_64"])
    ]
    newest_first = sorted(found, key=lambda each: each.version, reverse=True)
    return list({each.architecture: each for each in newest_first}.values())


def _first(processor: str) -> Version:
    """A universal2 tag may name a macOS that is older than any Mac with arm64."""
    return OLDEST["arm64"] if processor == "arm64" else (0, 0)
