"""Takes the metadata and licence files from a published wheel, for `migrate --like`.

The wheel overrides what the project says, with two exceptions: the version, and the requirements of
other machines. A wheel shows only one release on one machine.
"""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import opened_wheel
from bazelwheel.migrate import project_fields, wheel_requirements
from bazelwheel.migrate.draft import LOOKS_LIKE_LICENSE, Draft, resolve_source, source_files
from bazelwheel.settings import document

_MAX_LICENSE_FILES = 200
_ARGUMENT_FOR_KEY = {
    "description": "long_description",
    "description_content_type": "long_description_content_type",
    "home_page": "url",
    "requires_python": "python_requires",
    "summary": "description",
}
_KEYS_NAMED_AS_ARGUMENTS = [
    "author",
    "author_email",
    "classifiers",
    "download_url",
    "keywords",
    "license",
]
_KEYS_NAMED_AS_ARGUMENTS += [
    "license_expression",
    "maintainer",
    "maintainer_email",
    "name",
    "project_urls",
]
_HEADERS_WITHOUT_FIELD = {
    "obsoletes": "Obsoletes",
    "obsoletes_dist": "Obsoletes-Dist",
    "platforms": "Platform",
    "provides": "Provides",
    "provides_dist": "Provides-Dist",
    "requires": "Requires",
    "requires_external": "Requires-External",
    "supported_platforms": "Supported-Platform",
}
_RULE_ATTRIBUTE_FOR_FIELD = {"dependencies": "requires", "optional-dependencies": "extra_requires"}
# A wheel must not be able to plant a file that Bazel or Python would act on.
_SAFE_FILE_NAME = re.compile(
    r"(?!.*(\.(bazel|bzl|cfg|pth|py|so|toml)|/BUILD|/WORKSPACE)$)(\w[\w .+-]*/)*\w[\w .+-]*"
)


def apply(draft: Draft, path: Path) -> None:
    """Updates the draft from the wheel at `path`, and adds a note for each disagreement."""
    with opened_wheel.opened(path) as wheel:
        metadata: dict[str, Any] = dict(wheel.metadata)
        if not (metadata.get("name") and metadata.get("version")):
            limit = opened_wheel.MAX_METADATA_BYTES >> 20
            cause = f"has no METADATA with a name and a version, within {limit} MiB"
            raise BazelwheelError(path, cause, "Run `bazelwheel check` on it.")
        from_wheel = Draft(draft.tree)
        values = _setup_arguments(wheel, metadata)
        own_readme = _readme_files(draft)
        described = (values.get("long_description") or "").strip().splitlines()
        has_same_readme = "\n".join(own_readme.values()).strip().splitlines() == described
        project_fields.carry(from_wheel, values, own_readme if has_same_readme else {})
        _take_licenses(draft, wheel, metadata.get("license_files", []))
    for key in ("import_names", "import_namespaces"):
        draft.set_field(key.replace("_", "-"), metadata.get(key))
    _take_version(draft, metadata["version"])
    replaced = []
    for field in project_fields.SETUP_ARGUMENTS:
        if _take_field(draft, from_wheel, field, path):
            replaced.append(field)
    if replaced:
        draft.remarks.append(
            f"The project and the wheel disagree on {', '.join(replaced)}. The wheel's values"
            " were taken."
        )
    _report_differences(draft, metadata)


def _setup_arguments(wheel: opened_wheel.Wheel, metadata: dict[str, Any]) -> dict[str, Any]:
    """Returns the wheel's metadata under the names of setup()'s arguments."""
    values = {argument: metadata.get(key) for key, argument in _ARGUMENT_FOR_KEY.items()}
    values |= {key: metadata.get(key) for key in _KEYS_NAMED_AS_ARGUMENTS}
    # py_wheel and old setuptools write this word in place of leaving a field out.
    values = {key: value for key, value in values.items() if str(value).strip() != "UNKNOWN"}
    if text := values.get("license"):
        # METADATA indents the continuation lines of a licence text.
        values["license"] = re.sub(r"\r?\n {0,8}", "\n", text)
    name = f"{wheel.dist_info}/entry_points.txt"
    entry_points = document.decode(wheel.read(name, document.MAX_BYTES + 1) or b"", name)
    if name in wheel.by_path and wheel.by_path[name].size and not entry_points:
        raise BazelwheelError(
            name, "is damaged or too large", "Run `bazelwheel check` on the wheel."
        )
    extras = wheel_requirements.by_extra(metadata)
    required = {"install_requires": extras.pop(""), "extras_require": extras}
    return values | required | {"entry_points": entry_points}


