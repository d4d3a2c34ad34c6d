"""Keeps the home folder of an editable install up to date with the sources.

An update builds the real wheel, fills the site folder from it, and writes the state file from which
the import hook can tell, without starting Bazel, whether another update is needed.
"""

import dataclasses
import marshal
import os
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from bazelwheel import atomic
from bazelwheel.bazel import build, sources, workspace
from bazelwheel.bazel.project import Groups, Project
from bazelwheel.editable import site_folder
from bazelwheel.editable.hook import state
from bazelwheel.editable.site_folder import Layout
from bazelwheel.provision import cache
from bazelwheel.wheel.listing import Listing

_LISTING_GROUP = "bazelwheel_listing"
_Result = TypeVar("_Result")


@dataclasses.dataclass(frozen=True)
class BuiltWheel:
    """The real wheel that Bazel built, opened for reading, and the layout that was made from it."""

    wheel_name: str
    archive: zipfile.ZipFile
    listing: Listing
    layout: Layout


def create(project: Project, home: Path, use: Callable[[BuiltWheel], _Result]) -> _Result:
    """Builds the wheel, fills `home` from it, and returns the result of calling `use` with it.

    `use` is called while the wheel is still open, because another build may replace it afterwards.
    """
    home.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        return _update(project, home, use)


def refresh(project: Project, home: Path) -> None:
    """Builds the wheel and updates `home`, unless `home` is up to date already.

    If several processes import the project at once, one builds while the others wait for the lock.
    They then find nothing to do.
    """
    home.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        if not state.is_fresh(str(home)):
            _update(project, home, lambda _built: None)


def _update(project: Project, home: Path, use: Callable[[BuiltWheel], _Result]) -> _Result:
    # Without its state file the install counts as stale, so a failed update is tried again.
    (home / state.STATE).unlink(missing_ok=True)
    found = sources.find(project)
    # Look at the sources before the build, so that the next import notices an edit made during it.
    signatures = _file_signatures(project, found)
    globbed = _globbed_folders(project, found)

    def install(outputs: Groups) -> tuple[Layout, _Result]:
        wheel = build.the_wheel(project, outputs)
        listing = Listing.parse(outputs[_LISTING_GROUP][0].read())
        layout = Layout.of(project, listing)
        with wheel.opened() as stream, zipfile.ZipFile(stream) as archive:
            site_folder.lay_out(layout, archive, home)
            return layout, use(BuiltWheel(wheel.path.name, archive, listing, layout))

    layout, result = project.build([*build.WHEEL_GROUPS, _LISTING_GROUP], install)
    # An edit to a linked source needs no rebuild, unless a rule also reads that source. A .pth file
    # is another exception, because it decides which top-level modules the hook is responsible for.
    unwatched = {source for source in layout.links.values() if source.suffix != ".pth"}
    unwatched -= {project.root / file for file in found.processed}
    watched = _by_folder({file: signatures[file] for file in signatures.keys() - unwatched})
    with atomic.replacing(home / state.STATE) as stream:
        stream.write(marshal.dumps((watched, globbed)))
    return result


def _file_signatures(project: Project, found: sources.Sources) -> dict[Path, state.Signature]:
    """Returns the current signature of each source file and each bazelrc file."""
    settings = workspace.rc_files(project.root / ".bazelrc", project.root, optional=True)
    files = {project.root / file for file in found.files.union(file for file, _ in settings)}
    return {file: state.signature(str(file)) for file in files}


def _globbed_folders(project: Project, found: sources.Sources) -> state.GlobbedFolders:
    """Returns the current contents of each folder in which a glob could match a new file."""
    folders = {str(project.root / folder): endings for folder, endings in found.globbed.items()}
    return {
        folder: (state.signature(folder), endings, state.names_in(folder, endings))
        for folder, endings in folders.items()
    }


def _by_folder(signatures: Mapping[Path, state.Signature]) -> state.WatchedFiles:
    watched: state.WatchedFiles = {}
    for file, signature in signatures.items():
        names, folder_signatures = watched.setdefault(str(file.parent), ([], []))
        names.append(os.fsencode(file.name))
        folder_signatures.append(signature)
    return watched
