"""Compresses one group's binaries, as they were linked, into a fragment of the symbol bundle."""

import json
from pathlib import Path

from bazelwheel.linking import debug_info
from bazelwheel.symbols import layout
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest


def run(plan: str, compression: str, fragment: str, report: str) -> None:
    binaries, files, notes = {}, {}, []
    for entry in manifest.listed(Path(plan)):
        if not (entry.built and entry.relink):
            continue
        source, subject = Path(entry.source), f"warning: {entry.path} ({entry.target})"
        if not (build_id := debug_info.build_id(source)):
            notes.append(f"{subject} has no build id, so its symbols are not kept")
            notes.append("  Link it with --linkopt=-Wl,--build-id.")
            continue
        if entry.strip and ".debug_line" not in debug_info.section_sizes(source):
            notes.append(f"{subject} has no line tables, so traces will name only functions")
            notes.append("  Compile it with --copt=-g1, and do not strip it while linking.")
        binaries[entry.path] = build_id
        files[layout.debug_file(build_id)] = source
    fragments.create(Path(fragment), fragments.on_disk(files), Path(compression).read_text())
    Path(report).write_text(json.dumps({"binaries": binaries, "notes": notes}))
