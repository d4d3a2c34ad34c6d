"""Takes the metadata from a published wheel, which wins over what the project says.

The version and the requirements of other machines are the exceptions, as a wheel shows only one
release on one machine.

Joins a published wheel's requirements with those that the project has for other machines.

A setup.py that tests the platform leaves in each wheel only what holds where that was built.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import opened_wheel
from bazelwheel.migrate import licenses, project_fields
from bazelwheel.migrate.draft import Plan, names_in, value_from
from bazelwheel.settings import document

MAX_LICENSE_FILES = 200
_ARGUMENT_FOR = {
    "description": "long_description",
    "description_content_type": "long_description_content_type",
    "home_page": "url",
    "requires_python": "python_requires",
    "summary": "description",
}
_SAME_NAME = ["author", "author_email", "classifiers", "download_url", "keywords", "license"]
_SAME_NAME += ["license_expression", "maintainer", "maintainer_email", "name", "project_urls"]
_WITHOUT_FIELD = {
    "obsoletes": "Obsoletes",
    "obsoletes_dist": "Obsoletes-Dist",
    "platforms": "Platform",
    "provides": "Provides",
    "provides_dist": "Provides-Dist",
    "requires": "Requires",
    "requires_external": "Requires-External",
    "supported_platforms": "Supported-Platform",
}
_ATTRIBUTE_FOR = {"dependencies": "requires", "optional-dependencies": "extra_requires"}
_EXTRA = re.compile(r'(?:(.*) and )?extra == "([^"]+)"|extra == "([^"]+)" and (.*)')
# A wheel must not be able to plant a file that Bazel or Python would act on.
_PLAIN_FILE = re.compile(
    r"(?!.*(\.(bazel|bzl|cfg|pth|py|so|toml)|/BUILD|/WORKSPACE)$)(\w[\w .+-]*/)*\w[\w .+-]*"
)


def apply(plan: Plan, path: Path) -> None:
    with opened_wheel.opened(path) as wheel:
        metadata: dict[str, Any] = dict(wheel.metadata)
        if not (metadata.get("name") and metadata.get("version")):
            limit = opened_wheel.MAX_METADATA_BYTES >> 20
            cause = f"has no METADATA with a name and a version, within {limit} MiB"
            raise BazelwheelError(path, cause, "Run `bazelwheel check` on it.")
        theirs = Plan(plan.tree)
        values, own_readme = _arguments(wheel, metadata), _readme_files(plan)
        described = (values.get("long_description") or "").strip().splitlines()
        is_same = "\n".join(own_readme.values()).strip().splitlines() == described
        project_fields.carry(theirs, values, own_readme if is_same else {})
        _take_licenses(plan, wheel, metadata.get("license_files", []))
    for key in ("import_names", "import_namespaces"):
        plan.put(key.replace("_", "-"), metadata.get(key))
    _take_version(plan, metadata["version"])
    if replaced := [
        field for field in project_fields.ARGUMENTS if _take(plan, theirs, field, path)
    ]:
        plan.remarks.append(
            f"The project and the wheel disagree on {', '.join(replaced)}. The wheel's were taken."
        )
    _list_differences(plan, metadata)


def _arguments(wheel: opened_wheel.Wheel, metadata: dict[str, Any]) -> dict[str, Any]:
    values = {argument: metadata.get(key) for key, argument in _ARGUMENT_FOR.items()}
    values |= {key: metadata.get(key) for key in _SAME_NAME}
    # py_wheel and old setuptools write this word in place of leaving a field out.
    values = {key: value for key, value in values.items() if str(value).strip() != "UNKNOWN"}
    if text := values.get("license"):
        values["license"] = re.sub(r"\r?\n {0,8}", "\n", text)
    name = f"{wheel.dist_info}/entry_points.txt"
    entry_points = document.decode(wheel.read(name, document.MAX_BYTES + 1) or b"", name)
    if name in wheel.by_path and wheel.by_path[name].size and not entry_points:
        raise BazelwheelError(
            name, "is damaged or too large", "Run `bazelwheel check` on the wheel."
        )
    extras = _by_extra(metadata)
    required = {"install_requires": extras.pop(""), "extras_require": extras}
    return values | required | {"entry_points": entry_points}


def _by_extra(metadata: dict[str, Any]) -> dict[str, list[str]]:
    extras = metadata.get("provides_extra", ())
    found: dict[str, list[str]] = {"": [], **{canonicalize_name(extra): [] for extra in extras}}
    for text in metadata.get("requires_dist", ()):
        extra, requirement = _split_extra(text)
        found.setdefault(canonicalize_name(extra), []).append(requirement)
    return found


def _split_extra(text: str) -> tuple[str, str]:
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return "", text  # The check of the finished field reports it.
    match = _EXTRA.fullmatch(str(requirement.marker))
    rest = (match[1] or match[4] or "") if match else ""
    # After a bare `or`, the extra governs only a part of the marker.
    if not match or " or " in re.sub(r"\(.*\)", "", rest):
        return "", str(requirement)
    requirement.marker = None
    return match[2] or match[3], project_fields.with_marker(str(requirement), rest)


def _readme_files(plan: Plan) -> dict[Path, str]:
    value = plan.sources.get("readme") or plan.project.get("readme") or {}
    paths = map(plan.path_of, [value] if isinstance(value, str) else names_in(value))
    return {path: document.read_text(path) for path in paths if path and path.is_file()}


def _take_version(plan: Plan, version: str) -> None:
    """The project's version or its source stays, since the next release needs it."""
    if "version" in plan.sources:
        return
    if _is_real_version(own := plan.project.get("version")):
        if own != version:
            plan.remarks.append(f"The version stays the project's, {own}. The wheel has {version}.")
        return
    if "version" in plan.unread:
        reason = plan.unread["version"]
        plan.remarks.append(f"The version is fixed at the wheel's, though {reason}.")
    elif own and own != version:
        plan.remarks.append(f"The version is the wheel's, {version}. The project has {own}.")
    plan.put("version", version)


