"""The dist-info files that come from pyproject.toml's [project] table (PEP 621 and 639)."""

import codecs
import dataclasses
import itertools
import os
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyproject_metadata
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from bazelwheel.errors import BazelwheelError, ManyErrors, raise_all
from bazelwheel.wheel import upload_rules
from bazelwheel.wheel.paths import USUAL_LICENSE

_DATA_REMEDY = (
    "List the file in the `data` attribute of build_pip_package. Name it by its path below"
    " pyproject.toml's folder, or by its base name alone if it lies elsewhere."
)
_OBJECT_REFERENCE = re.compile(r"[\w.]+( *: *[\w.]+)?( *\[[\w ,.-]*\])?")
_ENTRY_POINT_NAME = re.compile(r"[^\s\[=#;]([^=\r\n]*[^\s=])?")
_NAMELESS = re.compile(r"(^|, )Unknown <([^>]*)>")
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")


@dataclasses.dataclass(frozen=True)
class Metadata:
    name: str
    """As in file names: lower case, with underscores."""
    version: str
    files: dict[str, bytes]
    """By path in the dist-info folder."""
    warnings: list[str]
    requirements: list[str]
    """The normalised names of the distributions that it or any of its extras requires."""


def read(
    document: Mapping[str, Any],
    pyproject: Path,
    data: Mapping[str, Path],
    version: Version | None,
    requirements: Sequence[str] = (),
    varying: Sequence[str] = (),
) -> Metadata:
    """`data` holds the files that `document` may refer to, and `version` is its dynamic one.

    `requirements` are added to its own, and `varying` has the headers to mark as Dynamic.
    """
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        project_folder = _stage(data, Path(folder))
        project = _parse(document, pyproject, project_folder)
        project.version = project.version or version
        project.dependencies += map(Requirement, requirements)
        project.dynamic_metadata = list(varying)
        if project.auto_metadata_version == "2.1":
            project.metadata_version = "2.2"  # An sdist may have no older one.
        raise_all([*_check(project, pyproject), *_check_files(project, pyproject, project_folder)])
        usual = [] if "license-files" in document["project"] else _usual_licenses(data)
        files = {f"licenses/{name}": data[name].read_bytes() for name in usual}
        files |= _licenses(project, project_folder, data)
        files["METADATA"] = _headers(project, usual)
    if entry_points := _entry_points(project):
        files["entry_points.txt"] = _format_entry_points(entry_points)
    notes = [f"{pyproject}: {warning.message}" for warning in caught]
    faults = [
        *upload_rules.faults(files["METADATA"]),
        *upload_rules.entry_point_faults(files.get("entry_points.txt", b"")),
    ]
    required = itertools.chain(project.dependencies, *project.optional_dependencies.values())
    return Metadata(
        name=canonicalize_name(project.name).replace("-", "_"),
        version=str(project.version),
        files=files,
        warnings=[
            *notes,
            *(f"not uploadable to PyPI: it {fault.cause}" for fault in faults if fault.breaks),
        ],
        requirements=sorted({canonicalize_name(each.name) for each in required}),
    )


def _headers(project: pyproject_metadata.StandardMetadata, usual_licenses: Sequence[str]) -> bytes:
    message = project.as_rfc822()
    # The library makes up this name for a person who has only an address.
    for header in ("Author-Email", "Maintainer-Email"):
        if header in message:
            message.replace_header(header, _NAMELESS.sub(r"\1\2", message[header]))
    # It also refuses `license-files` beside the older form of `license`, which PyPI accepts.
    if usual_licenses:
        message.replace_header("Metadata-Version", max(message["Metadata-Version"], "2.4"))
    for name in usual_licenses:
        if name not in message.get_all("License-File", ()):
            message["License-File"] = name
    return bytes(message)


def _usual_licenses(data: Mapping[str, Path]) -> list[str]:
    """With no `license-files`, setuptools takes files of these names, and projects rely on it."""
    return [name for name in sorted(data) if USUAL_LICENSE.fullmatch(name) and data[name].is_file()]


def _stage(data: Mapping[str, Path], folder: Path) -> Path:
    """Generated files, and those of other packages, are not beside pyproject.toml till now."""
    for name, source in data.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            (folder / name).symlink_to(source.absolute())
        else:
            (folder / name).write_bytes(source.read_bytes().removeprefix(codecs.BOM_UTF8))
    return folder


