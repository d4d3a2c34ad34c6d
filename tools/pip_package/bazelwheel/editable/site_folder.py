"""Decides how each file of the wheel appears in an editable install's site folder, and writes it.

A source that ships unchanged becomes a symlink, so that an edit to it takes effect at once. Every
other file is copied out of the built wheel.
"""

import dataclasses
import json
import marshal
import os
import posixpath
import re
import shutil
import stat
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel.project import Project
from bazelwheel.editable import hook
from bazelwheel.wheel.listing import ListedFile, Listing

_RESOLVES_OWN_PATH = re.compile(rb"realpath\(.*\b__file__\b|\b__file__\b.*\.resolve\(")
# These files are always symlinks, because pytest refuses a test unless the module that it imports
# is the same file that it collected.
_PYTEST_FILE = re.compile(r"conftest\.py|test_.*\.py|.*_test\.py")


@dataclasses.dataclass(frozen=True)
class Layout:
    """The plan of a site folder: which files it has, and where each of them comes from."""

    files: Sequence[ListedFile]
    """All the files of the site folder. Those that are not in `links` are copied from the wheel."""
    links: dict[str, Path]
    """The absolute path of the source that each symlink points to, by its path in the wheel."""
    stand_ins: dict[str, Path]
    """The source of each module that resolves symlinks in its `__file__`, by its path in the wheel.

    As a symlink, such a module would look for the built files among the sources, where they are
    not. So a copy stands in for it, and the hook runs the source's code instead of the copy's.
    """
    roots: list[Path]
    """The source folders that Python could import the project's modules from."""
    borrowed: Sequence[str]
    """The folders of site-packages in which this wheel's binaries find other wheels' libraries."""

    @classmethod
    def of(cls, project: Project, listing: Listing) -> "Layout":
        """Plans the site folder for the wheel that `listing` describes."""
        files = [file for file in listing.files if not is_for_installer(file.path)]
        sources = {
            file.path: project.root / source for file in files if (source := _linkable_source(file))
        }
        stand_ins = {
            path: source for path, source in sources.items() if _needs_stand_in(path, source)
        }
        roots = {
            Path(str(source).removesuffix(path))
            for path, source in sources.items()
            if path.endswith(".py") and str(source).endswith(f"/{path}")
        }
        links = {path: source for path, source in sources.items() if path not in stand_ins}
        return cls(files, links, stand_ins, sorted({project.folder, *roots}), listing.borrowed)

    def for_hook(self, site: Path) -> hook.Layout:
        """Returns what the import hook needs to know, in plain types that `marshal` can store."""
        stand_ins = {path: str(source) for path, source in self.stand_ins.items()}
        return self.modules(site), list(map(str, self.roots)), stand_ins, list(self.borrowed)

    def modules(self, site: Path) -> list[str]:
        """Returns the top-level module names, including those in folders that .pth files add."""
        names = {
            file.path.removeprefix(folder).partition("/")[0]
            for folder in {"", *_folders_added_by_pth_files(site)}
            for file in self.files
            if file.path.startswith(folder)
        }
        # A folder with a dot in its name, such as NAME.libs, cannot be imported.
        modules = (
            name for name in names if "." not in name or name.endswith((".py", ".pyc", ".so"))
        )
        return sorted({name.partition(".")[0] for name in modules})


def is_for_installer(path: str) -> bool:
    """Returns whether a path in the wheel belongs to its metadata, scripts, headers or data.

    Only the installer knows where those files go, so they stay out of the site folder.
    """
    top, slash, _ = path.partition("/")
    return bool(slash) and top.endswith((".dist-info", ".data"))


def lay_out(layout: Layout, archive: zipfile.ZipFile, home: Path) -> None:
    """Makes the site folder in `home` match the layout, touching only the files that changed."""
    site, hashes_file = home / hook.SITE, home / "copies.json"
    old_hashes = json.loads(hashes_file.read_bytes()) if hashes_file.exists() else {}
    # If this run is interrupted, the next one must not trust the old hashes.
    hashes_file.unlink(missing_ok=True)
    site.mkdir(exist_ok=True)
    _remove_all_except(site, [file.path for file in layout.files])
    for file in layout.files:
        if source := layout.links.get(file.path):
            _link(site / file.path, source)
        elif old_hashes.get(file.path) != file.sha256 or not (site / file.path).exists():
            # A stand-in is read-only. An editor may open it in place of the source, and an edit
            # to it would be lost.
            _extract(archive, file, site, is_writable=file.path not in layout.stand_ins)
    hashes = {file.path: file.sha256 for file in layout.files if file.path not in layout.links}
    with atomic.replacing(home / hook.LAYOUT) as stream:
        stream.write(marshal.dumps(layout.for_hook(site)))
    with atomic.replacing(hashes_file) as stream:
        stream.write(json.dumps(hashes).encode())


def _linkable_source(file: ListedFile) -> Path | None:
    """Returns the workspace file to make a symlink to, or None if the file has to be copied."""
    # Bazel's outputs and external repositories may vanish at any time.
    if not file.copy_of or file.copy_of.startswith(("bazel-out/", "external/", "../")):
        return None
    # The source may lack the executable bit that the file has in the wheel.
    if file.executable and not file.path.endswith(".py"):
        return None
    return Path(file.copy_of)


def _needs_stand_in(path: str, source: Path) -> bool:
    if not path.endswith(".py") or _PYTEST_FILE.fullmatch(posixpath.basename(path)):
        return False
    code = source.read_bytes()
    return b"__file__" in code and bool(_RESOLVES_OWN_PATH.search(code))


def _folders_added_by_pth_files(site: Path) -> Iterator[str]:
    """Yields each line of the site folder's .pth files as a folder path that ends with a slash.

    Comments and import lines are yielded too. They do no harm, because no file lies below them.
    """
    for file in site.glob("*.pth"):
        for line in file.read_text("utf-8-sig", errors="replace").splitlines():
            yield f"{posixpath.normpath(line.rstrip())}/"


def _remove_all_except(site: Path, wanted: Iterable[str]) -> None:
    files = {site / path for path in wanted}
    folders = {folder for file in files for folder in file.parents}
    for folder in sorted(folders):
        if not (folder.is_relative_to(site) and folder.is_dir()):
            continue
        for entry in folder.iterdir():
            is_folder = entry.is_dir() and not entry.is_symlink()
            if not is_folder and entry not in files:
                entry.unlink()
            elif is_folder and entry not in folders and entry.name != "__pycache__":
                shutil.rmtree(entry)


def _link(link: Path, source: Path) -> None:
    if not link.is_symlink() or link.readlink() != source:
        link.parent.mkdir(parents=True, exist_ok=True)
        partial = link.with_name(f".{link.name}.partial")
        partial.symlink_to(source)
        partial.replace(link)


def _extract(archive: zipfile.ZipFile, file: ListedFile, site: Path, is_writable: bool) -> None:
    """Copies one file out of the wheel.

    The old file is replaced by a rename, so that a process that has it loaded can go on using it.
    """
    mode = 0o555 if file.executable else 0o444
    if is_writable:
        mode |= stat.S_IWUSR
    with archive.open(file.path) as content, atomic.replacing(site / file.path) as copy:
        shutil.copyfileobj(content, copy)
        os.fchmod(copy.fileno(), mode)