def _is_real_version(value: Any) -> bool:
    """setuptools gives 0.0.0 to a project that names no version."""
    try:
        return isinstance(value, str) and Version(value) != Version("0.0.0")
    except InvalidVersion:
        return False


def _take(plan: Plan, theirs: Plan, field: str, wheel: Path) -> bool:
    """Gives the field the wheel's value. True if that replaced another one of the project's."""
    owner = "entry-points" if field in project_fields.ENTRY_POINT_FIELDS else field
    is_generated = not all(map(plan.path_of, names_in(plan.sources.get(owner, {}))))
    if is_generated or plan.rule.get(_ATTRIBUTE_FOR.get(field, "")):
        return False  # Only a build can tell its value, and the wheel shows just one of them.
    if field in theirs.unread:
        plan.left_out.append(f"The wheel's {field}: {theirs.unread[field]}.")
        return False
    if field in _ATTRIBUTE_FOR:
        _join_requirements(plan, theirs, field, wheel)
    own, wanted = _meaning(plan, field), _meaning(theirs, field)
    if own == wanted and field not in plan.unread:
        return False
    if owner in plan.sources and owner == "entry-points":
        for each in project_fields.ENTRY_POINT_FIELDS:
            plan.put(each, theirs.project.get(each))
    plan.put(field, theirs.project.get(field))
    if field == "readme":
        plan.sources |= theirs.sources
        plan.inputs |= theirs.inputs
        plan.new_files |= theirs.new_files
        plan.left_out = [
            n for n in plan.left_out if not n.startswith(project_fields.ADDED_TO_README)
        ]
    return bool(own)


