"""Reads and writes bazelwheel-sdist.json, the file in an sdist that says how to build from it."""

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
    """The content of that file. The field names are keys in it."""

    project: str
    """The folder of the pyproject.toml that the rule reads, relative to the top of the sdist."""
    stamp: Mapping[str, str]
    """Bazel's workspace status, which may hold the version. An sdist has no git to compute it."""

    def encode(self) -> bytes:
        """Returns the content of the file."""
        return json.dumps({"format": FORMAT, **vars(self)}, indent=1, sort_keys=True).encode()

    def bazel_flags(self) -> list[str]:
        """Returns the flags with which Bazel builds from the sdist, with the recorded status."""
        status = ["printf", r"%s\n", *(f"{key} {value}" for key, value in self.stamp.items())]
        return [
            f"--workspace_status_command={shlex.join(status) if self.stamp else ''}",
            f"--embed_label={self.stamp.get('BUILD_EMBED_LABEL', '')}",
            # The sdist leaves out the files of unrelated targets, so their globs match nothing.
            "--noincompatible_disallow_empty_glob",
        ]


def read(folder: Path) -> SdistRecord | None:
    """Reads the record in that folder. Returns None if the folder is not an unpacked sdist."""
    file = folder / NAME
    if not file.is_file():
        return None
    try:
        fields = json.loads(read_text(file))
        if fields["format"] != FORMAT:
            cause = f"has format {fields['format']}, and this bazelwheel reads format {FORMAT}"
            raise BazelwheelError(file, cause, "Upgrade bazelwheel.")
        return SdistRecord(str(fields["project"]), dict(fields["stamp"]))
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise BazelwheelError(file, "is damaged", "Unpack the sdist again.") from error
