"""Turns the [project] table of pyproject.toml into dist-info files (PEP 621 and PEP 639)."""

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
_UNKNOWN_PERSON = re.compile(r"(^|, )Unknown <([^>]*)>")
_SCRIPT_GROUPS = ("console_scripts", "gui_scripts")


@dataclasses.dataclass(frozen=True)
class Metadata:
    """A project's metadata, validated and ready to be put in a wheel."""

    name: str
    """The distribution's name as file names spell it: in lower case, with underscores."""
    version: str
    files: dict[str, bytes]
    """The contents of each file, keyed by its path in the dist-info folder."""
    warnings: list[str]
    requirements: list[str]
    """The normalized names of the distributions that the project or any of its extras requires."""


def read(
    document: Mapping[str, Any],
    pyproject: Path,
    data: Mapping[str, Path],
    version: Version | None,
    requirements: Sequence[str] = (),
    dynamic_headers: Sequence[str] = (),
) -> Metadata:
    """Validates the [project] table of a parsed pyproject.toml, and returns its metadata.

    `data` has the files that the table may refer to, keyed by the names that it uses for them.
    `version` is used if the table has none. `requirements` are added to the table's dependencies,
    and `dynamic_headers` are the METADATA headers to mark as Dynamic.
    """
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        project_folder = _copy_data(data, Path(folder))
        project = _parse(document, pyproject, project_folder)
        project.version = project.version or version
        project.dependencies += map(Requirement, requirements)
        project.dynamic_metadata = list(dynamic_headers)
        if project.auto_metadata_version == "2.1":
            project.metadata_version = "2.2"  # An sdist needs at least this version.
        errors = [*_check_fields(project, pyproject)]
        errors += _check_files(project, pyproject, project_folder)
        raise_all(errors)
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
    # pyproject-metadata invents the name "Unknown" for a person who has only an email address.
    for header in ("Author-Email", "Maintainer-Email"):
        if header in message:
            message.replace_header(header, _UNKNOWN_PERSON.sub(r"\1\2", message[header]))
    # pyproject-metadata refuses `license-files` together with the older form of `license`. PyPI
    # accepts that combination, so the headers are added here.
    if usual_licenses:
        message.replace_header("Metadata-Version", max(message["Metadata-Version"], "2.4"))
    for name in usual_licenses:
        if name not in message.get_all("License-File", ()):
            message["License-File"] = name
    return bytes(message)


def _usual_licenses(data: Mapping[str, Path]) -> list[str]:
    """Returns the licence files that setuptools would ship when `license-files` is absent.

    Many projects rely on that default.
    """
    return [name for name in sorted(data) if USUAL_LICENSE.fullmatch(name) and data[name].is_file()]


def _copy_data(data: Mapping[str, Path], folder: Path) -> Path:
    """Lays the files out in `folder` under the names that pyproject.toml uses for them.

    Bazel keeps generated files, and those of other packages, far from pyproject.toml.
    """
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
        return _standard_metadata(document["project"], folder)
    except ExceptionGroup as group:
        raise_all(list(_wrong_types(document["project"], pyproject, folder)))
        raise ManyErrors([_explain(pyproject, error) for error in group.exceptions]) from group
    except UnicodeDecodeError as error:
        cause = "its readme or licence file is not UTF-8"
        raise BazelwheelError(pyproject, cause, "Save that file as UTF-8.") from error
    except (IndexError, ValueError) as error:  # pathlib raises these for a pattern such as "".
        cause = f"license-files holds a bad pattern ({error})"
        raise BazelwheelError(pyproject, cause, _DATA_REMEDY) from error


def _standard_metadata(
    project: Mapping[str, Any], folder: Path
) -> pyproject_metadata.StandardMetadata:
    return pyproject_metadata.StandardMetadata.from_pyproject(
        {"project": project}, folder, allow_extra_keys=False, all_errors=True
    )


def _wrong_types(
    project: Mapping[str, Any], pyproject: Path, folder: Path
) -> Iterator[BazelwheelError]:
    """Yields an error for each field whose value has the wrong type.

    pyproject-metadata fails on some values without naming their field, so each is tried alone.
    """
    for field, value in project.items():
        try:
            _standard_metadata({"name": "a", "version": "1", field: value}, folder)
        except ExceptionGroup as group:
            if group.subgroup((AttributeError, TypeError)):
                remedy = "Give it the type that the pyproject.toml specification has for it."
                yield BazelwheelError(pyproject, f"project.{field} cannot be {value!r}", remedy)


def _explain(pyproject: Path, error: Exception) -> BazelwheelError:
    lacks_file = "not found" in str(error) or "must match at least one file" in str(error)
    return BazelwheelError(
        pyproject, str(error), _DATA_REMEDY if lacks_file else "Correct the [project] table."
    )


def _check_fields(
    project: pyproject_metadata.StandardMetadata, file: Path
) -> Iterator[BazelwheelError]:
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
        # pyproject-metadata keeps the file's absolute path, which would end up in METADATA.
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
