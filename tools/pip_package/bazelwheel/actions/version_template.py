"""Writes a file with the project's version filled in."""

from collections.abc import Mapping
from pathlib import Path

from bazelwheel.settings import document, dynamic, model, version


def run(pyproject: str, data: Mapping[str, str], stamp: str, template: str, output: str) -> None:
    file, files = Path(pyproject), {name: Path(path) for name, path in data.items()}
    table = document.read(file)
    settings = model.parse(table, file)
    dynamic.declared(table.get("project"), file, settings.dynamic)
    found = version.resolve(table, file, settings.version, files, Path(stamp))
    found = found or version.parse(str(table["project"].get("version", "")), pyproject)

    values = {"": found, "_MAJOR": found.major, "_MINOR": found.minor, "_PATCH": found.micro}
    text = Path(template).read_bytes()
    for suffix, value in values.items():
        text = text.replace(f"@VERSION{suffix}@".encode(), str(value).encode())
    Path(output).write_bytes(text)
