"""Checks the paths of a wheel's contents for collisions and for names that cannot be installed."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.wheel.zip_writer import Member

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1024
# Files of these names are shipped as licences unless `license-files` says otherwise.
USUAL_LICENSE = re.compile(r"(AUTHORS|COPYING|LICEN[CS]E|NOTICE)[^/]*(?<!~)")
# The rule puts `data_files` below these folders. The wheel's name and version are prefixed only
# during assembly, so that a new version does not make Bazel compress the files again.
_SCHEMES = tuple(f".data/{scheme}/" for scheme in ("data", "headers", "scripts"))
_WINDOWS_DEVICE = re.compile(r"(?is)(AUX|CON|CONIN\$|CONOUT\$|NUL|PRN|(COM|LPT)[1-9¹²³]) *(\..*)?")
_COLLISION_REMEDY = "Leave one out, or move it with the `files` attribute."


def admit(members: Iterable[Member], is_for_windows: bool = False) -> list[Member]:
    """Returns the members sorted by path, without exact duplicates.

    Raises one error that lists every collision and every unusable name.
    """
    by_path: dict[str, Member] = {}
    errors: list[BazelwheelError] = []
    for member in sorted(members, key=lambda member: (member.path, member.origin)):
        errors.extend(_check_name(member))
        if is_for_windows and (cause := fault_on_windows(member.path)):
            errors.append(
                BazelwheelError(f"{member.path} from {member.origin}", cause, "Rename it.")
            )
        first = by_path.setdefault(_folded(member.path), member)
        if (first.path, first.sha256) != (member.path, member.sha256):
            errors.append(_collision(first, member))
        elif member.executable:
            by_path[_folded(member.path)] = member
    errors.extend(_check_folders(by_path))
    raise_all(errors)
    return list(by_path.values())


def without_base_files(members: Sequence[Member], base_hashes: Mapping[str, str]) -> list[Member]:
    """Returns the members whose paths no base wheel installs.

    `base_hashes` has the SHA-256 of each file in the bases. A member with other contents at such a
    path raises an error, because installers silently let one wheel overwrite another's files.
    """
    cause = "differs from the base's file at that path"
    remedy = "Move it with the `files` attribute, or leave it out."
    raise_all(
        [
            BazelwheelError(f"{member.path} from {member.origin}", cause, remedy)
            for member in members
            if base_hashes.get(member.path, member.sha256) != member.sha256
        ]
    )
    return [member for member in members if member.path not in base_hashes]


def fault_on_windows(path: str) -> str | None:
    """Returns why Windows cannot hold a file at that path, or None if it can."""
    for name in path.split("/"):
        if _WINDOWS_DEVICE.fullmatch(name):
            return f"has the name {name}, which Windows keeps for a device"
        if name.endswith((".", " ")) or not set(name).isdisjoint('<>:"|?*'):
            return 'ends with a dot or a space, or holds one of <>:"|?*, which Windows refuses'
    return None


def scheme_of(path: str) -> str:
    """Returns the install scheme of a path from `data_files`, or "" for any other path."""
    return path.split("/")[1] if path.startswith(_SCHEMES) else ""


def in_wheel(path: str, name_and_version: str) -> str:
    """Returns a file's final path, in which the .data folder has the wheel's name and version."""
    return name_and_version + path if path.startswith(_SCHEMES) else path


def _folded(path: str) -> str:
    """Returns a key that is equal for paths which a case-insensitive file system treats as one."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path.casefold())


def _collision(first: Member, second: Member) -> BazelwheelError:
    if first.path == second.path:
        cause = f"has two different sources, {first.origin} and {second.origin}"
    else:
        cause = f"from {first.origin} differs only by case from {second.path} from {second.origin}"
    return BazelwheelError(first.path, cause, _COLLISION_REMEDY)


def _check_folders(files: Mapping[str, Member]) -> Iterator[BazelwheelError]:
    """Finds folders that collide with a file or another folder. `files` is keyed by folded path."""
    seen: dict[str, Member] = {}
    one_in_each: dict[str, Member] = {}
    for member in files.values():
        one_in_each.setdefault(member.path.rpartition("/")[0], member)
    for member in one_in_each.values():
        folder = member.path
        while folder := posixpath.dirname(folder):
            as_member = member._replace(path=folder + "/")
            first = seen.setdefault(_folded(folder), as_member)
            if first.path != as_member.path:
                yield _collision(first, as_member)
            if first is not as_member:
                break
            if file := files.get(_folded(folder)):
                cause = f"is a file from {file.origin} and a folder from {member.origin}"
                yield BazelwheelError(folder, cause, _COLLISION_REMEDY)


def _check_name(member: Member) -> Iterator[BazelwheelError]:
    path = member.path
    top, is_folder, _ = path.partition("/")
    if "\\" in path or (not path.isprintable() and _has_unsafe_character(path)):
        cause = "holds a backslash, a control character or bytes that are not UTF-8"
        yield BazelwheelError(f"{path!a} from {member.origin}", cause, "Rename it.")
    elif is_folder and top.endswith((".dist-info", ".data")) and not path.startswith(_SCHEMES):
        cause = "is a name that the wheel format reserves"
        yield BazelwheelError(
            f"{top}/ from {member.target}",
            cause,
            "Leave it out, or use `data_files`.",
        )
    elif _is_too_long(path.encode()):
        cause = f"is longer than {MAX_PATH_BYTES} bytes, or has a name longer than {MAX_NAME_BYTES}"
        yield BazelwheelError(f"{path} from {member.origin}", cause, "Shorten it.")


def _has_unsafe_character(path: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in path)


def _is_too_long(path: bytes) -> bool:
    if len(path) <= MAX_NAME_BYTES:
        return False
    return len(path) > MAX_PATH_BYTES or max(map(len, path.split(b"/"))) > MAX_NAME_BYTES
