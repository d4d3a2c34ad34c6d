"""A dynamic version, from a file or from Bazel's workspace status."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings.document import read_text
from bazelwheel.settings.model import VersionSource

_ASSIGNMENT = re.compile(
    r"""^(?:__version__|VERSION|version) *(?::[^=\n]+)?= *(?:\w+ *= *)?(["'])(.*?)\1\s*(?:#.*)?$""",
    re.MULTILINE,
)


def resolve(
    document: Mapping[str, Any],
    pyproject: Path,
    source: VersionSource | None,
    data: Mapping[str, Path],
    stamp: Path,
) -> Version | None:
    """None if the version is static."""
    project = document.get("project")
    dynamic = project.get("dynamic") if isinstance(project, dict) else None
    is_dynamic = isinstance(dynamic, list) and "version" in dynamic
    if is_dynamic != (source is not None):
        raise BazelwheelError(
            pyproject,
            "a dynamic version needs both of its settings",
            'Put dynamic = ["version"] in [project], and version = { file = "PATH" } or'
            ' { stamp = "STABLE_KEY" } in [tool.bazelwheel].',
        )
    if source is None:
        return None
    if source.stamp and (text := _stamp_values(stamp).get(source.stamp)):
        return _parse(text, f"the stamp {source.stamp}")
    if source.file:
        return _from_file(source.file, data)
    raise BazelwheelError(
        f"the stamp {source.stamp}",
        "has no value",
        "Print it from --workspace_status_command under a name that starts with STABLE_, or use"
        " BUILD_EMBED_LABEL with --embed_label.",
    )


def portable_stamp(stamp: Path) -> dict[str, str]:
    """What an sdist keeps of the stamp: all but who built it, and where."""
    values = _stamp_values(stamp).items()
    return {
        key: value for key, value in values if key not in ("BUILD_HOST", "BUILD_USER") and value
    }


def _stamp_values(stamp: Path) -> dict[str, str]:
    lines = (line.partition(" ") for line in stamp.read_text(errors="replace").splitlines())
    return {key: value.strip() for key, _, value in lines}


def _from_file(name: str, data: Mapping[str, Path]) -> Version:
    file = data.get(posixpath.normpath(name))
    if file is None:
        raise BazelwheelError(
            f"the version file {name}",
            "is not among the rule's inputs",
            "List it in `data` of build_pip_package. Give its path from pyproject.toml, or its"
            " base name if it lies outside that folder.",
        )
    text = read_text(file)
    match = _ASSIGNMENT.search(text)
    return _parse(match[2] if match else text.strip(), name)


def _parse(text: str, subject: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion as error:
        raise BazelwheelError(
            subject,
            f"{text[:80]!r} is not a version",
            'Give a PEP 440 version alone, or in a file a line like __version__ = "1.2.0".',
        ) from error