def _join_requirements(plan: Plan, theirs: Plan, field: str, wheel: Path) -> None:
    """Adds to `theirs` what the project needs on other machines, and names what is lost."""
    own, wanted = _value(plan, field), theirs.project.get(field)
    is_plain = field == "dependencies"
    own_groups = {"": own} if is_plain else own
    if not own or not isinstance(own_groups, dict):
        return
    groups = {"": wanted or []} if is_plain else dict(wanted or {})
    for name, listed in own_groups.items():
        extra = canonicalize_name(name)
        if kept := _joined_requirements(listed, groups.get(extra, []), wheel):
            groups[extra] = kept
        if lost := _dropped_requirements(listed, kept):
            place = f"the extra {name}" if name else field
            plan.remarks.append(
                f"Dropped from {place}, as the wheel lacks them: {', '.join(lost)}."
            )
    theirs.put(field, groups[""] if is_plain else groups)


def _value(plan: Plan, field: str) -> Any:
    owner = "entry-points" if field in project_fields.ENTRY_POINT_FIELDS else field
    if source := plan.sources.get(owner):
        files = {name: path for name in names_in(source) if (path := plan.path_of(name))}
        return value_from(owner, source, files).get(field)
    return plan.project.get(field)


def _meaning(plan: Plan, field: str) -> Any:
    """The field's value in a form that is the same for every way to write it."""
    if field == "readme":
        return _readme(plan)
    if not (value := _value(plan, field)):
        return None
    try:
        return _normal(plan, field, value)
    except (AttributeError, TypeError, ValueError):
        return value


def _normal(plan: Plan, field: str, value: Any) -> Any:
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
        case "license", {"file": name} if (path := plan.path_of(name)) and path.is_file():
            return document.read_text(path).split()
        case "license", {"text": text}:
            return text.split()
    return value


def _readme(plan: Plan) -> tuple[list[str], str] | None:
    value = plan.sources.get("readme") or plan.project.get("readme")
    if not value:
        return None
    table = {"file": value} if isinstance(value, str) else value
    new = (plan.new_files.get(plan.tree.folder / name, b"").decode() for name in names_in(table))
    text = "\n".join([table.get("text", ""), *_readme_files(plan).values(), *new])
    suffix = Path(names_in(table)[0]).suffix if names_in(table) else ""
    usual = document.README_TYPES.get(suffix, "text/plain")
    return text.strip().splitlines(), table.get("content-type", usual)


def _take_licenses(plan: Plan, wheel: opened_wheel.Wheel, declared: list[str]) -> None:
    members = {}
    for path in wheel.by_path:
        top, _, inner = path.partition("/")
        name = inner.removeprefix("licenses/")
        is_license = name != inner or name in declared or licenses.LOOKS_LIKE_LICENSE.search(name)
        # The rule gathers those under third_party/ from the build graph.
        if (
            top == wheel.dist_info
            and is_license
            and (name in declared or not name.startswith("third_party/"))
        ):
            members[name] = path
    if len(members) > MAX_LICENSE_FILES:
        cause = f"has more than {MAX_LICENSE_FILES} licence files"
        raise BazelwheelError(wheel.path, cause, "Leave --like out, and list them yourself.")
    found = (
        _license_file(plan, name, wheel.read(path, document.MAX_BYTES))
        for name, path in members.items()
    )
    plan.license_files = list(filter(None, found)) or plan.license_files


