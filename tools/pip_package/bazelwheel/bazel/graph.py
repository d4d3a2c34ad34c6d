"""The targets of the main repository, as `query` gives them: with every branch of each select."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any

from bazelwheel.bazel import events
from bazelwheel.bazel.labels import Label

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
