"""What a built wheel holds. The rule writes this for the wheel's plugins and editable installs."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class ListedFile(NamedTuple):
    path: str
    sha256: str
    executable: bool
    copy_of: str | None
    """The input that has the same bytes, by its path in Bazel's execution root."""


class Listing(NamedTuple):
    """The pip backend reads this, so it is turned into JSON with the standard library alone."""

    files: Sequence[ListedFile]
    """Every file but those in the dist-info folder."""
    borrowed: Sequence[str]
    """The folders of site-packages in which it finds the libraries of other wheels."""
    bases: Sequence[str]
    """The names of the wheels that it is a plugin of."""

    @classmethod
    def parse(cls, data: bytes) -> "Listing":
        files, borrowed, bases = json.loads(data)
        return cls(list(map(ListedFile._make, files)), borrowed, bases)

    def write(self, file: Path) -> None:
        file.write_text(json.dumps(self))
