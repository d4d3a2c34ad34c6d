"""Reports debug sections that near the limit of 32-bit DWARF."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.linking import debug_info


def run(links: Sequence[Mapping[str, Any]], report: str) -> None:
    notes = [note for link in links for note in debug_info.size_warnings(**link)]
    Path(report).write_text(json.dumps({"notes": notes}))
