"""The file in an sdist that says how to build from it."""

import dataclasses
import json
import shlex
from collections.abc import Mapping
from pathlib import Path

from bazelwheel.errors import BazelwheelError
from bazelwheel.settings.document import read_text

NAME = "bazelwheel-sdist.json"
FORMAT = 1


@dataclasses.dataclass(frozen=True)
class SdistRecord:
    project: str
    """The folder of the pyproject.toml that the rule reads."""
    stamp: Mapping[str, str]
    """The workspace status that gave the version, as there is no git to ask in an sdist."""

    def encode(self) -> bytes:
        return json.dumps({"format": FORMAT, **vars(self)}, indent=1, sort_keys=True).encode()

    def bazel_flags(self) -> list[str]:
        status = ["printf", r"%s\n", *(f"{key} {value}" for key, value in self.stamp.items())]
        return [
            f"--workspace_status_command={shlex.join(status) if self.stamp else ''}",
            f"--embed_label={self.stamp.get('BUILD_EMBED_LABEL', '')}",
            # Globs of other targets find nothing, since their files were left out.
            "--noincompatible_disallow_empty_glob",
        ]


def read(folder: Path) -> SdistRecord | None:
    file = folder / NAME
    if not file.is_file():
        return None
    try:
        fields = json.loads(read_text(file))
        if fields["format"] != FORMAT:
            cause = f"has format {fields['format']}, and this bazelwheel reads {FORMAT}"
            raise BazelwheelError(file, cause, "Upgrade bazelwheel.")
        return SdistRecord(str(fields["project"]), dict(fields["stamp"]))
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise BazelwheelError(file, "is damaged", "Unpack the sdist again.") from error
