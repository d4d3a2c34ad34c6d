"""From a path to its filesystem."""

import importlib
import os
import re

from axletree._base.discovery import Path, load_installed
from axletree.errors import AlreadyExistsError, InvalidArgumentError
from axletree.io._filesystem import Filesystem
from axletree.io._gcs import GcsFilesystem
from axletree.io._local import LocalFilesystem

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*"  # RFC 3986, section 3.1.

filesystems: dict[str, Filesystem] = {"": LocalFilesystem(), "gs": GcsFilesystem()}
filesystems["file"] = filesystems[""]


def check_free(scheme: str) -> None:
    if scheme.lower() in filesystems:
        raise AlreadyExistsError("it is taken")
    if not re.fullmatch(_SCHEME, scheme):
        raise InvalidArgumentError("it is not a letter followed by letters, digits, +, . and -")


def load_filesystem(path: Path, /) -> None:
    """Register a plugin's schemes. If one is refused the others stay, and its error is raised."""
    importlib.import_module("axletree.io._plugin_loader").load(path, filesystems, check_free)


def schemes() -> list[str]:
    """Return the schemes that paths can have. The empty one is for local paths."""
    load_installed("axletree.filesystems", load_filesystem)
    return sorted(filesystems)


def resolve(path: Path) -> tuple[Filesystem, str]:
    text = os.fsdecode(path)
    if not text or "\0" in text:
        raise InvalidArgumentError("a path cannot be empty, or hold a null character")
    prefix = re.match(f"({_SCHEME})://", text)
    scheme, rest = (prefix[1].lower(), text[prefix.end() :]) if prefix else ("", text)
    if scheme not in filesystems and scheme not in schemes():
        known = ", ".join(filter(None, schemes()))
        raise InvalidArgumentError(f"no filesystem has this scheme; install one, or use {known}")
    return filesystems[scheme], filesystems[scheme].normalize(rest)
