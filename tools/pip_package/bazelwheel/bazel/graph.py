"""The labels and targets of the main repository, as `bazel query` reports them.

Unlike `cquery`, it reports the inputs in every branch of a select.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bazelwheel.bazel import events

BUILD_NAMES = ("BUILD.bazel", "BUILD")
AS_JSON = ["--output=streamed_jsonproto", "--noproto:locations"]
"""The options that make `query` print what `parse` reads."""
SOURCE = "source"
"""The `kind` of a source file."""


class Label(NamedTuple):
    """A label in the main repository."""

    package: str
    name: str

    @classmethod
    def parse(cls, text: str, package: str = "") -> "Label | None":
        """Reads a label as it stands in `package`. Any other text gives None."""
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
        """The file that it would name, relative to the workspace."""
        return Path(self.package, self.name)

    def build_file(self, root: Path) -> Path | None:
        """Returns its package's BUILD file, relative to `root`, or None if there is none."""
        files = (Path(self.package, name) for name in BUILD_NAMES)
        return next((file for file in files if is_file(root, file)), None)


def is_file(root: Path, path: Path) -> bool:
    """Whether `path` is a file inside the workspace. It may be any text from a set-up file."""
    try:
        return not path.is_absolute() and ".." not in path.parts and (root / path).is_file()
    except (OSError, ValueError):
        return False


@dataclasses.dataclass(frozen=True)
class Target:
    """A rule, file or package group in Bazel's graph."""

    label: Label
    kind: str
    """The name of its rule class, or SOURCE. It is empty for anything else."""
    inputs: list[Label]
    loads: list[Label]
    """For a BUILD file, the .bzl files that it loads, directly or not."""
    attributes: Mapping[str, Any]

    def strings(self, attribute: str) -> list[str]:
        """Returns the value of an attribute that is a list of strings or labels."""
        return list(self.attributes.get(attribute, {}).get("stringListValue", ()))


def parse(output: bytes) -> list[Target]:
    """Reads the output of a query that was run with AS_JSON."""
    return [_target(json.loads(line)) for line in output.splitlines()]


def labels(texts: Iterable[str]) -> list[Label]:
    """Parses those of the texts that are labels in the main repository."""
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
