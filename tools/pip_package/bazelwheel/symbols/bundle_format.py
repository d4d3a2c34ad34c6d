"""The format of a symbol bundle. docs/debugging.md describes it."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

FORMAT = 1
SUFFIX = ".symbols.zip"
INDEX = "symbols.json"
# Bazel's name for the execution root in debug info. debuginfod serves only absolute paths.
SOURCE_ROOT = "/proc/self/cwd"


class NewerFormatError(Exception):
    pass


class Index(NamedTuple):
    wheel: str
    binaries: Mapping[str, str]
    """The build id of each, by its path in the wheel."""

    @classmethod
    def parse(cls, data: bytes) -> "Index":
        match json.loads(data):
            case {"format": int(number)} if number > FORMAT:
                raise NewerFormatError(number)
            case {"format": 1, "wheel": str(wheel), "binaries": dict(binaries)} if all(
                isinstance(each, str) and re.fullmatch("[0-9a-f]{4,128}", each)
                for each in binaries.values()
            ):
                return cls(wheel, binaries)
        raise ValueError(f"its {INDEX} is malformed")

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=2, sort_keys=True) + "\n"


def debug_file(build_id: str) -> str:
    """Where gdb looks, below its debug-file-directory."""
    return f".build-id/{build_id[:2]}/{build_id[2:]}.debug"


def source_file(path: str) -> str:
    return f"{SOURCE_ROOT.lstrip('/')}/{path}"