def _license_file(plan: Plan, name: str, data: bytes | None) -> str | None:
    """Finds the file in the workspace, or else takes a copy from the wheel."""
    folder, base = plan.tree.folder, PurePosixPath(name).name
    if data is None or not _PLAIN_FILE.fullmatch(name):
        plan.left_out.append(f"The licence file {name}, which is too large or oddly named.")
        return None
    if name in plan.inputs and not plan.path_of(name):
        return name
    places = [plan.path_of(name), folder / name, plan.tree.root / base if name == base else None]
    files = [file for file in places if file and file.is_file()]
    same = [
        file for file in files if file.stat().st_size == len(data) and file.read_bytes() == data
    ]
    if files and files[0] == places[0] and files[0] not in same:
        plan.remarks.append(f"{name} differs from the wheel's, and stays as it is.")
        return name
    if same:
        return name if same[0] == places[0] else plan.name_for(same[0])
    is_free = not (folder / name).exists() and (folder / name).resolve().is_relative_to(folder)
    if not (is_free and licenses.LOOKS_LIKE_LICENSE.search(name)):
        plan.left_out.append(f"The licence file {name}. Copy it from the wheel.")
        return None
    plan.new_files[folder / name] = data
    return plan.name_for(folder / name)


def _list_differences(plan: Plan, metadata: dict[str, Any]) -> None:
    """[project] cannot express everything that older tools wrote."""
    changes = [f"{field} goes" for key, field in _WITHOUT_FIELD.items() if metadata.get(key)]
    for key, field in (("home_page", "Home-page"), ("download_url", "Download-URL")):
        changes += [f"{field} becomes a Project-URL"] if metadata.get(key) else []
    if metadata.get("description", "").strip() == "UNKNOWN":
        changes.append('the description "UNKNOWN" goes')
    elif metadata.get("description") and not metadata.get("description_content_type"):
        changes.append("Description-Content-Type is added")
    if changes:
        plan.remarks.append(
            f"[project] cannot repeat all of the wheel's METADATA: {'; '.join(changes)}."
        )


_SYSTEMS = {
    "linux": {"os_name": "posix", "platform_system": "Linux", "sys_platform": "linux"},
    "macosx": {"os_name": "posix", "platform_system": "Darwin", "sys_platform": "darwin"},
    "^win": {"os_name": "nt", "platform_system": "Windows", "sys_platform": "win32"},
}
_PROCESSORS = ("aarch64", "arm64", "i686", "ppc64le", "s390x", "x86_64")
_MINORS = range(6, 16)


def _joined_requirements(own: Sequence[str], published: Sequence[str], wheel: Path) -> list[str]:
    """The wheel's requirements, with the markers and the additions that it cannot show."""
    found, theirs = list(published), _parsed(published)
    listed = {(canonicalize_name(each.name), each.marker) for each in theirs.values()}
    for text, requirement in _parsed(own).items():
        marker = requirement.marker
        if not marker or (canonicalize_name(requirement.name), marker) in listed:
            continue
        bare = Requirement(text)
        bare.marker = None
        unmarked = [each for each in theirs if theirs[each] == bare]
        if unmarked or not all(map(marker.evaluate, _machines(wheel))):
            found = [each for each in found if each not in unmarked] + [text]
    return found


def _dropped_requirements(own: Sequence[str], kept: Sequence[str]) -> list[str]:
    remaining = set(_parsed(kept).values())
    return [text for text, requirement in _parsed(own).items() if requirement not in remaining]


def _parsed(texts: Sequence[str]) -> dict[str, Requirement]:
    found = {}
    for text in texts:
        try:
            found[text] = Requirement(text)
        except InvalidRequirement:
            continue  # The check of the finished field reports it.
    return found


def _machines(wheel: Path) -> Iterator[dict[str, str]]:
    """Those on which the wheel may have been built, as far as the tags in its name tell."""
    abi, platform = f"-{wheel.stem}".split("-")[-2:]
    systems = [_SYSTEMS[word] for word in _SYSTEMS if re.search(word, platform)]
    processors = [each for each in _PROCESSORS if each in platform]
    for system, processor, minor in itertools.product(
        systems or _SYSTEMS.values(),
        processors or _PROCESSORS,
        re.findall(r"^cp3(\d+)", abi) or _MINORS,
    ):
        yield system | {
            "platform_machine": processor,
            "python_full_version": f"3.{minor}.0",
            "python_version": f"3.{minor}",
        }
