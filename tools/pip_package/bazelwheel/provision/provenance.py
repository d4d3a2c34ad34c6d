"""Records the name, version and licence of each package in a fetched folder, for the SBOM.

The result is the file provenance.json. Its keys are the attributes of package_declaration.bzl.
"""

import email
import json
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

_LICENSE_FILE = re.compile(r"LICEN[CS]E|COPYING|NOTICE", re.IGNORECASE)
_MAX_LICENSE_NAME = 100


def record_conda(folder: Path) -> None:
    """Records conda packages, and copies their licence files, which conda does not install."""
    packages = []
    for file in sorted(folder.glob("conda-meta/*.json")):
        info = Path(json.loads(file.read_bytes())["extracted_package_dir"], "info")
        index = json.loads((info / "index.json").read_bytes())
        name, version = index["name"], index["version"]
        licenses = folder / "licenses" / name
        if (info / "licenses").is_dir():
            shutil.copytree(info / "licenses", licenses)
        where = f"build={index['build']}&channel=conda-forge&subdir={index['subdir']}"
        purl = f"pkg:conda/{name}@{version}?{where}"
        terms = index.get("license", "")
        packages.append(_declaration(name, version, purl, terms, licenses.rglob("*"), folder))
    _write(folder, packages)


def record_wheels(folder: Path) -> None:
    """Records the wheels that were unzipped into `folder`."""
    found = sorted(folder.glob("*.dist-info/METADATA"))
    _write(folder, [_distribution(folder, metadata) for metadata in found])


def record_sdist(folder: Path) -> None:
    """Records the one sdist that was unpacked into `folder`."""
    _write(folder, [_distribution(folder, folder / "PKG-INFO")])


def _distribution(folder: Path, metadata: Path) -> Mapping[str, object]:
    headers = email.message_from_string(metadata.read_text("utf-8", "replace"))
    name, version = re.sub(r"[-_.]+", "-", headers["Name"]).lower(), headers["Version"]
    # The older License field often holds the licence's whole text, so only its first line counts.
    terms = headers.get("License-Expression") or headers.get("License", "").partition("\n")[0]
    files = [
        *metadata.parent.glob("licenses/**/*"),
        *(file for file in metadata.parent.iterdir() if _LICENSE_FILE.match(file.name)),
    ]
    purl = f"pkg:pypi/{name}@{version.replace('+', '%2B')}"
    return _declaration(name, version, purl, terms[:_MAX_LICENSE_NAME], files, folder)


def _declaration(
    name: str, version: str, purl: str, terms: str, files: Iterable[Path], folder: Path
) -> Mapping[str, object]:
    return {
        "license_expression": terms,
        "license_text": sorted(str(file.relative_to(folder)) for file in files if file.is_file()),
        "package_name": name,
        "package_version": version,
        "purl": purl,
    }


def _write(folder: Path, packages: list[Mapping[str, object]]) -> None:
    (folder / "provenance.json").write_text(json.dumps(packages, ensure_ascii=False), "utf-8")
