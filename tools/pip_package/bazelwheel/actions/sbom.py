"""Writes the SBOM and the licence files of third-party code into a fragment of dist-info."""

import json
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.sbom import components, cyclonedx
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest


def run(graph: str, plans: Sequence[str], project: str, fragment: str, report: str) -> None:
    fields, summary = json.loads(Path(graph).read_bytes()), json.loads(Path(project).read_bytes())
    declarations = fields.pop("declarations").items()
    known = components.Graph(
        {key: components.Component(**of) for key, of in declarations}, **fields
    )
    shipped = (entry for plan in plans for entry in manifest.listed(Path(plan)))
    found = components.collect(known, shipped)
    files = cyclonedx.files(summary["name"], summary["version"], found)
    fragments.create(Path(fragment), fragments.in_memory(files, "the SBOM"), "balanced")

    unlicensed = [each.name for each in found if components.is_external(each) and not each.files]
    note = (
        f"warning: the wheel holds code of {', '.join(unlicensed)}, and no licence file for it\n"
        "  Name the file in `third_party_licenses` of build_pip_package."
    )
    Path(report).write_text(json.dumps({"notes": [note] if unlicensed else []}))
