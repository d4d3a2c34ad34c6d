"""A CycloneDX 1.6 document, with no time and no serial number, so that it is reproducible."""

import json
import posixpath
import re
import urllib.parse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

import bazelwheel
from bazelwheel.sbom.components import Component

PATH = "sboms/bazelwheel.cdx.json"
# The start of a path in Bazel's execution root, up to the root of the file's own repository.
_OUTSIDE_REPOSITORY = re.compile(r"^(bazel-out/[^/]+/[^/]+/)?((external|\.\.)/[^/]+/)?")


def files(name: str, version: str, components: Sequence[Component]) -> dict[str, bytes]:
    """The document and the licence files, by path in the dist-info folder."""
    licenses: dict[str, bytes] = {}
    described = [_describe(each, _add_licenses(each, licenses)) for each in components]
    purl = f"pkg:pypi/{name}@{urllib.parse.quote(version)}"
    wheel = {"type": "library", "bom-ref": purl, "name": name, "version": version, "purl": purl}
    tool = {"type": "application", "name": "bazelwheel", "version": bazelwheel.__version__}
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"component": wheel, "tools": {"components": [tool]}},
        "components": described,
        "dependencies": [{"ref": purl, "dependsOn": [each["bom-ref"] for each in described]}],
    }
    return licenses | {PATH: json.dumps(document, indent=1).encode()}


def _add_licenses(component: Component, licenses: dict[str, bytes]) -> list[str]:
    folder = "licenses/third_party/" + re.sub(r"[^\w+-]+", "_", component.name.lower()).strip("_")
    # Many have the same name, so each keeps its path from the folder that holds them all.
    names = {file: _OUTSIDE_REPOSITORY.sub("", file) for file in component.files}
    common = posixpath.commonpath([posixpath.dirname(name) for name in names.values()] or [""])
    paths = []
    for file, name in names.items():
        text, path = Path(file).read_bytes(), f"{folder}/{posixpath.relpath(name, common or '.')}"
        while licenses.setdefault(path, text) != text:
            path += "_"
        paths.append(path)
    return sorted(set(paths))


def _describe(component: Component, licenses: Sequence[str]) -> Mapping[str, Any]:
    references = [
        {"type": "license", "url": urllib.parse.quote(posixpath.relpath(path, "sboms"))}
        for path in licenses
    ]
    fields = {
        "type": "library",
        "bom-ref": component.keys[0],
        "name": component.name,
        "version": component.version,
        "purl": component.purl,
        "licenses": component.license and [_license(component.license)],
        "externalReferences": references
        + ([{"type": "website", "url": component.url}] if component.url else []),
        "evidence": component.locations
        and {"occurrences": [{"location": path} for path in component.locations]},
    }
    return {key: value for key, value in fields.items() if value}


def _license(terms: str) -> Mapping[str, Any]:
    try:
        return {"expression": canonicalize_license_expression(terms)}
    except InvalidLicenseExpression:
        return {"license": {"name": terms}}
