"""Checks the names, sizes and integrity of a wheel's files, and their entries in RECORD."""

import collections
import csv
import hashlib
import io
import itertools
import posixpath
import re
from collections.abc import Iterator

from bazelwheel import markup
from bazelwheel.examine import check_zip
from bazelwheel.examine.findings import RawFinding, error, finding, warning
from bazelwheel.examine.importance import is_test_data
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.examine.wheel_scan import Member
from bazelwheel.native import gpu_code, library_names
from bazelwheel.wheel.paths import fault_on_windows
from bazelwheel.wheel.record import encoded

_PYPI_MAX_BYTES = 100 << 20
_MIN_DUPLICATE_BYTES = 1 << 20
_MAX_PATH_LENGTH = 4096
_MAX_NAME_BYTES = 255
_INSTALL_SCHEMES = ("data", "headers", "platlib", "purelib", "scripts")
_ESCAPING_PATH = re.compile(r"^([/\\]|[A-Za-z]:)|(^|[/\\])\.\.([/\\]|$)")
# The wheel specification asks for SHA-256 or better.
_STRONG_HASHES = (
    *("sha256", "sha384", "sha512"),
    *("sha3_256", "sha3_384", "sha3_512", "blake2b", "blake2s"),
)


def check_files(wheel: Wheel, max_size: int | None) -> Iterator[RawFinding]:
    """Finds bad or colliding names, damaged and duplicated files, and a wheel that is too large."""
    yield from _bad_names(wheel)
    yield from _collisions(wheel)
    yield from _damaged_files(wheel)
    yield from _duplicates(wheel)
    yield from check_upload_size(wheel.archive.size)
    if max_size is not None and wheel.archive.size > max_size:
        cause = f"has {wheel.archive.size:,} bytes, and its budget is {max_size:,}"
        totals = sum(map(collections.Counter, wheel.gpu_code.values()), collections.Counter[str]())
        if totals:
            cause += f". Installed, its GPU code takes: {gpu_code.costs(totals)}"
        yield error("size-budget", "", cause)


def check_record(wheel: Wheel) -> Iterator[RawFinding]:
    """Finds the differences between RECORD and the files that the archive really holds."""
    record = f"{wheel.dist_info}/RECORD"
    if (data := wheel.read(record)) is None:
        yield error("record-missing", record, "is absent, damaged or larger than 32 MiB")
        return
    try:
        rows = csv.reader(io.StringIO(data.decode(), newline=""))
        listed = {path.replace("\\", "/"): fields for path, *fields in rows}
    except (csv.Error, ValueError) as problem:
        cause = f"is not valid CSV in UTF-8, or has an empty line ({problem})"
        yield error("record-missing", record, cause)
        return
    for path in sorted(listed.keys() - wheel.by_path.keys()):
        yield error("record-mismatch", path, "is in RECORD, but not in the archive")
    signatures = (f"{record}.jws", f"{record}.p7s")
    for path, member in wheel.by_path.items():
        if path not in listed:
            if path not in signatures:
                yield error("record-mismatch", path, "is not in RECORD")
        elif path != record and (mismatch := _record_mismatch(wheel, member, listed[path])):
            yield error("record-mismatch", path, mismatch)


def check_upload_size(size: int) -> Iterator[RawFinding]:
    """Warns if a wheel or sdist of this many bytes is over PyPI's default limit."""
    if size > _PYPI_MAX_BYTES:
        yield warning("size-pypi", "", f"has {size:,} bytes, over PyPI's 100 MiB")


def escapes(path: str) -> bool:
    """Returns whether a path in an archive is absolute or has a `..`, on Windows or elsewhere."""
    return bool(_ESCAPING_PATH.search(path))


def _bad_names(wheel: Wheel) -> Iterator[RawFinding]:
    counts = collections.Counter(entry.orig_filename for entry in wheel.archive.entries)
    for path, count in counts.items():
        if count > 1:
            yield error("archive-duplicate", path, f"is in the archive {count} times")
    for entry in wheel.archive.entries:
        path = entry.orig_filename
        if escapes(path):
            yield error("path-unsafe", path, "would be written outside the environment")
        if check_zip.has_control_character(path):
            yield error("path-invalid", path, "has a control character in its name")
        elif check_zip.raw_name(entry) != path.encode():
            yield error("path-invalid", path, "has a name that is not marked as UTF-8")
        elif not path or _is_too_long(path):
            cause = "has a name that is empty, or too long to install"
            yield error("path-invalid", path[:_MAX_PATH_LENGTH], cause)
    for path in wheel.by_path:
        if _is_for_windows(wheel) and not escapes(path) and (fault := fault_on_windows(path)):
            yield error("path-invalid", path, fault)
        top, *rest = path.split("/", 2)
        is_in_scheme = len(rest) == 2 and rest[0] in _INSTALL_SCHEMES
        if top.endswith(".data") and rest and not is_in_scheme:
            yield error("data-folder", path, "is not in the folder of an install scheme")


