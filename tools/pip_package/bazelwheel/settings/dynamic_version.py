"""Finds the version of a project whose pyproject.toml declares it dynamic.

It comes from git tags, from a file, or from the "stamp", which is Bazel's workspace status.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings.document import read_text
from bazelwheel.settings.dynamic_fields import input_file
from bazelwheel.settings.table import VersionSource

# An sdist has no git tags, so the version that they gave is recorded under this key of its stamp.
TAG_KEY = "STABLE_BAZELWHEEL_VERSION"
# This file maps each prefix of a tag to what `git describe` says: "TAG-DISTANCE-COMMIT".
_TAGS_FILE = "bazelwheel-git-tags.json"
# This matches a line such as `__version__ = "1.2"`, also with a type or a second target.
_ASSIGNMENT = re.compile(
    r"""^(?:__version__|VERSION|version) *(?::[^=\n]+)?= *(?:\w+ *= *)?(["'])(.*?)\1\s*(?:#.*)?$""",
    re.MULTILINE,
)


def check_source(
    document: Mapping[str, Any], pyproject: Path, source: VersionSource | None
) -> None:
    """Raises if the version is dynamic but has no source, or has a source but is not dynamic."""
    project = document.get("project")
    dynamic = project.get("dynamic") if isinstance(project, dict) else None
    is_dynamic = isinstance(dynamic, list) and "version" in dynamic
    if is_dynamic != (source is not None):
        raise BazelwheelError(
            pyproject,
            "a dynamic version needs both of its settings, and only one is given",
            'Put dynamic = ["version"] in [project], and version = { file = "PATH" },'
            ' { stamp = "STABLE_KEY" } or { tag = "v*" } in [tool.bazelwheel].',
        )


def resolve(
    document: Mapping[str, Any],
    pyproject: Path,
    source: VersionSource | None,
    data: Mapping[str, Path],
    stamp: Path,
) -> Version | None:
    """Returns the dynamic version, or None if pyproject.toml gives a static one.

    `data` has the files of the rule's `data` attribute, and `stamp` is Bazel's status file.
    """
    check_source(document, pyproject, source)
    if source is None:
        return None
    values = _read_stamp(stamp)
    for key in (source.stamp, TAG_KEY if source.tag else None):
        if key and (text := values.get(key)):
            return parse(text, f"the stamp {key}")
    if source.tag and (found := _from_tags(source.tag, data)):
        return found
    if source.file:
        return _from_file(source.file, data)
    if source.tag:
        raise BazelwheelError(
            f'version = {{ tag = "{source.tag}" }}',
            "matches no git tag in the history of HEAD",
            "Make such a tag, or in a shallow clone run `git fetch --unshallow --tags`. For builds"
            ' without git, add file = "PATH" to that table.',
        )
    raise BazelwheelError(
        f"the stamp {source.stamp}",
        "has no value",
        "Print it from --workspace_status_command under a name that starts with STABLE_, or use"
        " BUILD_EMBED_LABEL with --embed_label.",
    )


def portable_stamp(stamp: Path) -> dict[str, str]:
    """Returns the stamp's values for an sdist to record, without the builder's user and host."""
    values = _read_stamp(stamp).items()
    return {
        key: value for key, value in values if key not in ("BUILD_HOST", "BUILD_USER") and value
    }


def _read_stamp(stamp: Path) -> dict[str, str]:
    lines = (line.partition(" ") for line in stamp.read_text(errors="replace").splitlines())
    return {key: value.strip() for key, _, value in lines}


def _from_tags(pattern: str, data: Mapping[str, Path]) -> Version | None:
    if _TAGS_FILE not in data:
        raise BazelwheelError(
            f'version = {{ tag = "{pattern}" }}',
            "needs the git tags among the rule's inputs",
            'Add "@bazelwheel//tools/pip_package/config:git_tags" to its `data`.',
        )
    prefix = pattern.removesuffix("*")
    if not (described := json.loads(data[_TAGS_FILE].read_bytes()).get(prefix)):
        return None
    tag, distance, commit = described.rsplit("-", 2)
    version = parse(tag.removeprefix(prefix), f"the git tag {tag}")
    return after_tag(version, int(distance), commit) if int(distance) else version


def after_tag(tag: Version, distance: int, commit: str) -> Version:
    """Returns the version of a commit that is `distance` commits after a tag.

    As in setuptools-scm, it is a development version of the next release. Five commits after 1.2.3,
    it is 1.2.4.dev5+COMMIT.
    """
    public = tag.public
    if tag.dev is not None:
        return Version(f"{public.rpartition('.dev')[0]}.dev{tag.dev + distance}+{commit}")
    next_release = re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), public)
    return Version(f"{next_release}.dev{distance}+{commit}")


def _from_file(name: str, data: Mapping[str, Path]) -> Version:
    text = read_text(input_file(name, data, "version"))
    match = _ASSIGNMENT.search(text)
    return parse(match[2] if match else text.strip(), name)


def parse(text: str, subject: str) -> Version:
    """Parses a version. `subject` says in the error where the text came from."""
    try:
        return Version(text)
    except InvalidVersion as error:
        raise BazelwheelError(
            subject,
            f"{text[:80]!r} is not a version",
            "Give a PEP 440 version such as 1.2.0. A file may hold only that, or a line like"
            ' __version__ = "1.2.0".',
        ) from error
