"""Compares the dist-info folders of two wheels.

Build tools write the same metadata with different case, spacing and indentation. Each value is
normalised first, so that only a change of meaning is reported.
"""

import collections
import email.parser
import re
import textwrap

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from bazelwheel.examine.diff_files import NameChanges, changes_by_key
from bazelwheel.examine.opened_wheel import MAX_METADATA_BYTES, Wheel

# The first three have their own sections in the comparison. Dynamic matters only in an sdist, and
# setuptools writes it for nearly every field.
_SKIPPED_FIELDS = ("Requires-Dist", "Requires-Python", "Tag", "Dynamic")
# The specification spells these words of a field's name differently from `str.title`.
_SPELLINGS = {"Url": "URL", "Email": "email", "Page": "page"}


def requirements(old: Wheel, new: Wheel) -> NameChanges:
    """Compares the requirements, including that of Python. Each is reported as it is written."""
    before, after = _requirements_by_key(old), _requirements_by_key(new)
    keys = NameChanges.between(before, after)
    return NameChanges(
        added=sorted(after[key] for key in keys.added),
        removed=sorted(before[key] for key in keys.removed),
    )


def entry_points(old: Wheel, new: Wheel) -> dict[str, NameChanges]:
    """Compares the entry points, and returns the changes to each group."""
    return changes_by_key(_entry_points_by_group(old), _entry_points_by_group(new))


def fields(old: Wheel, new: Wheel, file: str) -> dict[str, NameChanges]:
    """Compares the file METADATA or WHEEL, and returns the changes to each field."""
    return changes_by_key(_values_by_field(old, file), _values_by_field(new, file))


def _requirements_by_key(wheel: Wheel) -> dict[str, str]:
    """Returns each requirement under a key that is the same for every way to spell it."""
    found = {}
    for requirement in wheel.requirements:
        conditions = str(requirement).removeprefix(requirement.name)
        # Parentheses change the meaning of a marker only if it has an "or".
        if " or " not in conditions:
            conditions = re.sub("[()]", "", conditions)
        found[canonicalize_name(requirement.name) + conditions] = str(requirement)
    if python := wheel.metadata.get("requires_python"):
        try:
            found[f"python{SpecifierSet(python)}"] = f"python{python}"
        except InvalidSpecifier:
            found[f"python{python}"] = f"python{python}"
    return found


def _entry_points_by_group(wheel: Wheel) -> dict[str, list[str]]:
    # configparser would refuse a malformed file, which should still be compared.
    groups, group = collections.defaultdict(list), ""
    for line in map(str.strip, _read_text(wheel, "entry_points.txt").splitlines()):
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith(("#", ";")):
            name, _, reference = line.partition("=")
            groups[group].append(f"{name.strip()} = {''.join(reference.split())}")
    return groups


def _values_by_field(wheel: Wheel, file: str) -> dict[str, list[str]]:
    message = email.parser.HeaderParser().parsestr(_read_text(wheel, file))
    found: dict[str, list[str]] = collections.defaultdict(list)
    for name, value in [*message.items(), ("Description", message.get_payload())]:
        field = "-".join(_SPELLINGS.get(word, word) for word in name.title().split("-"))
        if field not in _SKIPPED_FIELDS:
            found[field] += filter(None, _normalised_values(field, str(value)))
    return found


def _normalised_values(field: str, value: str) -> list[str]:
    if field == "Keywords":
        return [word.strip() for word in value.split("," if "," in value else " ")]
    # Tools differ in how far they indent the continuation lines of a field.
    first, _, rest = value.strip().partition("\n")
    return [f"{first}\n{textwrap.dedent(rest)}".strip()]


def _read_text(wheel: Wheel, file: str) -> str:
    data = wheel.read(f"{wheel.dist_info}/{file}", MAX_METADATA_BYTES) or b""
    return data.decode(errors="replace").replace("\r\n", "\n")