def _readme_files(draft: Draft) -> dict[Path, str]:
    value = draft.sources.get("readme") or draft.project.get("readme") or {}
    paths = map(draft.path_of, [value] if isinstance(value, str) else source_files(value))
    return {path: document.read_text(path) for path in paths if path and path.is_file()}


def _take_version(draft: Draft, version: str) -> None:
    """Takes the wheel's version only if the project has none of its own.

    The project's version, or its source, is the one that the next release needs.
    """
    if "version" in draft.sources:
        return
    if _is_real_version(own := draft.project.get("version")):
        if own != version:
            draft.remarks.append(
                f"The project's version, {own}, was kept. The wheel has {version}."
            )
        return
    if "version" in draft.unresolved:
        reason = draft.unresolved["version"]
        draft.remarks.append(
            f"The version was copied from the wheel, since in the project {reason}."
        )
    elif own and own != version:
        draft.remarks.append(f"The wheel's version, {version}, was taken. The project has {own}.")
    draft.set_field("version", version)


def _is_real_version(value: Any) -> bool:
    """Returns whether `value` is a valid version other than 0.0.0, setuptools' default."""
    try:
        return isinstance(value, str) and Version(value) != Version("0.0.0")
    except InvalidVersion:
        return False


def _take_field(draft: Draft, from_wheel: Draft, field: str, wheel: Path) -> bool:
    """Gives a field the wheel's value, and returns whether that replaced a different value."""
    source_key = "entry-points" if field in project_fields.ENTRY_POINT_FIELDS else field
    is_generated = not all(map(draft.path_of, source_files(draft.sources.get(source_key, {}))))
    if is_generated or draft.rule.get(_RULE_ATTRIBUTE_FOR_FIELD.get(field, "")):
        # Bazel computes this field in each build, and the wheel shows only one of its values.
        return False
    if field in from_wheel.unresolved:
        draft.left_out.append(f"The wheel's {field}: {from_wheel.unresolved[field]}.")
        return False
    if field in _RULE_ATTRIBUTE_FOR_FIELD:
        _merge_requirements(draft, from_wheel, field, wheel)
    own, wanted = _comparable_value(draft, field), _comparable_value(from_wheel, field)
    if own == wanted and field not in draft.unresolved:
        return False
    if source_key in draft.sources and source_key == "entry-points":
        # One source supplies all three fields, so they have to be replaced together.
        for each in project_fields.ENTRY_POINT_FIELDS:
            draft.set_field(each, from_wheel.project.get(each))
    draft.set_field(field, from_wheel.project.get(field))
    if field == "readme":
        draft.sources |= from_wheel.sources
        draft.inputs |= from_wheel.inputs
        draft.new_files |= from_wheel.new_files
        draft.left_out = [
            n for n in draft.left_out if not n.startswith(project_fields.README_EXTRA_NOTE)
        ]
    return bool(own)


def _merge_requirements(draft: Draft, from_wheel: Draft, field: str, wheel: Path) -> None:
    """Adds the requirements of other machines to `from_wheel`, and reports those dropped."""
    own, wanted = _current_value(draft, field), from_wheel.project.get(field)
    is_ungrouped = field == "dependencies"
    own_groups = {"": own} if is_ungrouped else own
    if not own or not isinstance(own_groups, dict):
        return
    groups = {"": wanted or []} if is_ungrouped else dict(wanted or {})
    for name, listed in own_groups.items():
        extra = canonicalize_name(name)
        if kept := wheel_requirements.merge(listed, groups.get(extra, []), wheel):
            groups[extra] = kept
        if lost := wheel_requirements.dropped(listed, kept):
            place = f"the extra {name}" if name else field
            draft.remarks.append(
                f"Dropped from {place}, as the wheel lacks them: {', '.join(lost)}."
            )
    from_wheel.set_field(field, groups[""] if is_ungrouped else groups)


def _current_value(draft: Draft, field: str) -> Any:
    """Returns the field's value, reading it from its source if it is dynamic."""
    source_key = "entry-points" if field in project_fields.ENTRY_POINT_FIELDS else field
    if source := draft.sources.get(source_key):
        files = {name: path for name in source_files(source) if (path := draft.path_of(name))}
        return resolve_source(source_key, source, files).get(field)
    return draft.project.get(field)


def _comparable_value(draft: Draft, field: str) -> Any:
    """Returns the field's value in a form that is equal for all ways of writing it."""
    if field == "readme":
        return _comparable_readme(draft)
    if not (value := _current_value(draft, field)):
        return None
    try:
        return _normalize(draft, field, value)
    except (AttributeError, TypeError, ValueError):
        return value


