"""The layout of a symbol bundle, for both its writer and its reader. See docs/debugging.md."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

FORMAT = 1
SUFFIX = ".symbols.zip"
INDEX = "symbols.json"
# Compilers under Bazel write this into debug info in place of the execution root. A bundle keeps
# its sources below the same path, because debuginfod serves only absolute paths.
SOURCE_ROOT = "/proc/self/cwd"


class NewerFormatError(Exception):
    """The bundle has a format that only a newer bazelwheel reads. The argument is its number."""


class Index(NamedTuple):
    """The content of a bundle's symbols.json. The field names are keys in that file."""

    wheel: str
    """The file name of the wheel that the bundle was built with."""
    binaries: Mapping[str, str]
    """The build id of each binary, by its path in the wheel."""

    @classmethod
    def parse(cls, data: bytes) -> "Index":
        """Parses the file. Raises NewerFormatError, or ValueError if it is malformed."""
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
        """Returns the text of the file."""
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=2, sort_keys=True) + "\n"


def debug_file(build_id: str) -> str:
    """Returns the path in the bundle of the unstripped binary with that build id.

    It is the path that gdb looks for below its debug-file-directory.
    """
    return f".build-id/{build_id[:2]}/{build_id[2:]}.debug"


def source_file(path: str) -> str:
    """Returns the path in the bundle of a source file, given its path in the execution root."""
    return f"{SOURCE_ROOT.lstrip('/')}/{path}"
