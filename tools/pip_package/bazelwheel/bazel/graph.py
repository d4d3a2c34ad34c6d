"""Labels of the main repository, and the files that they stand for.

The targets of the main repository, as `query` gives them: with every branch of each select.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.bazel import events

BUILD_NAMES = ("BUILD.bazel", "BUILD")


class Label(NamedTuple):
    package: str
    name: str

    @classmethod
    def parse(cls, text: str, package: str = "") -> "Label | None":
        """None for a label of another repository, and for other text."""
        if text.startswith(":"):
            return cls(package, text[1:])
        if not text.lstrip("@").startswith("//"):
            return None
        package, _, name = text.lstrip("@")[2:].partition(":")
        return cls(package, name or package.rpartition("/")[2])

    def __str__(self) -> str:
        return f"//{self.package}:{self.name}"

    @property
    def path(self) -> Path:
        return Path(self.package, self.name)

    def build_file(self, root: Path) -> Path | None:
        files = (Path(self.package, name) for name in BUILD_NAMES)
        return next((file for file in files if is_file(root, file)), None)


def is_file(root: Path, path: Path) -> bool:
    """False too for text that is no path, or leads out of the workspace."""
    try:
        return not path.is_absolute() and ".." not in path.parts and (root / path).is_file()
    except (OSError, ValueError):
        return False


AS_JSON = ["--output=streamed_jsonproto", "--noproto:locations"]
SOURCE = "source"


@dataclasses.dataclass(frozen=True)
class Target:
    label: Label
    kind: str
    """Its rule's, or SOURCE, or empty."""
    inputs: list[Label]
    loads: list[Label]
    """Of a BUILD file: the .bzl files, however indirectly."""
    attributes: Mapping[str, Any]

    def strings(self, attribute: str) -> list[str]:
        return list(self.attributes.get(attribute, {}).get("stringListValue", ()))


def parse(output: bytes) -> list[Target]:
    return [_target(json.loads(line)) for line in output.splitlines()]


def labels(texts: Iterable[str]) -> list[Label]:
    return list(filter(None, (Label.parse(events.repaired(text)) for text in texts)))


def _target(record: Mapping[str, Any]) -> Target:
    fields = next(value for value in record.values() if isinstance(value, dict))
    inputs = [
        *fields.get("ruleInput", ()),
        *fields.get("includedPackageGroup", ()),
        *fields.get("packageGroup", ()),
        fields.get("generatingRule", ""),
    ]
    return Target(
        label=labels([fields["name"]])[0],
        kind=SOURCE if record["type"] == "SOURCE_FILE" else fields.get("ruleClass", ""),
        inputs=labels(inputs),
        loads=labels(fields.get("subinclude", ())),
        attributes={each["name"]: each for each in fields.get("attribute", ())},
    )