def _is_for_windows(wheel: Wheel) -> bool:
    return any(system.family == "Windows" for system in wheel.systems)


def _is_too_long(path: str) -> bool:
    longest_name = max(map(len, path.encode().split(b"/")))
    return len(path) > _MAX_PATH_LENGTH or longest_name > _MAX_NAME_BYTES


def _collisions(wheel: Wheel) -> Iterator[RawFinding]:
    # With "/" sorted before every other character, "a/b" comes straight after a file named "a".
    paths = sorted(wheel.by_path, key=lambda path: path.replace("/", "\0"))
    for path, following in itertools.pairwise(paths):
        if following.startswith(f"{path}/"):
            yield error("path-collision", path, "is both a file and a folder")
    first_by_destination: dict[str, str] = {}
    for member in wheel.members:
        first = first_by_destination.setdefault(member.installed_path, member.path)
        if first != member.path:
            yield warning("path-collision", member.path, f"is installed over {first}")
    first_ignoring_case: dict[str, str] = {}
    for path in paths:
        first = first_ignoring_case.setdefault(path.casefold(), path)
        if first != path:
            is_lost = (
                _is_for_windows(wheel) and wheel.by_path[first].sha256 != wheel.by_path[path].sha256
            )
            yield finding("path-collision", path, f"differs only by case from {first}", is_lost)


def _damaged_files(wheel: Wheel) -> Iterator[RawFinding]:
    for member in wheel.members:
        if fault := member.fault:
            # Debuggers and parsers ship broken binaries on purpose, as test data.
            is_loaded = library_names.is_loadable_name(member.path)
            is_data = is_test_data(member.path) or not is_loaded
            is_harmless = fault.code == "binary-damaged" and is_data
            yield finding(fault.code, member.path, fault.cause, is_error=not is_harmless)


def _duplicates(wheel: Wheel) -> Iterator[RawFinding]:
    by_hash = collections.defaultdict(list)
    # A program for Windows finds only the DLLs that lie beside it.
    with_programs = {posixpath.dirname(path) for path in wheel.by_path if path.endswith(".exe")}
    for member in wheel.members:
        is_needed = member.path.endswith(".dll") and posixpath.dirname(member.path) in with_programs
        if member.size >= _MIN_DUPLICATE_BYTES and member.sha256 and not is_needed:
            by_hash[member.sha256].append(member)
    for first, *copies in by_hash.values():
        if copies:
            wasted = markup.size(sum(copy.entry.compress_size for copy in copies))
            folder = posixpath.dirname(first.path)
            names = markup.some([copy.path.removeprefix(f"{folder}/") for copy in copies])
            cause = f"has the same contents as {names}, which adds {wasted} to the wheel"
            yield warning("duplicate-file", first.path, cause)


def _record_mismatch(wheel: Wheel, member: Member, fields: list[str]) -> str | None:
    """Returns what is wrong with the hash and size that RECORD lists for a file, if anything."""
    if len(fields) != 2:
        return "has a line in RECORD that is not a path, a hash and a size"
    listed_hash, size = fields
    algorithm, _, digest = listed_hash.partition("=")
    if size and size != str(member.size):
        return f"has {member.size} bytes, but RECORD says {size}"
    if algorithm not in _STRONG_HASHES:
        return "has no hash in RECORD, or one weaker than SHA-256"
    if member.sha256 and _digest(wheel, member, algorithm) != digest.rstrip("="):
        return "does not have the hash that RECORD lists"
    return None


def _digest(wheel: Wheel, member: Member, algorithm: str) -> str:
    if algorithm == "sha256":
        return member.sha256
    digest = hashlib.new(algorithm)
    for chunk in wheel.archive.chunks(member.entry):
        digest.update(chunk)
    return encoded(digest.digest())
