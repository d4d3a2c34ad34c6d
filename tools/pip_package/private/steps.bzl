"""Declares the main actions of build_pip_package. docs/architecture.md has a picture of them."""

load(":paths.bzl", "below", "origin")
load(":python_headers.bzl", "headers_by_binary")
load(":target_python.bzl", "PythonInfo")
load(":tools.bzl", "run", "scratch_file")
load(":versions.bzl", "python_abi")

visibility("private")

def project_files(ctx, more = []):
    """Gathers what an action needs to read pyproject.toml and the files that it names.

    Args:
      ctx: The context of a rule with the attributes `pyproject` and `data`.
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
    """Declares the action that reads pyproject.toml.

    It writes one file for each later step. So a change of the version alone, for example, leaves
    the steps that link and compress cached.

    Args:
      ctx: The context of a build_pip_package rule.
      bases: The WheelInfo of each wheel that this one is a plugin of.

    Returns:
      A struct of those files.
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

def link(ctx, system, groups, manifests, settings, bases, placed, required):
    """Declares the action that decides where libraries go, and audits the result.

    Args:
      ctx: The context of a build_pip_package rule.
      system: The name of the target's operating system.
      groups: The groups of files that may hold binaries.
      manifests: The manifest of each group, by name.
      settings: The file with the settings that bear on linking.
      bases: The WheelInfo of each wheel that this one is a plugin of.
      placed: The files that ship whatever linking decides, as `place` returns them.
      required: The libraries that required wheels install, as in ContentsInfo.

    Returns:
      The file with the wheel's tags, and each group's plan by its name. A plan is the group's
      manifest with the decisions of linking added.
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
            # Listing these makes a new package run this action again, so only a wheel that needs them does.
            "packages": [entry.path.removesuffix("/__init__.py") for entry in placed if (entry.path or "").endswith("/__init__.py")] if system == "windows" or required else [],
            "plans": {manifests[name].path: plan.path for name, plan in plans.items()},
            "python": {
                "abi": python_abi(python.version),
                "headers": {binary.path: [file.path for file in files] for binary, files in headers.items()},
                "is_demanded": python.is_demanded,
                "registered": registered.version and python_abi(registered.version),
            },
            "required": [{"path": each.path, "pin": each.pin, "source": each.file.path} for each in required],
            "settings": settings.path,
            "system": system,
        },
        inputs = [settings] + [each.file for each in required] +
                 [file for files in headers.values() for file in files] +
                 [file for group in groups for file in group.files + [manifests[group.name]]] +
                 [file for base in bases for file in base.plans + base.planned],
        outputs = [audit] + plans.values(),
        progress = "Auditing the binaries",
    )
    return audit, plans

def pack(ctx, system, group, manifest, compression, compiler):
    """Declares the action that strips, patches and compresses one group of files.

    Args:
      ctx: The context of a build_pip_package rule.
      system: The name of the target's operating system.
      group: The group of files.
      manifest: The group's plan, or its manifest if it holds no binaries.
      compression: The file that names the compression preset.
      compiler: The result of `describe_compiler`.

    Returns:
      The fragment, which is a file of compressed data for `assemble` to copy.
    """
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
            "system": system,
        },
        inputs = group.files + [manifest, compression] + (compiler.files if strips else []),
        outputs = [fragment],
        progress = "Compressing " + group.files[0].basename.replace("%", "_"),
    )
    return fragment

def find_copied_state(ctx, system, graph):
    """Declares the action that warns of global variables which several binaries each have a copy of.

    Args:
      ctx: The context of a build_pip_package rule.
      system: The name of the target's operating system.
      graph: The merged ContentsInfo of all that ships.

    Returns:
      A list with its report. It is empty if no library is linked statically into two binaries.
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
            "system": system,
        },
        inputs = [file for archive, links in shared.items() for file in list(archive.files) + [link.file for link in links]],
        outputs = [report],
        progress = "Looking for copied global state",
    )
    return [report]

def assemble(ctx, project, audit, fragments, dist_info, reports, bases, dependencies, distributions):
    """Declares the action that joins the fragments into the wheel.

    Args:
      ctx: The context of a build_pip_package rule.
      project: The file with the wheel's name and version.
      audit: The file with the wheel's tags.
      fragments: The fragments of the packed groups.
      dist_info: The fragments that go in the dist-info folder.
      reports: The files with the warnings of earlier actions.
      bases: The WheelInfo of each wheel that this one is a plugin of.
      dependencies: The file with the dependency graph, for `bazelwheel inspect --why`.
      distributions: The PyPI distributions that the shipped targets depend on.

    Returns:
      A struct with the wheel's `directory`, the `listing` of its files, and its warnings as `notes`.
    """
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
