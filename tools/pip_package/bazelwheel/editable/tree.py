"""The folder that stands for the wheel: links to the sources, and copies of what was built."""

import dataclasses
import json
import marshal
import os
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.bazel import build, sources, workspace
from bazelwheel.bazel.project import Groups, Project
from bazelwheel.editable import hook
from bazelwheel.provision import cache
from bazelwheel.wheel.listing import File, Listing

_LISTING_GROUP = "bazelwheel_listing"


@dataclasses.dataclass(frozen=True)
class Built:
    wheel_name: str
    dist_info: Mapping[str, bytes]
    listing: Listing


def refresh(project: Project, home: Path) -> None:
    """Of several imports at once one builds, and the others then find nothing to do."""
    home.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        if not hook.is_fresh(hook.read_state(str(home))):
            _update(project, home)


def create(project: Project, home: Path) -> Built:
    home.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        return _update(project, home)


def _update(project: Project, home: Path) -> Built:
    (home / hook.STATE).unlink(missing_ok=True)
    found = sources.find(project)
    # Before the build, so that an edit during it is noticed by the next import.
    settings = workspace.rc_files(project.root / ".bazelrc", project.root, optional=True)
    files = found.files.union(file for file, _ in settings)
    signatures = {file: hook.signature(str(project.root / file)) for file in files}
    folders = {str(project.root / folder): endings for folder, endings in found.globbed.items()}
    names = {
        at: (hook.signature(at), ends, hook.names_in(at, ends)) for at, ends in folders.items()
    }

    groups = [*build.WHEEL_GROUPS, _LISTING_GROUP]
    built = project.build(groups, lambda outputs: _lay_out(project, outputs, home))
    live = {_live_source(file) for file in built.listing.files} - found.processed
    watched: hook.Watched = {}
    for file in signatures.keys() - live:
        in_folder, known = watched.setdefault(str(project.root / file.parent), ([], []))
        in_folder.append(os.fsencode(file.name))
        known.append(signatures[file])
    with atomic.replacing(home / hook.STATE) as state:
        state.write(marshal.dumps((hook.FORMAT, watched, names, list(built.listing.borrowed))))
    return built


def _live_source(file: File) -> Path | None:
    """A link would lose the executable bit that the wheel gives, and Bazel's files may vanish."""
    if not file.copy_of or file.copy_of.startswith(("bazel-out/", "external/", "../")):
        return None
    return None if file.executable and not file.path.endswith(".py") else Path(file.copy_of)


def _lay_out(project: Project, outputs: Groups, home: Path) -> Built:
    wheel = build.the_wheel(project, outputs)
    listing = Listing.parse(outputs[_LISTING_GROUP][0].read())
    site, record = home / "site", home / "copies.json"
    earlier = json.loads(record.read_bytes()) if record.exists() else {}
    record.unlink(missing_ok=True)
    site.mkdir(exist_ok=True)
    _remove_others(site, [file.path for file in listing.files])
    with wheel.opened() as stream, zipfile.ZipFile(stream) as archive:
        for file in listing.files:
            if source := _live_source(file):
                _link(site / file.path, project.root / source)
            elif earlier.get(file.path) != file.sha256 or not (site / file.path).exists():
                _extract(archive, file, site)
        described = [
            name for name in archive.namelist() if ".dist-info/" in name.partition("/")[0] + "/"
        ]
        dist_info = {name: archive.read(name) for name in described}
    copies = {file.path: file.sha256 for file in listing.files if not _live_source(file)}
    with atomic.replacing(record) as stream:
        stream.write(json.dumps(copies).encode())
    return Built(wheel.path.name, dist_info, listing)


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


def _extract(archive: zipfile.ZipFile, file: File, site: Path) -> None:
    """By renaming, so that a process that has the old library loaded keeps it."""
    with archive.open(file.path) as content, atomic.replacing(site / file.path) as copy:
        shutil.copyfileobj(content, copy)
        os.fchmod(copy.fileno(), 0o755 if file.executable else 0o644)
