"""Converts metadata, given under the names of setup()'s arguments, into fields of [project].

If a value equals the contents of a file that the old build read, the field is read from that file
too, so that the project keeps a single place to edit.
"""

import contextlib
import email.utils
import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from packaging.markers import Marker
from packaging.requirements import Requirement

from bazelwheel.errors import BazelwheelError
from bazelwheel.migrate.draft import Draft, resolve_source
from bazelwheel.migrate.static.values import first_unknown
from bazelwheel.settings import document

FileTexts = Mapping[Path, str]
"""The text of each file that the old build read."""

ENTRY_POINT_FIELDS = ("entry-points", "gui-scripts", "scripts")
README_EXTRA_NOTE = "The text that the long description adds to"
"""The start of the note about a long description that is more than its readme files."""
SETUP_ARGUMENTS = {
    "name": ("name",),
    "description": ("description",),
    "readme": ("long_description", "long_description_content_type"),
    "requires-python": ("python_requires",),
    "license": ("license", "license_expression"),
    "authors": ("author", "author_email"),
    "maintainers": ("maintainer", "maintainer_email"),
    "keywords": ("keywords",),
    "classifiers": ("classifiers",),
    "dependencies": ("install_requires", "extras_require"),
    "optional-dependencies": ("extras_require",),
    "urls": ("url", "download_url", "project_urls"),
    **dict.fromkeys(ENTRY_POINT_FIELDS, ("entry_points",)),
}
"""For each field except the version, the arguments of setup() that it is made from."""

_SUFFIXES = {"text/markdown": ".md", "text/plain": ".txt", "text/x-rst": ".rst"}
_SCRIPT_GROUPS = {"scripts": "console_scripts", "gui-scripts": "gui_scripts"}


def carry(
    draft: Draft,
    values: Mapping[str, Any],
    texts: FileTexts,
    fields: Iterable[str] = SETUP_ARGUMENTS,
) -> None:
    """Sets each of `fields` for which `values` has an argument.

    A field whose argument is unknown or malformed is marked as unresolved.
    """
    texts = {file: text for file, text in texts.items() if _may_be_source(draft, file)}
    for field in fields:
        given = [values.get(name) for name in SETUP_ARGUMENTS[field]]
        if field == "dependencies" and given[1] is not None:
            given[1] = _marker_only_extras(given[1])
        if missing := first_unknown(given):
            draft.mark_unresolved(field, f"it depends on {missing.origin}")
        elif any(given):
            try:
                _carry_field(draft, field, given, texts)
            except (AttributeError, TypeError, ValueError) as error:
                arguments = " or ".join(SETUP_ARGUMENTS[field])
                draft.mark_unresolved(
                    field, f"{arguments} is malformed ({str(error).splitlines()[0]})"
                )
    if "entry-points" in fields and isinstance(values.get("entry_points"), str):
        _keep_entry_points_file(draft, values["entry_points"], texts)


def _may_be_source(draft: Draft, file: Path) -> bool:
    return draft.tree.contains(file) and file.suffix not in (".json", ".py", ".toml")


def _carry_field(draft: Draft, field: str, given: list[Any], texts: FileTexts) -> None:
    if field == "readme":
        _carry_readme(draft, given[0] or "", given[1], texts)
        return
    value = _CONVERTERS[field](*given)
    if field == "optional-dependencies":
        files = {
            extra: _source_with_value(draft, "dependencies", value[extra], texts) for extra in value
        }
        source = files if all(files.values()) else None
    else:
        may_be_file = field in ("classifiers", "dependencies", "description")
        source = _source_with_value(draft, field, value, texts) if may_be_file else None
    if source:
        draft.set_source(field, source)
    else:
        draft.set_field(field, value)


def _source_with_value(
    draft: Draft, field: str, value: Any, texts: FileTexts
) -> dict[str, Any] | None:
    """Returns a source that reads exactly `value` from one of the files, if any does."""
    for file in texts:
        if resolve_source(field, {"file": "candidate"}, {"candidate": file}).get(field) == value:
            return {"file": draft.add_input(file)}
    return None


def _keep_entry_points_file(draft: Draft, text: str, texts: FileTexts) -> None:
    if files := [file for file in texts if texts[file] == text]:
        for field in ENTRY_POINT_FIELDS:
            draft.clear_field(field)
        draft.set_source("entry-points", {"file": draft.add_input(files[0])})


def _carry_readme(draft: Draft, text: str, content_type: str | None, texts: FileTexts) -> None:
    """Sets `readme` to the file or files that hold `text`, or else to a new copy of the text."""
    text = text.replace("\r\n", "\n").strip()
    if not text:
        return
    known = {**texts, **_readmes(draft)}
    whole = [file for file in known if known[file].strip() == text]
    parts = [file for file in texts if "\n" in texts[file].strip() and texts[file].strip() in text]
    files = whole[:1] or sorted(parts, key=lambda file: text.index(texts[file].strip()))
    if not files:
        files = [_copy_description(draft, text, content_type)]
    elif "\n".join(known[file] for file in files).split() != text.split():
        names = " and ".join(file.name for file in files)
        draft.left_out.append(f"{README_EXTRA_NOTE} {names}.")
    use_readme(draft, [draft.add_input(file) for file in files], content_type)


