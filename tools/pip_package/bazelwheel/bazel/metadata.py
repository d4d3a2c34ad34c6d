"""A project's metadata, which the rule gives without compiling anything."""

import dataclasses
import json
from collections.abc import Mapping

from bazelwheel.bazel.project import Groups, Project

_GROUP = "bazelwheel_metadata"


@dataclasses.dataclass(frozen=True)
class Prepared:
    name_and_version: str
    files: Mapping[str, bytes]
    """By path in the dist-info folder."""
    stamp: Mapping[str, str]


def prepare(project: Project) -> Prepared:
    return project.build([_GROUP], _read)


def _read(groups: Groups) -> Prepared:
    found = {
        str(file.path).partition(".parts/prepared/")[2]: file.read() for file in groups[_GROUP]
    }
    stamp = json.loads(found.pop("stamp.json", b"{}"))
    files = {path.partition("/")[2]: data for path, data in sorted(found.items())}
    return Prepared(next(iter(found)).partition(".dist-info/")[0], files, stamp)
