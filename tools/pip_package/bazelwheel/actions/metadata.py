"""Reads pyproject.toml, and writes each later action only the part that it needs."""

import io
import json
from collections.abc import Mapping
from pathlib import Path

from bazelwheel.settings import document, model, version
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import metadata


def run(
    pyproject: str,
    data: Mapping[str, str],
    stamp: str,
    debug: bool,
    compression: str,
    link_settings: str,
    project: str,
    fragment: str,
) -> None:
    file, files = Path(pyproject), {name: Path(path) for name, path in data.items()}
    table = document.read(file)
    settings = model.parse(table, file)
    dynamic_version = version.resolve(table, file, settings.version, files, Path(stamp))
    found = metadata.read(table, file, files, dynamic_version)

    preset = settings.compression or ("fast" if debug else "balanced")
    Path(compression).write_text(preset)
    linking = {"manylinux": settings.manylinux, "exclude_libs": settings.exclude_libs}
    Path(link_settings).write_text(json.dumps({"name": found.name, **linking}))
    summary = {
        "name_and_version": f"{found.name}-{found.version}",
        # Debug info is no part of what users download.
        "max_size": None if debug else settings.max_size,
        "notes": [f"warning: {warning}" for warning in found.warnings],
    }
    Path(project).write_text(json.dumps(summary))
    sources = (
        fragments.Source(path, pyproject, io.BytesIO(content))
        for path, content in found.files.items()
    )
    fragments.create(Path(fragment), sources, preset)
