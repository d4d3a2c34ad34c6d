"""What a built wheel holds, for its plugins and for editable installs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class File(NamedTuple):
    path: str
    sha256: str
    executable: bool
    copy_of: str | None
    """The input with the same bytes, by its path in the execution root."""


class Listing(NamedTuple):
    files: Sequence[File]
    """All but those of the dist-info folder."""
    borrowed: Sequence[str]
    """The folders of site-packages in which it finds the libraries of other wheels."""
    bases: Sequence[str]

    @classmethod
    def parse(cls, data: bytes) -> "Listing":
        files, borrowed, bases = json.loads(data)
        return cls(list(map(File._make, files)), borrowed, bases)

    def write(self, file: Path) -> None:
        file.write_text(json.dumps(self))
