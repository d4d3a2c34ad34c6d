"""The one gate into the archive: every path is checked here, whichever way it came."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.wheel.fragment import Member

MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 1024
# Files of these names are shipped as licences unless `license-files` says otherwise.
USUAL_LICENSE = re.compile(r"(AUTHORS|COPYING|LICEN[CS]E|NOTICE)[^/]*(?<!~)")
# The rule puts `data_files` below these, so that a new version does not compress them again.
_SCHEMES = tuple(f".data/{scheme}/" for scheme in ("data", "headers", "scripts"))
_MOVE = "Leave one out, or move it with the `files` attribute."


def admit(members: Iterable[Member]) -> list[Member]:
    """Sorts by path and drops exact copies, or raises every collision at once."""
    by_path: dict[str, Member] = {}
    errors: list[BazelwheelError] = []
    for member in sorted(members, key=lambda member: (member.path, member.origin)):
        errors.extend(_check_name(member))
        first = by_path.setdefault(_folded(member.path), member)
        if (first.path, first.sha256) != (member.path, member.sha256):
            errors.append(_collision(first, member))
        elif member.executable:
            by_path[_folded(member.path)] = member
    errors.extend(_check_folders(by_path.values(), by_path))
    raise_all(errors)
    return list(by_path.values())


def beside(in_bases: Mapping[str, str], members: Sequence[Member]) -> list[Member]:
    """Leaves out what the bases install. Installers let one wheel overwrite another's files."""
    remedy = "Move it with the `files` attribute, or leave it out."
    raise_all(
        [
            BazelwheelError(
                f"{member.path} from {member.origin}", "differs from the base's", remedy
            )
            for member in members
            if in_bases.get(member.path, member.sha256) != member.sha256
        ]
    )
    return [member for member in members if member.path not in in_bases]


def scheme_of(path: str) -> str:
    """The install scheme of a path from `data_files`. For any other path it is empty."""
    return path.split("/")[1] if path.startswith(_SCHEMES) else ""


def in_wheel(path: str, name_and_version: str) -> str:
    """Gives the data folder its full name."""
    return name_and_version + path if path.startswith(_SCHEMES) else path


def _folded(path: str) -> str:
    """The same for names that a case-insensitive file system takes as one."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path.casefold())


def _collision(first: Member, second: Member) -> BazelwheelError:
    if first.path == second.path:
        cause = f"has two different sources, {first.origin} and {second.origin}"
    else:
        cause = f"from {first.origin} differs only by case from {second.path} from {second.origin}"
    return BazelwheelError(first.path, cause, _MOVE)


def _check_folders(
    members: Iterable[Member], files: dict[str, Member]
) -> Iterator[BazelwheelError]:
    seen: dict[str, Member] = {}
    for member in members:
        folder = member.path
        while folder := posixpath.dirname(folder):
            stand_in = member._replace(path=folder + "/")
            first = seen.setdefault(_folded(folder), stand_in)
            if first.path != stand_in.path:
                yield _collision(first, stand_in)
            if first is not stand_in:
                break
            if file := files.get(_folded(folder)):
                cause = f"is a file from {file.origin} and a folder from {member.origin}"
                yield BazelwheelError(folder, cause, _MOVE)


def _check_name(member: Member) -> Iterator[BazelwheelError]:
    path = member.path
    top, is_folder, _ = path.partition("/")
    if "\\" in path or (not path.isprintable() and _has_unsafe_character(path)):
        cause = "holds a backslash, a control character or bytes that are not UTF-8"
        yield BazelwheelError(f"{path!a} from {member.origin}", cause, "Rename it.")
    elif is_folder and top.endswith((".dist-info", ".data")) and not path.startswith(_SCHEMES):
        cause = "is a name that the wheel format reserves"
        yield BazelwheelError(
            f"{top}/ from {member.origin.partition(' ')[0]}",
            cause,
            "Leave it out, or use `data_files`.",
        )
    elif _is_too_long(path.encode()):
        cause = f"passes {MAX_PATH_BYTES} bytes, or {MAX_NAME_BYTES} between slashes"
        yield BazelwheelError(f"{path} from {member.origin}", cause, "Shorten it.")


def _has_unsafe_character(path: str) -> bool:
    return any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in path)


def _is_too_long(path: bytes) -> bool:
    return len(path) > MAX_PATH_BYTES or max(map(len, path.split(b"/"))) > MAX_NAME_BYTES
