"""What a wheel's dist-info folder says, free of the habits of the tool that wrote it."""

import collections
import email.parser
import re
import textwrap

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from bazelwheel.reading.wheel import MAX_METADATA_BYTES, Wheel

# The comparison has sections of their own for these.
_SHOWN_ELSEWHERE = ("Requires-Dist", "Requires-Python", "Tag")
# This one speaks only of an sdist, and setuptools writes it for nearly every field.
_WITHOUT_MEANING = "Dynamic"
_CAPITALS = {"Url": "URL", "Email": "email", "Page": "page"}


def fields(wheel: Wheel, file: str) -> dict[str, list[str]]:
    """The values of each field of METADATA or WHEEL."""
    message = email.parser.HeaderParser().parsestr(_text(wheel, file))
    found: dict[str, list[str]] = collections.defaultdict(list)
    for name, value in [*message.items(), ("Description", message.get_payload())]:
        field = "-".join(_CAPITALS.get(word, word) for word in name.title().split("-"))
        if field not in (*_SHOWN_ELSEWHERE, _WITHOUT_MEANING):
            found[field] += filter(None, _values(field, str(value)))
    return found


def entry_points(wheel: Wheel) -> dict[str, list[str]]:
    """The lines of each group. A malformed file is compared as well as it can be."""
    groups, group = collections.defaultdict(list), ""
    for line in map(str.strip, _text(wheel, "entry_points.txt").splitlines()):
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith(("#", ";")):
            name, _, reference = line.partition("=")
            groups[group].append(f"{name.strip()} = {''.join(reference.split())}")
    return groups


def requirements(wheel: Wheel) -> dict[str, str]:
    """Each as it is written, by a key that is the same for every spelling of it."""
    found = {}
    for each in wheel.requirements:
        rest = str(each).removeprefix(each.name)
        # Brackets change the meaning only of a marker that has an "or".
        found[
            canonicalize_name(each.name) + (rest if " or " in rest else re.sub("[()]", "", rest))
        ] = str(each)
    if python := wheel.metadata.get("requires_python"):
        try:
            found[f"python{SpecifierSet(python)}"] = f"python{python}"
        except InvalidSpecifier:
            found[f"python{python}"] = f"python{python}"
    return found


def _text(wheel: Wheel, file: str) -> str:
    data = wheel.read(f"{wheel.dist_info}/{file}", MAX_METADATA_BYTES) or b""
    return data.decode(errors="replace").replace("\r\n", "\n")


def _values(field: str, value: str) -> list[str]:
    if field == "Keywords":
        return [word.strip() for word in re.split("," if "," in value else " ", value)]
    # Tools differ in how far they indent the further lines of a field.
    first, _, rest = value.strip().partition("\n")
    return [f"{first}\n{textwrap.dedent(rest)}".strip()]