def _parse(
    document: Mapping[str, Any], pyproject: Path, folder: Path
) -> pyproject_metadata.StandardMetadata:
    try:
        return _standard(document["project"], folder)
    except ExceptionGroup as group:
        raise_all(list(_wrong_types(document["project"], pyproject, folder)))
        raise ManyErrors([_explain(pyproject, error) for error in group.exceptions]) from group
    except UnicodeDecodeError as error:
        cause = "its readme or licence file is not UTF-8"
        raise BazelwheelError(pyproject, cause, "Save that file as UTF-8.") from error
    except (IndexError, ValueError) as error:  # What pathlib says of a pattern such as "".
        cause = f"license-files holds a bad pattern ({error})"
        raise BazelwheelError(pyproject, cause, _DATA_REMEDY) from error


def _standard(project: Mapping[str, Any], folder: Path) -> pyproject_metadata.StandardMetadata:
    return pyproject_metadata.StandardMetadata.from_pyproject(
        {"project": project}, folder, allow_extra_keys=False, all_errors=True
    )


def _wrong_types(
    project: Mapping[str, Any], pyproject: Path, folder: Path
) -> Iterator[BazelwheelError]:
    """The library trips over some values without naming their field, so each is tried alone."""
    for field, value in project.items():
        try:
            _standard({"name": "a", "version": "1", field: value}, folder)
        except ExceptionGroup as group:
            if group.subgroup((AttributeError, TypeError)):
                remedy = "Give it the type that the pyproject.toml specification has for it."
                yield BazelwheelError(pyproject, f"project.{field} cannot be {value!r}", remedy)


def _explain(pyproject: Path, error: Exception) -> BazelwheelError:
    lacks_file = "not found" in str(error) or "must match at least one file" in str(error)
    return BazelwheelError(
        pyproject, str(error), _DATA_REMEDY if lacks_file else "Correct the [project] table."
    )


def _check(project: pyproject_metadata.StandardMetadata, file: Path) -> Iterator[BazelwheelError]:
    if isinstance(project.license, str):
        try:
            project.license = canonicalize_license_expression(project.license)
        except InvalidLicenseExpression as error:
            yield BazelwheelError(file, str(error), 'Use an SPDX expression, such as "Apache-2.0".')
    for group in set(_SCRIPT_GROUPS) & set(project.entrypoints):
        remedy = "Use [project.scripts] or [project.gui-scripts]."
        yield BazelwheelError(file, f"PEP 621 forbids [project.entry-points.{group}]", remedy)
    for group, entries in _entry_points(project).items():
        for name, reference in entries.items():
            if not _is_entry_point(group, name, reference):
                cause = f"{name!r} = {reference!r} is not a valid entry point of {group}"
                yield BazelwheelError(file, cause, 'Write it as name = "package.module:function".')


def _check_files(
    project: pyproject_metadata.StandardMetadata, pyproject: Path, folder: Path
) -> Iterator[BazelwheelError]:
    for part in (project.readme, project.license):
        file = getattr(part, "file", None)
        if file and not Path(os.path.normpath(file)).is_relative_to(folder):
            yield BazelwheelError(pyproject, f"{file.name} is not among the inputs", _DATA_REMEDY)


def _is_entry_point(group: str, name: str, reference: str) -> bool:
    if group in _SCRIPT_GROUPS and ("/" in name or ":" not in reference):
        return False
    return bool(_ENTRY_POINT_NAME.fullmatch(name) and _OBJECT_REFERENCE.fullmatch(reference))


def _licenses(
    project: pyproject_metadata.StandardMetadata, folder: Path, data: Mapping[str, Path]
) -> dict[str, bytes]:
    names = [file.as_posix() for file in project.license_files or ()]
    if isinstance(project.license, pyproject_metadata.License) and project.license.file:
        # The library holds the file's full path, which would reach METADATA.
        file = project.license.file.relative_to(folder)
        project.license = pyproject_metadata.License(project.license.text, file)
        names.append(file.as_posix())
    return {f"licenses/{name}": data.get(name, folder / name).read_bytes() for name in names}


def _entry_points(project: pyproject_metadata.StandardMetadata) -> dict[str, dict[str, str]]:
    scripts = dict(zip(_SCRIPT_GROUPS, (project.scripts, project.gui_scripts), strict=True))
    groups = {**scripts, **project.entrypoints}
    return {group: entries for group, entries in groups.items() if entries}


def _format_entry_points(groups: Mapping[str, Mapping[str, str]]) -> bytes:
    sections = (
        f"[{group}]\n" + "".join(f"{name} = {reference}\n" for name, reference in entries.items())
        for group, entries in groups.items()
    )
    return "\n".join(sections).encode()
