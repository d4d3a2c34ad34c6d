"""The list of a built wheel's files, which the rule writes for plugins and editable installs.

An editable install reads it when it rebuilds, where only the standard library is available. That
is why this module has its own JSON code and does not go through `pipeline.handoff`.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class ListedFile(NamedTuple):
    """One file of the wheel."""

    path: str
    sha256: str
    executable: bool
    copy_of: str | None
    """The path in Bazel's execution root of an input with the same bytes, if there is one."""


class Listing(NamedTuple):
    """The files of a wheel, and what it expects other wheels to install."""

    files: Sequence[ListedFile]
    """All files except those in the dist-info folder."""
    borrowed: Sequence[str]
    """The folders of site-packages in which its binaries find the libraries of other wheels."""
    bases: Sequence[str]
    """The names of the wheels that this one is a plugin of."""

    @classmethod
    def parse(cls, data: bytes) -> "Listing":
        """Parses the contents of a file that `write` made."""
        files, borrowed, bases = json.loads(data)
        return cls(list(map(ListedFile._make, files)), borrowed, bases)

    def write(self, file: Path) -> None:
        """Writes the listing as JSON."""
        file.write_text(json.dumps(self))
