"""Turns metadata into the fields of [project]. It comes under the names that setup() has for it.

A value that equals the contents of a file that the old build read is read from that file again,
so that the project keeps one place to edit.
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
from bazelwheel.migrate.draft import Plan, value_from
from bazelwheel.migrate.static.values import first_unknown
from bazelwheel.settings import document

Values = Mapping[str, Any]
Texts = Mapping[Path, str]

ENTRY_POINT_FIELDS = ("entry-points", "gui-scripts", "scripts")
ADDED_TO_README = "What the long description adds to"
ARGUMENTS = {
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
"""For each field but the version, the arguments that it is made from."""

_SUFFIXES = {"text/markdown": ".md", "text/plain": ".txt", "text/x-rst": ".rst"}
_SCRIPT_GROUPS = {"scripts": "console_scripts", "gui-scripts": "gui_scripts"}


def carry(plan: Plan, values: Values, texts: Texts, fields: Iterable[str] = ARGUMENTS) -> None:
    """Sets those of `fields` that `values` speaks of. `texts` has the files that were read."""
    texts = {file: text for file, text in texts.items() if _may_be_source(plan, file)}
    for field in fields:
        given = [values.get(name) for name in ARGUMENTS[field]]
        if field == "dependencies" and given[1] is not None:
            given[1] = _nameless_extras(given[1])
        if missing := first_unknown(given):
            plan.leave_open(field, f"it depends on {missing.origin}")
        elif any(given):
            try:
                _carry(plan, field, given, texts)
            except (AttributeError, TypeError, ValueError) as error:
                arguments = " or ".join(ARGUMENTS[field])
                plan.leave_open(field, f"{arguments} is malformed ({str(error).splitlines()[0]})")
    if "entry-points" in fields and isinstance(values.get("entry_points"), str):
        _keep_entry_points_file(plan, values["entry_points"], texts)


def _may_be_source(plan: Plan, file: Path) -> bool:
    return plan.tree.holds(file) and file.suffix not in (".json", ".py", ".toml")


def _carry(plan: Plan, field: str, given: list[Any], texts: Texts) -> None:
    if field == "readme":
        _carry_readme(plan, given[0] or "", given[1], texts)
        return
    value = _CONVERTERS[field](*given)
    if field == "optional-dependencies":
        files = {extra: _file_with(plan, "dependencies", value[extra], texts) for extra in value}
        source = files if all(files.values()) else None
    else:
        may_be_file = field in ("classifiers", "dependencies", "description")
        source = _file_with(plan, field, value, texts) if may_be_file else None
    if source:
        plan.read_from(field, source)
    else:
        plan.put(field, value)


def _file_with(plan: Plan, field: str, value: Any, texts: Texts) -> dict[str, Any] | None:
    for file in texts:
        if value_from(field, {"file": "it"}, {"it": file}).get(field) == value:
            return {"file": plan.name_for(file)}
    return None


def _keep_entry_points_file(plan: Plan, text: str, texts: Texts) -> None:
    if files := [file for file in texts if texts[file] == text]:
        for field in ENTRY_POINT_FIELDS:
            plan.forget(field)
        plan.read_from("entry-points", {"file": plan.name_for(files[0])})


def _carry_readme(plan: Plan, text: str, content_type: str | None, texts: Texts) -> None:
    text = text.replace("\r\n", "\n").strip()
    if not text:
        return
    known = {**texts, **_readmes(plan)}
    whole = [file for file in known if known[file].strip() == text]
    parts = [file for file in texts if "\n" in texts[file].strip() and texts[file].strip() in text]
    files = whole[:1] or sorted(parts, key=lambda file: text.index(texts[file].strip()))
    if not files:
        files = [_copy_description(plan, text, content_type)]
    elif "\n".join(known[file] for file in files).split() != text.split():
        names = " and ".join(file.name for file in files)
        plan.left_out.append(f"{ADDED_TO_README} {names}.")
    use_readme(plan, [plan.name_for(file) for file in files], content_type)


def use_readme(plan: Plan, names: list[str], content_type: str | None) -> None:
    """Without a content type, PyPI takes a description for reStructuredText."""
    usual = document.README_TYPES.get(Path(names[0]).suffix)
    content_type = content_type or usual or "text/x-rst"
    if names[1:] or plan.path_of(names[0]) != plan.tree.folder / names[0]:
        # Other tools that read [project] would not find these under one plain name.
        file = names if names[1:] else names[0]
        plan.read_from("readme", {"file": file, "content-type": content_type})
    elif content_type == usual:
        plan.put("readme", names[0])
    else:
        plan.put("readme", {"file": names[0], "content-type": content_type})


def _readmes(plan: Plan) -> dict[Path, str]:
    found: dict[Path, str] = {}
    for folder in (plan.tree.folder, plan.tree.root):
        for file in sorted(folder.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*")):
            with contextlib.suppress(BazelwheelError):
                found |= {file: document.read_text(file)} if file.is_file() else {}
    return found


def _copy_description(plan: Plan, text: str, content_type: str | None) -> Path:
    suffix = _SUFFIXES.get((content_type or "").partition(";")[0].strip(), ".rst")
    data = f"{text}\n".encode()
    for count in itertools.count(1):
        file = plan.tree.folder / f"DESCRIPTION{count if count > 1 else ''}{suffix}"
        if not (file.exists() or file.is_symlink()):
            plan.new_files[file] = data
            break
        if file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data:
            break
    return file


def lines(value: Any) -> list[str]:
    """setuptools takes a list or one text, with comments and blank lines in either."""
    return document.lines(value if isinstance(value, str) else "\n".join(value or ()))


def with_marker(requirement: str, marker: str) -> str:
    if not marker:
        return requirement
    parsed = Requirement(requirement)
    parts = [str(Marker(str(each))) for each in (parsed.marker, marker) if each]
    parsed.marker = Marker(" and ".join(f"({p})" if " or " in p else p for p in parts))
    return str(parsed)


def _nameless_extras(extras: Any) -> Any:
    """An extra called ":MARKER" is an old way to write dependencies with that marker."""
    if not isinstance(extras, dict):
        return None
    return {key: extras[key] for key in extras if isinstance(key, str) and key.startswith(":")}


def _dependencies(required: Any, by_marker: dict[str, Any] | None) -> list[str]:
    return lines(required) + _extras(by_marker or {}).get("", [])


def _extras(extras: dict[str, Any]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key, required in extras.items():
        extra, _, marker = key.partition(":")
        found.setdefault(extra, []).extend(with_marker(each, marker) for each in lines(required))
    return found


def _people(names: str | None, addresses: str | None) -> list[dict[str, str]]:
    """Name and address stay in separate entries, since only then METADATA has both fields."""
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


def _words(value: Any) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    return list(filter(None, map(str.strip, words)))


def _entry_points(value: Any) -> dict[str, dict[str, str]]:
    if not isinstance(value, str):
        value = [line for group in value for line in (f"[{group}]", *lines(value[group]))]
    groups: dict[str, dict[str, str]] = {}
    entries = None
    for line in lines(value):
        name, is_entry, reference = line.partition("=")
        if line.startswith("["):
            entries = groups.setdefault(line.strip("[] "), {})
        elif is_entry and entries is not None:
            entries[name.strip()] = reference.strip()
        else:
            raise ValueError(f"{line!r} is not an entry point in a group")
    return {group: entries for group, entries in groups.items() if entries}


_CONVERTERS: dict[str, Callable[..., Any]] = {
    "authors": _people,
    "classifiers": _words,
    "dependencies": _dependencies,
    "description": lambda text: " ".join(map(str.strip, text.strip().splitlines())),
    "entry-points": lambda value: {
        group: entries
        for group, entries in _entry_points(value).items()
        if group not in _SCRIPT_GROUPS.values()
    },
    "gui-scripts": lambda value: _entry_points(value).get("gui_scripts"),
    "keywords": _words,
    "license": lambda text, expression: expression or {"text": text.strip()},
    "maintainers": _people,
    "name": str.strip,
    "optional-dependencies": lambda extras: {k: v for k, v in _extras(extras).items() if k},
    "requires-python": str.strip,
    "scripts": lambda value: _entry_points(value).get("console_scripts"),
    "urls": _urls,
}