def use_readme(draft: Draft, names: list[str], content_type: str | None) -> None:
    """Makes the named files, joined in order, the project's readme."""
    usual = document.README_TYPES.get(Path(names[0]).suffix)
    # PyPI treats a description without a content type as reStructuredText.
    content_type = content_type or usual or "text/x-rst"
    if len(names) > 1 or draft.path_of(names[0]) != draft.tree.folder / names[0]:
        # The standard `readme` field can name only one file, which must be in the project's folder.
        file = names if len(names) > 1 else names[0]
        draft.set_source("readme", {"file": file, "content-type": content_type})
    elif content_type == usual:
        draft.set_field("readme", names[0])
    else:
        draft.set_field("readme", {"file": names[0], "content-type": content_type})


def _readmes(draft: Draft) -> dict[Path, str]:
    found: dict[Path, str] = {}
    for folder in (draft.tree.folder, draft.tree.root):
        for file in sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
            with contextlib.suppress(BazelwheelError):
                if file.is_file():
                    found[file] = document.read_text(file)
    return found


def _copy_description(draft: Draft, text: str, content_type: str | None) -> Path:
    """Returns a DESCRIPTION file for `text`: an identical one that exists, or a new one."""
    suffix = _SUFFIXES.get((content_type or "").partition(";")[0].strip(), ".rst")
    data = f"{text}\n".encode()
    for count in itertools.count(1):
        file = draft.tree.folder / f"DESCRIPTION{count if count > 1 else ''}{suffix}"
        if not (file.exists() or file.is_symlink()):
            draft.new_files[file] = data
            break
        if file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data:
            break
    return file


def as_lines(value: Any) -> list[str]:
    """Returns the lines of a string or of a list of strings, without comments and blank lines.

    setuptools accepts both forms for requirements and entry points.
    """
    return document.lines(value if isinstance(value, str) else "\n".join(value or ()))


def with_marker(requirement: str, marker: str) -> str:
    """Returns the requirement with `marker` added to any environment marker that it has."""
    if not marker:
        return requirement
    parsed = Requirement(requirement)
    parts = [str(Marker(str(each))) for each in (parsed.marker, marker) if each]
    parsed.marker = Marker(" and ".join(f"({p})" if " or " in p else p for p in parts))
    return str(parsed)


def _marker_only_extras(extras: Any) -> Any:
    """Returns the extras named ":MARKER", an old way to write dependencies that have a marker."""
    if not isinstance(extras, dict):
        return None
    return {key: extras[key] for key in extras if isinstance(key, str) and key.startswith(":")}


def _dependencies(required: Any, by_marker: dict[str, Any] | None) -> list[str]:
    return as_lines(required) + _extras(by_marker or {}).get("", [])


def _extras(extras: dict[str, Any]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, required in extras.items():
        extra, _, marker = key.partition(":")
        found.setdefault(extra, []).extend(with_marker(each, marker) for each in as_lines(required))
    return found


def _people(names: str | None, addresses: str | None) -> list[dict[str, str]]:
    """Returns the entries of `authors` or `maintainers`.

    The name and the addresses stay in separate entries, because only then does METADATA have both
    Author and Author-email, as it had with setuptools.
    """
    people = [{"name": names.strip()}] if names else []
    for name, address in email.utils.getaddresses([addresses] if addresses else []):
        if "@" not in address:
            raise ValueError(f"{addresses!r} is not a list of email addresses")
        people.append({"name": name, "email": address} if name else {"email": address})
    return people


def _urls(home: str | None, download: str | None, others: dict[str, str] | None) -> dict[str, str]:
    taken = {re.sub(r"\W|_", "", label).lower() for label in others or {}}
    old = {"Homepage": home, "Download": download}
    new = {label: url for label, url in old.items() if url and label.lower() not in taken}
    return new | dict(others or {})


def _comma_separated(value: Any) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    return list(filter(None, map(str.strip, words)))


def _entry_points(value: Any) -> dict[str, dict[str, str]]:
    """Returns the entry points by group and name, from a dictionary or from INI text."""
    if not isinstance(value, str):
        value = [line for group in value for line in (f"[{group}]", *as_lines(value[group]))]
    groups: dict[str, dict[str, str]] = {}
    entries = None
    for line in as_lines(value):
        name, is_entry, reference = line.partition("=")
        if line.startswith("["):
            entries = groups.setdefault(line.strip("[] "), {})
        elif is_entry and entries is not None:
            entries[name.strip()] = reference.strip()
        else:
            raise ValueError(f"{line!r} is not an entry point in a group")
    return {group: entries for group, entries in groups.items() if entries}


# Each converter takes the values of the field's SETUP_ARGUMENTS, and returns the field's value.
# The table is last because it refers to the functions above.
_CONVERTERS: dict[str, Callable[..., Any]] = {
    "authors": _people,
    "classifiers": _comma_separated,
    "dependencies": _dependencies,
    "description": lambda text: " ".join(map(str.strip, text.strip().splitlines())),
    "entry-points": lambda value: {
        group: entries
        for group, entries in _entry_points(value).items()
        if group not in _SCRIPT_GROUPS.values()
    },
    "gui-scripts": lambda value: _entry_points(value).get("gui_scripts"),
    "keywords": _comma_separated,
    "license": lambda text, expression: expression or {"text": text.strip()},
    "maintainers": _people,
    "name": str.strip,
    "optional-dependencies": lambda extras: {k: v for k, v in _extras(extras).items() if k},
    "requires-python": str.strip,
    "scripts": lambda value: _entry_points(value).get("console_scripts"),
    "urls": _urls,
}
