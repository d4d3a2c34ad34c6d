"""Reads pyproject.toml, and writes each later action only the part that it needs."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.settings import document, dynamic, model, version
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import metadata


def run(
    pyproject: str,
    data: Mapping[str, str],
    bases: Sequence[str],
    stamp: str,
    debug: bool,
    variant: Mapping[str, Any],
    compression: str,
    link_settings: str,
    project: str,
    fragment: str,
    prepared: str,
) -> None:
    file, files = Path(pyproject), {name: Path(path) for name, path in data.items()}
    table = document.read(file)
    settings = model.parse(table, file)
    attributes = dynamic.Variant(**variant)
    resolved = dynamic.resolve(table.get("project"), file, settings.dynamic, files, attributes)
    dynamic_version = version.resolve(table, file, settings.version, files, Path(stamp))
    summaries = [json.loads(Path(base).read_bytes()) for base in bases]
    pins = [f"{base['name']}=={base['version']}" for base in summaries[-1:]]
    # A select may give other requirements in another build, which an sdist has to admit.
    declared = table["project"].get("dynamic", ())
    varying = ["Requires-Dist"] if {"dependencies", "optional-dependencies"} & set(declared) else []
    varying += ["Provides-Extra"] if "optional-dependencies" in declared else []
    found = metadata.read({"project": resolved}, file, files, dynamic_version, pins, varying)

    preset = settings.compression or ("fast" if debug else "balanced")
    Path(compression).write_text(preset)
    linking = {
        "manylinux": settings.manylinux,
        "exclude_libs": settings.exclude_libs,
        "allow_undefined": settings.allow_undefined,
    }
    Path(link_settings).write_text(json.dumps({"name": found.name, **linking}))
    summary = {
        "name": found.name.replace("_", "-"),
        "version": found.version,
        "bases": [base["name"] for base in summaries],
        "requirements": found.requirements,
        "name_and_version": f"{found.name}-{found.version}",
        # Debug info is no part of what users download.
        "max_size": None if debug else settings.max_size,
        "notes": [f"warning: {warning}" for warning in found.warnings],
    }
    Path(project).write_text(json.dumps(summary))
    fragments.create(Path(fragment), fragments.in_memory(found.files, pyproject), preset)

    # For the pip backend, which needs these before anything is compiled.
    loose = {
        f"{found.name}-{found.version}.dist-info/{path}": data for path, data in found.files.items()
    }
    if settings.version and (settings.version.stamp or settings.version.tag):
        from_tag = {version.TAG_KEY: found.version} if settings.version.tag else {}
        loose["stamp.json"] = json.dumps(version.portable_stamp(Path(stamp)) | from_tag).encode()
    for path, content in loose.items():
        Path(prepared, path).parent.mkdir(parents=True, exist_ok=True)
        Path(prepared, path).write_bytes(content)
