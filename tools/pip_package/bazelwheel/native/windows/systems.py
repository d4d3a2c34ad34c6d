"""What a platform tag for Windows promises: a processor, and the DLLs of Windows and of Python."""

import dataclasses
import functools
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path

from bazelwheel.native.model import Binary, Defect
from bazelwheel.native.windows.describe import PeBinary
from bazelwheel.wheel import module_names

DLL_TABLE = Path(__file__).with_name("system_dlls.toml")
TAGS = {"x86": "win32", "amd64": "win_amd64", "arm64": "win_arm64"}
"""The platform tag of each processor."""

# The loader maps names that start with api- or ext- to system DLLs. The others come with Python.
_ALWAYS_THERE = re.compile(r"(api|ext)-ms-.*|python3\d*t?\.dll|vcruntime140(_1)?\.dll")


@dataclasses.dataclass(frozen=True)
class WindowsSystem:
    """Implements `System` for one of the tags."""

    architecture: str
    family = "Windows"
    minimum = None

    @property
    def tag(self) -> str:
        return TAGS[self.architecture]

    @property
    def tags(self) -> tuple[str, ...]:
        return (self.tag,)

    def supplies(self, library: str) -> bool:
        return bool(_ALWAYS_THERE.fullmatch(library)) or library in _system_dlls()

    def accepts(self, binary: Binary) -> bool:
        # A 64-bit Windows also starts 32-bit programs.
        is_emulated = binary.is_program and binary.architecture == "x86"
        is_native = binary.architecture == self.architecture
        return isinstance(binary, PeBinary) and (is_native or is_emulated)

    def imports(self, module_path: str) -> bool:
        platform = module_names.platform_in_suffix(module_path)
        return module_path.endswith(".pyd") and platform in (None, self.tag)

    def broken_promises(self, binary: Binary, shipped: Collection[str]) -> Iterator[Defect]:
        return iter(())


@functools.cache
def _system_dlls() -> frozenset[str]:
    return frozenset(tomllib.loads(DLL_TABLE.read_text("utf-8"))["names"].split())
