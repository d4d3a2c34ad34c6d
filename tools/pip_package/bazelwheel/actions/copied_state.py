"""Reports the static libraries whose state is copied into several shared objects."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.linking import copied_state


def run(libraries: Sequence[Mapping[str, Any]], report: str) -> None:
    Path(report).write_text(json.dumps({"notes": copied_state.warnings(libraries)}))
