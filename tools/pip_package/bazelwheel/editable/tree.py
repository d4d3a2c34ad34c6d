"""Decides how each file of the wheel appears in an editable install.

The folder that stands for the wheel: links to the sources, and copies of what was built.
"""

import dataclasses
import json
import marshal
import os
import posixpath
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from bazelwheel import atomic
from bazelwheel.bazel import build, sources, workspace
from bazelwheel.bazel.project import Groups, Project
from bazelwheel.editable import hook
from bazelwheel.editable.hook import state
from bazelwheel.provision import cache
from bazelwheel.wheel.listing import ListedFile, Listing

_RESOLVES_ITSELF = re.compile(rb"realpath\(.*\b__file__\b|\b__file__\b.*\.resolve\(")
# pytest refuses a test unless the module that it imports is the very file that it collected.
_PYTEST_FILE = re.compile(r"conftest\.py|test_.*\.py|.*_test\.py")


@dataclasses.dataclass(frozen=True)
class Layout:
    """Files are named by their paths in the wheel, and their sources by absolute paths."""

    files: Sequence[ListedFile]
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


def _source(file: ListedFile) -> Path | None:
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


_LISTING_GROUP = "bazelwheel_listing"
_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True)
class Built:
    wheel_name: str
    archive: zipfile.ZipFile
    listing: Listing
    layout: Layout


def refresh(project: Project, home: Path) -> None:
    """Of several imports at once one builds, and the others then find nothing to do."""
    home.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        if not state.is_fresh(str(home)):
            _update(project, home, lambda _built: None)


def create(project: Project, home: Path, use: Callable[[Built], _Result]) -> _Result:
    """Calls `use` while the real wheel is open, as another build may replace it afterwards."""
    home.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        return _update(project, home, use)


def _update(project: Project, home: Path, use: Callable[[Built], _Result]) -> _Result:
    (home / state.STATE).unlink(missing_ok=True)
    found = sources.find(project)
    # Before the build, so that an edit during it is noticed by the next import.
    settings = workspace.rc_files(project.root / ".bazelrc", project.root, optional=True)
    files = {project.root / file for file in found.files.union(file for file, _ in settings)}
    signatures = {file: state.signature(str(file)) for file in files}
    folders = {str(project.root / folder): endings for folder, endings in found.globbed.items()}
    listed: state.Listed = {
        at: (state.signature(at), ends, state.names_in(at, ends)) for at, ends in folders.items()
    }

    def install(outputs: Groups) -> tuple[Layout, _Result]:
        wheel = build.the_wheel(project, outputs)
        listing = Listing.parse(outputs[_LISTING_GROUP][0].read())
        layout = Layout.of(project, listing)
        with wheel.opened() as stream, zipfile.ZipFile(stream) as archive:
            lay_out(layout, archive, home)
            return layout, use(Built(wheel.path.name, archive, listing, layout))

    layout, result = project.build([*build.WHEEL_GROUPS, _LISTING_GROUP], install)
    # A .pth file is linked, but it has a say in which modules the hook looks after.
    live = {source for source in layout.links.values() if source.suffix != ".pth"}
    live -= {project.root / file for file in found.processed}
    watched: state.Watched = {}
    for file in signatures.keys() - live:
        in_folder, known = watched.setdefault(str(file.parent), ([], []))
        in_folder.append(os.fsencode(file.name))
        known.append(signatures[file])
    with atomic.replacing(home / state.STATE) as stream:
        stream.write(marshal.dumps((watched, listed)))
    return result


def lay_out(layout: Layout, archive: zipfile.ZipFile, home: Path) -> None:
    """Fills the site folder, and touches only the files that have changed."""
    site, record = home / hook.SITE, home / "copies.json"
    earlier = json.loads(record.read_bytes()) if record.exists() else {}
    record.unlink(missing_ok=True)
    site.mkdir(exist_ok=True)
    _remove_others(site, [file.path for file in layout.files])
    for file in layout.files:
        if source := layout.links.get(file.path):
            _link(site / file.path, source)
        elif earlier.get(file.path) != file.sha256 or not (site / file.path).exists():
            _extract(archive, file, site, is_writable=file.path not in layout.stand_ins)
    copies = {file.path: file.sha256 for file in layout.files if file.path not in layout.links}
    with atomic.replacing(home / hook.LAYOUT) as stream:
        stream.write(marshal.dumps(layout.for_hook(site)))
    with atomic.replacing(record) as stream:
        stream.write(json.dumps(copies).encode())


def _remove_others(site: Path, wanted: Iterable[str]) -> None:
    files = {site / path for path in wanted}
    folders = {folder for file in files for folder in file.parents}
    for folder in sorted(folders):
        is_ours = folder.is_relative_to(site) and folder.is_dir()
        for entry in folder.iterdir() if is_ours else ():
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
    """By renaming, so that a process that has the old library loaded keeps it."""
    with archive.open(file.path) as content, atomic.replacing(site / file.path) as copy:
        shutil.copyfileobj(content, copy)
        # An editor may lead its user to the copy of a source, where an edit would be lost.
        os.fchmod(copy.fileno(), (0o555 if file.executable else 0o444) | 0o200 * is_writable)