def _normalize(draft: Draft, field: str, value: Any) -> Any:
    match field, value:
        case "dependencies", _:
            return set(map(Requirement, value))
        case "optional-dependencies", _:
            return {
                canonicalize_name(extra): set(map(Requirement, value[extra])) for extra in value
            }
        case "requires-python", _:
            return SpecifierSet(value)
        case "authors" | "maintainers", _:
            names = ", ".join(each["name"] for each in value if "email" not in each)
            return names, [each for each in value if "email" in each]
        case "license", {"file": name} if (path := draft.path_of(name)) and path.is_file():
            return document.read_text(path).split()
        case "license", {"text": text}:
            return text.split()
    return value


def _comparable_readme(draft: Draft) -> tuple[list[str], str] | None:
    """Returns the lines of the readme and its content type, or None if there is no readme."""
    value = draft.sources.get("readme") or draft.project.get("readme")
    if not value:
        return None
    table = {"file": value} if isinstance(value, str) else value
    new = (
        draft.new_files.get(draft.tree.folder / name, b"").decode() for name in source_files(table)
    )
    text = "\n".join([table.get("text", ""), *_readme_files(draft).values(), *new])
    suffix = Path(source_files(table)[0]).suffix if source_files(table) else ""
    usual = document.README_TYPES.get(suffix, "text/plain")
    return text.strip().splitlines(), table.get("content-type", usual)


def _take_licenses(draft: Draft, wheel: opened_wheel.Wheel, declared: list[str]) -> None:
    members = {}
    for path in wheel.by_path:
        top, _, inner = path.partition("/")
        name = inner.removeprefix("licenses/")
        is_license = name != inner or name in declared or LOOKS_LIKE_LICENSE.search(name)
        # Undeclared files under third_party/ are skipped, since the rule gathers them itself.
        if (
            top == wheel.dist_info
            and is_license
            and (name in declared or not name.startswith("third_party/"))
        ):
            members[name] = path
    if len(members) > _MAX_LICENSE_FILES:
        cause = f"has more than {_MAX_LICENSE_FILES} licence files"
        raise BazelwheelError(wheel.path, cause, "Leave --like out, and list them yourself.")
    found = (
        _find_or_copy_license(draft, name, wheel.read(path, document.MAX_BYTES))
        for name, path in members.items()
    )
    draft.license_files = list(filter(None, found)) or draft.license_files


def _find_or_copy_license(draft: Draft, name: str, data: bytes | None) -> str | None:
    """Returns the input name for one of the wheel's licence files, or None if it is left out.

    A matching file in the workspace is preferred. Otherwise the wheel's is copied into the project.
    """
    folder, base = draft.tree.folder, PurePosixPath(name).name
    if data is None or not _SAFE_FILE_NAME.fullmatch(name):
        draft.left_out.append(f"The licence file {name}, which is too large or has an unsafe name.")
        return None
    if name in draft.inputs and not draft.path_of(name):
        return name
    named_file = draft.path_of(name)
    places = [named_file, folder / name, draft.tree.root / base if name == base else None]
    files = [file for file in places if file and file.is_file()]
    same = [
        file for file in files if file.stat().st_size == len(data) and file.read_bytes() == data
    ]
    if files and files[0] == named_file and files[0] not in same:
        draft.remarks.append(f"{name} differs from the wheel's copy. The project's was kept.")
        return name
    if same:
        return name if same[0] == named_file else draft.add_input(same[0])
    is_free = not (folder / name).exists() and (folder / name).resolve().is_relative_to(folder)
    if not (is_free and LOOKS_LIKE_LICENSE.search(name)):
        draft.left_out.append(f"The licence file {name}. Copy it from the wheel.")
        return None
    draft.new_files[folder / name] = data
    return draft.add_input(folder / name)


def _report_differences(draft: Draft, metadata: dict[str, Any]) -> None:
    """Reports the parts of the wheel's METADATA that [project] cannot express."""
    changes = [
        f"{field} is dropped" for key, field in _HEADERS_WITHOUT_FIELD.items() if metadata.get(key)
    ]
    for key, field in (("home_page", "Home-page"), ("download_url", "Download-URL")):
        if metadata.get(key):
            changes.append(f"{field} becomes a Project-URL")
    if metadata.get("description", "").strip() == "UNKNOWN":
        changes.append('the description "UNKNOWN" is dropped')
    elif metadata.get("description") and not metadata.get("description_content_type"):
        changes.append("Description-Content-Type is added")
    if changes:
        draft.remarks.append(
            f"[project] cannot express all of the wheel's METADATA: {'; '.join(changes)}."
        )
