"""Checks that PyPI will accept an sdist, and that it has what pip needs in order to build it."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from packaging.metadata import RawMetadata
from packaging.utils import canonicalize_name, canonicalize_version

from bazelwheel.examine import check_archive, check_metadata, opened_sdist
from bazelwheel.examine.findings import RawFinding, error
from bazelwheel.examine.opened_wheel import parse_metadata
from bazelwheel.wheel import upload_rules


def check(path: Path) -> Iterator[RawFinding]:
    """Yields the findings for an sdist, without unpacking or building it."""
    if path.name.endswith(".zip"):
        yield error("sdist-name", "", "is a zip file, and PyPI takes an sdist only as .tar.gz")
        return
    yield from check_archive.check_upload_size(path.stat().st_size)
    sdist = opened_sdist.read(path)
    yield from _bad_entries(sdist)
    paths = {posixpath.normpath(entry.path) for entry in sdist.entries}
    tops = {each.partition("/")[0] for each in paths}
    if len(tops) != 1:
        yield error("sdist-layout", "", f"has {len(tops)} top-level entries instead of one folder")
        return
    (top,) = tops
    if paths.isdisjoint([f"{top}/pyproject.toml", f"{top}/setup.py"]):
        yield error("sdist-layout", "", "has no pyproject.toml or setup.py for pip to build")
    pkg_info = f"{top}/PKG-INFO"
    if sdist.metadata_path != pkg_info or sdist.metadata_text is None:
        yield error("metadata-invalid", pkg_info, "is absent, or larger than 2 MiB")
        return
    yield from check_metadata.as_findings(pkg_info, upload_rules.faults(sdist.metadata_text))
    raw = parse_metadata(sdist.metadata_text)
    yield from _file_name(path.name, raw)
    yield from check_metadata.check_license_files(pkg_info, raw, top, paths)


def _bad_entries(sdist: opened_sdist.Sdist) -> Iterator[RawFinding]:
    for path, link_target, is_sparse, is_device in sdist.entries:
        if check_archive.escapes(path):
            yield error("path-unsafe", path, "would be unpacked outside the chosen folder")
        elif link_target is not None and check_archive.escapes(link_target):
            yield error("path-unsafe", path, f"is a link to {link_target}, outside the archive")
        if is_sparse:
            yield error("sdist-layout", path, "is stored as a sparse file, which PyPI refuses")
        if is_device:
            yield error("sdist-layout", path, "is a device or a pipe, which pip will not unpack")


def _file_name(name: str, raw: RawMetadata) -> Iterator[RawFinding]:
    """Compares the file's name with the only spelling that PEP 625 allows."""
    # The check of the metadata reports an absent name or version.
    if "name" in raw and "version" in raw:
        project = canonicalize_name(raw["name"]).replace("-", "_")
        version = canonicalize_version(raw["version"], strip_trailing_zero=False)
        if name != (expected := f"{project}-{version}.tar.gz"):
            yield error("sdist-name", "", f"is not named {expected}, as its metadata requires")
