"""Declares the actions that make the symbol bundle, and the action that checks the size of the debug info."""

load(":debug_inputs.bzl", "DebugInputsInfo")
load(":edges.bzl", "shipped_targets")
load(":paths.bzl", "origin")
load(":tools.bzl", "run", "scratch_file")

visibility("private")

def _collected(ctx, field):
    """Returns one field of DebugInputsInfo as a list, gathered from all the targets that ship."""
    infos = [target[DebugInputsInfo] for target in shipped_targets(ctx) if DebugInputsInfo in target]
    return depset(transitive = [getattr(info, field) for info in infos]).to_list()

def _pack_binaries(ctx, group, plan, compression):
    fragment, report = [scratch_file(ctx, group.name + suffix) for suffix in [".symbols.fragment", ".symbols.json"]]
    run(
        ctx,
        "pack_symbols",
        arguments = {"compression": compression.path, "fragment": fragment.path, "plan": plan.path, "report": report.path},
        inputs = group.files + group.debug_files + [plan, compression],
        outputs = [fragment, report],
        progress = "Compressing the symbols of " + group.files[0].basename.replace("%", "_"),
    )
    return struct(fragment = fragment, report = report)

def _pack_sources(ctx, compression):
    sources, split_dwarf = _collected(ctx, "sources"), _collected(ctx, "split_dwarf")
    templates = _collected(ctx, "templates")
    fragment = scratch_file(ctx, "sources.fragment")
    run(
        ctx,
        "pack_sources",
        arguments = {
            "compression": compression.path,
            "fragment": fragment.path,
            "sources": [file.path for file in sources],
            "split_dwarf": [file.path for file in split_dwarf],
            "templates": [file.path for file in templates],
        },
        inputs = sources + split_dwarf + templates + [compression],
        outputs = [fragment],
        progress = "Compressing the sources",
    )
    return fragment

def bundle_symbols(ctx, groups, plans, metadata, audit):
    """Declares the actions that pack the wheel's debug info and sources into its symbol bundle.

    Args:
      ctx: The context of the build_pip_package rule.
      groups: The groups of files that may hold binaries, from `group_files`.
      plans: The plan file of each group, by the group's name, from `link`.
      metadata: The result of `read_metadata`.
      audit: The file that holds the wheel's tags.

    Returns:
      A dict of output groups. If this build links no binary, it has only an empty `symbols` group.
    """
    packed = [
        _pack_binaries(ctx, group, plans[group.name], metadata.compression)
        for group in groups
        if [entry for entry in group.entries if "built" in entry]
    ]
    if not packed:
        return {"symbols": depset()}
    fragments = [each.fragment for each in packed] + [_pack_sources(ctx, metadata.compression)]
    reports = [each.report for each in packed]
    directory, notes = ctx.actions.declare_directory(ctx.label.name + ".symbols"), scratch_file(ctx, "symbols_notes.txt")
    run(
        ctx,
        "bundle",
        arguments = {
            "audit": audit.path,
            "directory": directory.path,
            "epoch": ctx.file._epoch.path,
            "fragments": [file.path for file in fragments],
            "notes": notes.path,
            "project": metadata.project.path,
            "reports": [file.path for file in reports],
        },
        inputs = [audit, ctx.file._epoch, metadata.project] + fragments + reports,
        outputs = [directory, notes],
        progress = "Writing the symbol bundle",
    )
    return {"bazelwheel_symbols_notes": depset([notes]), "symbols": depset([directory])}

def watch_debug_size(ctx):
    """Declares the action that looks for debug sections that are near the size limit of 32-bit DWARF.

    Args:
      ctx: The context of the build_pip_package rule.

    Returns:
      A list that holds the action's report file, or an empty list if there is no binary to measure.
    """
    links = _collected(ctx, "links")
    if not links:
        return []
    report = scratch_file(ctx, "debug_size.json")
    objects = {link: link.objects.to_list() for link in links}
    run(
        ctx,
        "debug_size",
        arguments = {
            "links": [
                {
                    "binary": link.file.path,
                    "objects": {origin(each.label): [file.path for file in each.files] for each in objects[link]},
                    "target": origin(link.label),
                }
                for link in links
            ],
            "report": report.path,
        },
        inputs = [link.file for link in links] + [file for link in links for each in objects[link] for file in each.files],
        outputs = [report],
        progress = "Measuring the debug info",
    )
    return [report]
