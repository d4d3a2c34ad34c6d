"""Writes the SBOM and the licence files of third-party code into a fragment of dist-info."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

from bazelwheel.linking import compiler_runtime
from bazelwheel.sbom import components, cyclonedx
from bazelwheel.wheel import fragment as fragments
from bazelwheel.wheel import manifest

# Neither licence asks for a notice with a program that was merely compiled with the library.
_RUNTIME_LICENSES = {
    "gcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "llvm": "Apache-2.0 WITH LLVM-exception",
}


def run(
    graph: str, plans: Sequence[str], project: str, reads_binaries: bool, fragment: str, report: str
) -> None:
    fields, summary = json.loads(Path(graph).read_bytes()), json.loads(Path(project).read_bytes())
    declarations = fields.pop("declarations").items()
    shipped = [entry for plan in plans for entry in manifest.listed(Path(plan))]
    known = components.Graph(
        {key: components.Component(**of) for key, of in declarations}, **fields
    )
    if reads_binaries:
        known = _with_compiler_runtimes(known, shipped)
    found = components.collect(known, shipped)
    files = cyclonedx.files(summary["name"], summary["version"], found)
    fragments.create(Path(fragment), fragments.in_memory(files, "the SBOM"), "balanced")

    unlicensed = [each.name for each in found if components.is_external(each) and not each.files]
    note = (
        f"warning: the wheel holds code of {', '.join(unlicensed)}, and no licence file for it\n"
        "  Name the file in `third_party_licenses` of build_pip_package."
    )
    Path(report).write_text(json.dumps({"notes": [note] if unlicensed else []}))


def _with_compiler_runtimes(
    graph: components.Graph, shipped: Sequence[manifest.Entry]
) -> components.Graph:
    linked, versions = dict(graph.linked), dict[str, str]()
    for entry in (
        each for each in shipped if each.relink and (each.built or each.role == "toolchain")
    ):
        read = compiler_runtime.linked_into if entry.built else compiler_runtime.of_library
        if runtime := read(Path(entry.source)):
            versions[runtime.project] = versions.get(runtime.project) or runtime.version
            linked[entry.source] = [*linked.get(entry.source, ()), f"{runtime.project}-runtime"]
    declarations = dict(graph.declarations)
    for project, version in versions.items():
        name, purl = f"{project}-runtime", f"pkg:generic/{project}@{version}".rstrip("@")
        declarations[name] = components.Component(
            name, version, purl, license=_RUNTIME_LICENSES[project]
        )
    return dataclasses.replace(graph, declarations=declarations, linked=linked)
