"""Labels of the main repository, and the files that they stand for."""

from pathlib import Path
from typing import NamedTuple

BUILD_NAMES = ("BUILD.bazel", "BUILD")


class Label(NamedTuple):
    package: str
    name: str

    @classmethod
    def parse(cls, text: str, package: str = "") -> "Label | None":
        """None for a label of another repository, and for other text."""
        if text.startswith(":"):
            return cls(package, text[1:])
        if not text.lstrip("@").startswith("//"):
            return None
        package, _, name = text.lstrip("@")[2:].partition(":")
        return cls(package, name or package.rpartition("/")[2])

    def __str__(self) -> str:
        return f"//{self.package}:{self.name}"

    @property
    def path(self) -> Path:
        return Path(self.package, self.name)

    def build_file(self, root: Path) -> Path | None:
        files = (Path(self.package, name) for name in BUILD_NAMES)
        return next((file for file in files if is_file(root, file)), None)


def is_file(root: Path, path: Path) -> bool:
    """False too for text that is no path, or leads out of the workspace."""
    try:
        return not path.is_absolute() and ".." not in path.parts and (root / path).is_file()
    except (OSError, ValueError):
        return False
