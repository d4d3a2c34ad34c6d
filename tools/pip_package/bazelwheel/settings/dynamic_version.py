"""A dynamic version: from Bazel's workspace status, from git tags or from a file."""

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

# An sdist has no git history, so it keeps the version from the tags under this key of the stamp.
TAG_KEY = "STABLE_BAZELWHEEL_VERSION"
_TAGS_FILE = "bazelwheel-git-tags.json"
_ASSIGNMENT = re.compile(
    r"""^(?:__version__|VERSION|version) *(?::[^=\n]+)?= *(?:\w+ *= *)?(["'])(.*?)\1\s*(?:#.*)?$""",
    re.MULTILINE,
)


def check_source(
    document: Mapping[str, Any], pyproject: Path, source: VersionSource | None
) -> None:
    project = document.get("project")
    dynamic = project.get("dynamic") if isinstance(project, dict) else None
    is_dynamic = isinstance(dynamic, list) and "version" in dynamic
    if is_dynamic != (source is not None):
        raise BazelwheelError(
            pyproject,
            "a dynamic version needs both of its settings",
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
    """None if the version is static."""
    check_source(document, pyproject, source)
    if source is None:
        return None
    values = _stamp_values(stamp)
    for key in filter(None, [source.stamp, source.tag and TAG_KEY]):
        if text := values.get(key):
            return parse(text, f"the stamp {key}")
    if source.tag and (found := _from_tags(source.tag, data)):
        return found
    if source.file:
        return _from_file(source.file, data)
    if source.tag:
        raise BazelwheelError(
            f'version = {{ tag = "{source.tag}" }}',
            "matches no git tag before HEAD",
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
    """What an sdist keeps of the stamp: all but who built it, and where."""
    values = _stamp_values(stamp).items()
    return {
        key: value for key, value in values if key not in ("BUILD_HOST", "BUILD_USER") and value
    }


def _stamp_values(stamp: Path) -> dict[str, str]:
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
    """A development version of the release that follows `tag`, as setuptools-scm guesses it."""
    public = tag.public
    if tag.dev is not None:
        return Version(f"{public.rpartition('.dev')[0]}.dev{tag.dev + distance}+{commit}")
    following = re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), public)
    return Version(f"{following}.dev{distance}+{commit}")


def _from_file(name: str, data: Mapping[str, Path]) -> Version:
    text = read_text(input_file(name, data, "version"))
    match = _ASSIGNMENT.search(text)
    return parse(match[2] if match else text.strip(), name)


def parse(text: str, subject: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion as error:
        raise BazelwheelError(
            subject,
            f"{text[:80]!r} is not a version",
            'Give a PEP 440 version alone, or in a file a line like __version__ = "1.2.0".',
        ) from error
