"""The files of a wheel, whatever they hold: names, damage, sizes and copies."""

import collections
import itertools
import posixpath
import re
from collections.abc import Iterator

from bazelwheel import markup
from bazelwheel.checks import zip_layout
from bazelwheel.checks.findings import Finding, error, finding, some, warning
from bazelwheel.checks.importance import is_test_data
from bazelwheel.reading.wheel import Wheel

PYPI_LIMIT = 100 << 20
_LARGE = 1 << 20
_MAX_PATH = 4096
_MAX_NAME = 255
_SCHEMES = ("data", "headers", "platlib", "purelib", "scripts")
_ESCAPING = re.compile(r"^([/\\]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")
_LOADABLE = re.compile(r"\.so(\.\d+)*$")


def check(wheel: Wheel, max_size: int | None) -> Iterator[Finding]:
    yield from _names(wheel)
    yield from _collisions(wheel)
    for member in wheel.members:
        if fault := member.fault:
            # Debuggers and parsers ship broken binaries as test data.
            is_loadable = _LOADABLE.search(member.path) and not is_test_data(member.path)
            is_data = fault.code == "binary-damaged" and not is_loadable
            yield finding(fault.code, member.path, fault.cause, breaks=not is_data)
    yield from _copies(wheel)
    yield from upload_size(wheel.archive.size)
    if max_size is not None and wheel.archive.size > max_size:
        cause = f"has {wheel.archive.size:,} bytes, and its budget is {max_size:,}"
        yield error("size-budget", "", cause)


def upload_size(size: int) -> Iterator[Finding]:
    if size > PYPI_LIMIT:
        yield warning("size-pypi", "", f"has {size:,} bytes, over PyPI's 100 MiB")


def escapes(path: str) -> bool:
    return bool(_ESCAPING.search(path))


def _names(wheel: Wheel) -> Iterator[Finding]:
    counts = collections.Counter(entry.orig_filename for entry in wheel.archive.entries)
    for path, count in counts.items():
        if count > 1:
            yield error("archive-duplicate", path, f"is in the archive {count} times")
    for entry in wheel.archive.entries:
        path = entry.orig_filename
        if escapes(path):
            yield error("path-unsafe", path, "would be written outside the environment")
        if not path.isprintable() and any(map(zip_layout.is_control, path)):
            yield error("path-invalid", path, "holds a control character")
        elif zip_layout.raw_name(entry) != path.encode():
            yield error("path-invalid", path, "is not marked as UTF-8")
        elif not 0 < len(path) <= _MAX_PATH or max(map(len, path.encode().split(b"/"))) > _MAX_NAME:
            yield error("path-invalid", path[:_MAX_PATH], "is empty, or too long to install")
    for path in wheel.by_path:
        top, *rest = path.split("/", 2)
        if top.endswith(".data") and rest and (rest[0] not in _SCHEMES or len(rest) < 2):
            yield error("data-folder", path, "is in no install scheme")


def _collisions(wheel: Wheel) -> Iterator[Finding]:
    # In this order whatever lies below a name comes straight after it.
    paths = sorted(wheel.by_path, key=lambda path: path.replace("/", "\0"))
    for path, following in itertools.pairwise(paths):
        if following.startswith(f"{path}/"):
            yield error("path-collision", path, "is both a file and a folder")
    by_place: dict[str, str] = {}
    for member in wheel.members:
        if (first := by_place.setdefault(member.installed, member.path)) != member.path:
            yield warning("path-collision", member.path, f"is installed over {first}")
    by_case: dict[str, str] = {}
    for path in paths:
        if (first := by_case.setdefault(path.casefold(), path)) != path:
            yield warning("path-collision", path, f"differs only by case from {first}")


def _copies(wheel: Wheel) -> Iterator[Finding]:
    by_hash = collections.defaultdict(list)
    for member in wheel.members:
        if member.size >= _LARGE and member.sha256:
            by_hash[member.sha256].append(member)
    for first, *others in by_hash.values():
        if others:
            wasted = markup.size(sum(member.entry.compress_size for member in others))
            folder = posixpath.dirname(first.path)
            names = some([member.path.removeprefix(f"{folder}/") for member in others])
            yield warning("duplicate-file", first.path, f"equals {names}, which adds {wasted}")
