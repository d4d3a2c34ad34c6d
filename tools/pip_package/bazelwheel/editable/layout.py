"""Decides how each file of the wheel appears in an editable install."""

import dataclasses
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.bazel.project import Project
from bazelwheel.editable import hook
from bazelwheel.wheel.listing import File, Listing

_RESOLVES_ITSELF = re.compile(rb"realpath\(.*\b__file__\b|\b__file__\b.*\.resolve\(")
# pytest refuses a test unless the module that it imports is the very file that it collected.
_PYTEST_FILE = re.compile(r"conftest\.py|test_.*\.py|.*_test\.py")


@dataclasses.dataclass(frozen=True)
class Layout:
    """Files are named by their paths in the wheel, and their sources by absolute paths."""

    files: Sequence[File]
    """Those of the site folder. What is not among the links is copied from the wheel."""
    links: dict[str, Path]
    stand_ins: dict[str, Path]
    """Modules that resolve `__file__`. A link would lead them away from the files that were built,
    so they are copied, and the hook runs the code of the source in place of the copy's."""
    roots: list[Path]
    """The source folders that Python could import the project's modules from."""
    borrowed: Sequence[str]

    @classmethod
    def of(cls, project: Project, listing: Listing) -> "Layout":
        files = [file for file in listing.files if not is_for_installer(file.path)]
        sources = {file.path: project.root / at for file in files if (at := _source(file))}
        stand_ins = {path: at for path, at in sources.items() if _needs_stand_in(path, at)}
        roots = {
            Path(str(source).removesuffix(path))
            for path, source in sources.items()
            if path.endswith(".py") and str(source).endswith(f"/{path}")
        }
        links = {path: source for path, source in sources.items() if path not in stand_ins}
        return cls(files, links, stand_ins, sorted({project.folder, *roots}), listing.borrowed)

    def for_hook(self, site: Path) -> hook.Layout:
        stand_ins = {path: str(source) for path, source in self.stand_ins.items()}
        return self.modules(site), list(map(str, self.roots)), stand_ins, list(self.borrowed)

    def modules(self, site: Path) -> list[str]:
        """The top-level names, with those in the folders that .pth files add to the path."""
        names = {
            file.path.removeprefix(folder).partition("/")[0]
            for folder in {"", *_added_folders(site)}
            for file in self.files
            if file.path.startswith(folder)
        }
        # A folder with a dot in its name, such as NAME.libs, cannot be imported.
        modules = (
            name for name in names if "." not in name or name.endswith((".py", ".pyc", ".so"))
        )
        return sorted({name.partition(".")[0] for name in modules})


def is_for_installer(path: str) -> bool:
    """Only an installer knows where the metadata, scripts, headers and data of a wheel go."""
    top, is_folder, _ = path.partition("/")
    return bool(is_folder) and top.endswith((".dist-info", ".data"))


def _source(file: File) -> Path | None:
    """A link would lose the executable bit that the wheel gives, and Bazel's files may vanish."""
    if not file.copy_of or file.copy_of.startswith(("bazel-out/", "external/", "../")):
        return None
    return None if file.executable and not file.path.endswith(".py") else Path(file.copy_of)


def _needs_stand_in(path: str, source: Path) -> bool:
    if not path.endswith(".py") or _PYTEST_FILE.fullmatch(posixpath.basename(path)):
        return False
    code = source.read_bytes()
    return b"__file__" in code and bool(_RESOLVES_ITSELF.search(code))


def _added_folders(site: Path) -> Iterator[str]:
    """Comments and import lines come out too, and are harmless, since no file lies below them."""
    for file in site.glob("*.pth"):
        for line in file.read_text("utf-8-sig", errors="replace").splitlines():
            yield f"{posixpath.normpath(line.rstrip())}/"
