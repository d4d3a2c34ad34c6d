"""The actions of build_pip_package. docs/architecture.md has a picture of them."""

load(":paths.bzl", "below", "origin")
load(":python_headers.bzl", "headers_by_binary")
load(":target_python.bzl", "PythonInfo")
load(":tools.bzl", "run", "scratch_file")
load(":versions.bzl", "python_abi")

visibility("private")

def project_files(ctx, more = []):
    """What an action needs to read pyproject.toml and the files that it names.

    Args:
      ctx: Of a rule with the attributes `pyproject` and `data`.
      more: Files to add to `data`.

    Returns:
      A struct with the action's `arguments` and `inputs`.
    """
    folder = ctx.file.pyproject.short_path.rpartition("/")[0]
    data = more + ctx.files.data
    arguments = {
        "data": {below(file.short_path, folder) or file.basename: file.path for file in data},
        "pyproject": ctx.file.pyproject.path,
        "stamp": ctx.info_file.path,
    }
    return struct(arguments = arguments, inputs = [ctx.file.pyproject, ctx.info_file] + data)

def read_metadata(ctx, bases):
    """Splits pyproject.toml by reader, so that a new version, say, disturbs only the last actions.

    Args:
      ctx: Of a build_pip_package rule.
      bases: The WheelInfo of each of its bases.

    Returns:
      A struct of the parts.
    """
    outputs = {name: scratch_file(ctx, name) for name in ["compression", "fragment", "link_settings", "project"]}
    outputs["prepared"] = ctx.actions.declare_directory(ctx.label.name + ".parts/prepared")
    folder = ctx.file.pyproject.short_path.rpartition("/")[0]
    project = project_files(ctx, [file for file in ctx.files.usual_licenses if file.short_path.rpartition("/")[0] == folder])
    run(
        ctx,
        "metadata",
        arguments = project.arguments | {key: file.path for key, file in outputs.items()} | {
            "bases": [base.project.path for base in bases],
            "debug": ctx.var["COMPILATION_MODE"] == "dbg",
            "variant": {"distribution": ctx.attr.distribution, "extra_requires": ctx.attr.extra_requires, "requires": ctx.attr.requires},
        },
        inputs = project.inputs + [base.project for base in bases],
        outputs = outputs.values(),
        progress = "Reading the metadata",
    )
    return struct(**outputs)

def link(ctx, groups, manifests, settings, bases):
    """Declares the action that decides where libraries go, and audits the result.

    Args:
      ctx: Of a build_pip_package rule.
      groups: Those that may hold binaries.
      manifests: The manifest of each group, by name.
      settings: The file with the settings that bear on linking.
      bases: The WheelInfo of each of the wheel's bases.

    Returns:
      The file with the tags, and each group's plan: its manifest, with the linking decided.
    """
    plans = {group.name: scratch_file(ctx, group.name + ".plan.json") for group in groups}
    audit = scratch_file(ctx, "audit.json")
    python, registered = ctx.attr._python[PythonInfo], ctx.attr._registered_python[PythonInfo]
    headers = headers_by_binary(ctx)
    run(
        ctx,
        "link",
        arguments = {
            "abi": ctx.attr.abi,
            "audit": audit.path,
            "base_plans": [plan.path for base in bases for plan in base.plans],
            "plans": {manifests[name].path: plan.path for name, plan in plans.items()},
            "python": {
                "abi": python_abi(python.version),
                "headers": {binary.path: [file.path for file in files] for binary, files in headers.items()},
                "is_demanded": python.is_demanded,
                "registered": registered.version and python_abi(registered.version),
            },
            "settings": settings.path,
            "system": "linux",
        },
        inputs = [settings] +
                 [file for files in headers.values() for file in files] +
                 [file for group in groups for file in group.files + [manifests[group.name]]] +
                 [file for base in bases for file in base.plans + base.planned],
        outputs = [audit] + plans.values(),
        progress = "Auditing the binaries",
    )
    return audit, plans

def pack(ctx, group, manifest, compression, compiler):
    fragment = scratch_file(ctx, group.name + ".fragment")
    strips = any(["strip" in entry for entry in group.entries])
    run(
        ctx,
        "pack",
        arguments = {
            "compression": compression.path,
            "fragment": fragment.path,
            "manifest": manifest.path,
            "strip": compiler.strip if strips else None,
        },
        inputs = group.files + [manifest, compression] + (compiler.files if strips else []),
        outputs = [fragment],
        progress = "Compressing " + group.files[0].basename.replace("%", "_"),
    )
    return fragment

def find_copied_state(ctx, graph):
    """Examines the libraries that several shared objects link statically.

    Args:
      ctx: Of a build_pip_package rule.
      graph: The merged ContentsInfo.

    Returns:
      A list of reports.
    """
    users = {}
    for link in graph.links.to_list():
        for archive in link.archives.to_list():
            users.setdefault(archive, []).append(link)
    shared = {archive: links for archive, links in users.items() if len(links) > 1}
    if not shared:
        return []
    report = scratch_file(ctx, "copied_state.json")
    run(
        ctx,
        "copied_state",
        arguments = {
            "libraries": [
                {
                    "objects": [file.path for file in archive.files],
                    "target": origin(archive.label),
                    "users": {origin(link.label).removesuffix(".linked.so"): link.file.path for link in links},
                }
                for archive, links in shared.items()
            ],
            "report": report.path,
            "system": "linux",
        },
        inputs = [file for archive, links in shared.items() for file in list(archive.files) + [link.file for link in links]],
        outputs = [report],
        progress = "Looking for copied global state",
    )
    return [report]

def assemble(ctx, project, audit, fragments, dist_info, reports, bases, dependencies, distributions):
    directory = ctx.actions.declare_directory(ctx.label.name + ".dist")
    notes, listing = scratch_file(ctx, "notes.txt"), scratch_file(ctx, "listing.json")
    run(
        ctx,
        "assemble",
        arguments = {
            "audit": audit.path,
            "bases": [base.listing.path for base in bases],
            "dependencies": dependencies.path,
            "directory": directory.path,
            "distributions": distributions,
            "dist_info": [fragment.path for fragment in dist_info],
            "epoch": ctx.file._epoch.path,
            "fragments": [fragment.path for fragment in fragments],
            "listing": listing.path,
            "notes": notes.path,
            "project": project.path,
            "reports": [report.path for report in reports],
        },
        inputs = [project, audit, dependencies, ctx.file._epoch] + fragments + dist_info + reports + [base.listing for base in bases],
        outputs = [directory, notes, listing],
        progress = "Writing the wheel",
    )
    return struct(directory = directory, listing = listing, notes = notes)
