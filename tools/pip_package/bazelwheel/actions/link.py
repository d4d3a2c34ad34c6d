"""Plans and audits the whole wheel's linking from the binaries' headers.

Each group gets a plan of its own. Bazel compresses a group again only if that plan or its files
have changed.
"""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.linking.plan import LinkSettings, plan
from bazelwheel.linking.python_headers import TargetPython
from bazelwheel.wheel import manifest


def run(
    plans: Mapping[str, str],
    base_plans: Sequence[str],
    settings: str,
    abi: str,
    python: Mapping[str, Any],
    audit: str,
) -> None:
    groups = {output: manifest.read(Path(source)) for source, output in plans.items()}
    entries = [entry for group in groups.values() for entry in group]
    base = [entry for file in base_plans for entry in manifest.listed(Path(file)) if entry.relink]
    linking = LinkSettings(**json.loads(Path(settings).read_bytes()))
    result = plan(entries, base, linking, abi, TargetPython(**python))
    for output, group in groups.items():
        manifest.write(
            Path(output), (result.entries[each] for each in group if each in result.entries)
        )
    summary = {
        "tags": dataclasses.astuple(result.tags),
        "notes": result.notes,
        "borrowed": result.borrowed,
        "outside": result.outside,
        "launchers": result.launchers,
        "preload": result.preload,
    }
    Path(audit).write_text(json.dumps(summary))
