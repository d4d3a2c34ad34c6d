"""The step that writes the SBOM (PEP 770) and the licence files of third-party code."""

import dataclasses
import json
import posixpath
import re
import urllib.parse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

import bazelwheel
from bazelwheel.native import registry
from bazelwheel.pipeline import components, handoff
from bazelwheel.pipeline.components import Component
from bazelwheel.pipeline.handoff import ProjectSummary, Report
from bazelwheel.wheel.fragment import create_fragment, in_memory
from bazelwheel.wheel.manifest import Entry

# These get no licence file, since neither licence asks for one in a program compiled with them.
_RUNTIME_LICENSES = {
    "gcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "llvm": "Apache-2.0 WITH LLVM-exception",
}
_SBOM_PATH = "sboms/bazelwheel.cdx.json"
# This matches the part of a path in the execution root that precedes the file's own repository.
_OUTSIDE_REPOSITORY = re.compile(r"^(bazel-out/[^/]+/[^/]+/)?((external|\.\.)/[^/]+/)?")


def write_sbom(
    graph: Path,
    plans: Sequence[Path],
    project: Path,
    reads_binaries: bool,
    fragment: Path,
    report: Path,
) -> None:
    """Writes the SBOM and the third-party licence files as a fragment of the dist-info folder.

    `reads_binaries` is set when the workspace brings its own compiler. The build graph does not
    show that compiler's run-time libraries, so they are detected in the binaries instead.
    """
    known, summary = handoff.read(graph, components.Graph), handoff.read(project, ProjectSummary)
    shipped = [entry for plan in plans for entry in handoff.read_manifest(plan)]
    if reads_binaries:
        known = _with_compiler_runtimes(known, shipped)
    found = components.collect(known, shipped)
    files = _cyclonedx_files(summary.name, summary.version, found)
    create_fragment(fragment, in_memory(files, "the SBOM"), "balanced")

    unlicensed = [each.name for each in found if components.is_external(each) and not each.files]
    note = (
        f"warning: the wheel holds code of {', '.join(unlicensed)}, and no licence file for it\n"
        "  Name the file in `third_party_licenses` of build_pip_package."
    )
    handoff.write(report, Report([note] if unlicensed else []))


def _with_compiler_runtimes(graph: components.Graph, shipped: Sequence[Entry]) -> components.Graph:
    """Returns the graph with the compiler's run-time libraries that the binaries contain."""
    linked, versions = dict(graph.linked), dict[str, str]()
    for entry in shipped:
        if not (entry.relink and (entry.built or entry.role == "toolchain")):
            continue
        file = Path(entry.source)
        platform = registry.of_file(file)
        if platform and (runtime := platform.compiler_runtime(file, not entry.built)):
            versions[runtime.project] = versions.get(runtime.project) or runtime.version
            linked[entry.original] = [*linked.get(entry.original, ()), f"{runtime.project}-runtime"]
    declarations = dict(graph.declarations)
    for project, version in versions.items():
        name, purl = f"{project}-runtime", f"pkg:generic/{project}@{version}".rstrip("@")
        declarations[name] = Component(name, version, purl, license=_RUNTIME_LICENSES[project])
    return dataclasses.replace(graph, declarations=declarations, linked=linked)


def _cyclonedx_files(name: str, version: str, found: Sequence[Component]) -> dict[str, bytes]:
    """Returns the CycloneDX document and the licence files, by path in the dist-info folder."""
    licenses: dict[str, bytes] = {}
    described = [_describe(each, _add_licenses(each, licenses)) for each in found]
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
    return licenses | {_SBOM_PATH: json.dumps(document, indent=1).encode()}


def _add_licenses(component: Component, licenses: dict[str, bytes]) -> list[str]:
    """Adds a component's licence files to `licenses`, and returns their paths in dist-info."""
    folder = "licenses/third_party/" + re.sub(r"[^\w+-]+", "_", component.name.lower()).strip("_")
    # Licence files often share a name, so each keeps its path below their common folder.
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
    if component.url:
        references.append({"type": "website", "url": component.url})
    occurrences = [{"location": path} for path in component.locations]
    fields = {
        "type": "library",
        "bom-ref": component.keys[0],
        "name": component.name,
        "version": component.version,
        "purl": component.purl,
        "licenses": [_license(component.license)] if component.license else None,
        "externalReferences": references,
        "evidence": {"occurrences": occurrences} if occurrences else None,
    }
    return {key: value for key, value in fields.items() if value}


def _license(terms: str) -> Mapping[str, Any]:
    try:
        return {"expression": canonicalize_license_expression(terms)}
    except InvalidLicenseExpression:
        return {"license": {"name": terms}}
