"""Hands what the graph knows of provenance to the action that writes the SBOM."""

load(":edges.bzl", "shipped_targets")
load(":paths.bzl", "origin")
load(":provenance.bzl", "ProvenanceInfo")
load(":tools.bzl", "run", "scratch_file", "write_json")

visibility("private")

def _compiler(toolchain_files):
    """Declares GCC's run-time libraries if the toolchain has their licence file, as ours does."""
    files = [file for file in toolchain_files if file.basename == "RUNTIME.LIBRARY.EXCEPTION"]
    versions = [file.dirname.rpartition("/")[2] for file in toolchain_files if file.basename == "cc1"]
    if not files or not versions:
        return []
    return [struct(
        key = "the C++ toolchain",
        name = "gcc-runtime",
        version = versions[0],
        purl = "pkg:generic/gcc@" + versions[0],
        url = "",
        license = "GPL-3.0-or-later WITH GCC-exception-3.1",
        files = files[:1],
    )]

def _as_json(declaration):
    fields = {name: getattr(declaration, name) for name in ["license", "name", "purl", "url", "version"]}
    return fields | {"files": [file.path for file in declaration.files]}

def write_sbom(ctx, placed, plans, project, toolchain_files, binaries):
    """Declares the action that writes the SBOM and gathers third-party licences.

    Args:
      ctx: The context of a build_pip_package rule.
      placed: The files that ship whatever linking decides, as `place` returns them.
      plans: The files that say which binaries ship.
      project: The file with the wheel's name and version.
      toolchain_files: The files of the compiler that linked the binaries.
      binaries: The files that this build linked, and the toolchain's shared libraries.

    Returns:
      A fragment of the dist-info folder, and a report.
    """
    infos = [target[ProvenanceInfo] for target in shipped_targets(ctx) if ProvenanceInfo in target]
    declared = depset(transitive = [info.declared for info in infos]).to_list()
    compiler = _compiler(toolchain_files)
    declarations = {each.key: each for item in declared for each in item.declarations} | {each.key: each for each in compiler}
    given = {file: key for target, key in ctx.attr.third_party_licenses.items() for file in target[DefaultInfo].files.to_list()}
    graph = write_json(ctx, "provenance.json", {
        "declarations": {key: _as_json(each) for key, each in declarations.items()},
        "declared": {
            subject: [each.key for each in item.declarations]
            for item in declared
            for subject in [origin(item.label)] + [file.path for file in item.files]
        },
        "given_licenses": {file.path: key for file, key in given.items()},
        "linked": {
            binary.file.path: sorted({key: None for part in binary.parts.to_list() for key in part.keys}) + [each.key for each in compiler]
            for binary in depset(transitive = [info.binaries for info in infos]).to_list()
        },
        "placed": sorted({origin(entry.label): None for entry in placed if entry.label.workspace_name or entry.label != entry.file.owner}),
    })
    fragment, report = scratch_file(ctx, "sbom.fragment"), scratch_file(ctx, "sbom.json")
    run(
        ctx,
        "sbom",
        arguments = {
            "fragment": fragment.path,
            "graph": graph.path,
            "plans": [plan.path for plan in plans],
            "project": project.path,
            "reads_binaries": not compiler,
            "report": report.path,
        },
        inputs = [graph, project] + plans + given.keys() + ([] if compiler else binaries) + [file for each in declarations.values() for file in each.files],
        outputs = [fragment, report],
        progress = "Writing the SBOM",
    )
    return fragment, report
