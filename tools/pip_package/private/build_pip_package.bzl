"""The rule that makes a wheel. docs/architecture.md has a picture of its actions."""

load(":choice_flag.bzl", "ChoiceInfo")
load(":contents.bzl", "contents")
load(":contents_info.bzl", "listed", "merge")
load(":groups.bzl", "group_files", "origin")
load(":paths.bzl", "below", "is_shared_library", "shell_quote")
load(":placement.bzl", "place")
load(":tools.bzl", "TOOL_ATTRS", "run", "scratch_file", "write_json")
load(":versions.bzl", "python_abi")

visibility("//tools/pip_package")

WheelInfo = provider("A built wheel.", fields = {"directory": "Holds the wheel and nothing else."})

_CC_TOOLCHAIN = "@bazel_tools//tools/cpp:toolchain_type"
_MANIFEST_FORMAT = 1

# Run-time libraries of a compiler that manylinux does not supply.
_COMPILER_LIBRARIES = "atomic c++ c++abi gfortran gomp omp quadmath unwind".split(" ")

def _cc_toolchain(ctx):
    toolchain = ctx.toolchains[_CC_TOOLCHAIN]
    return getattr(toolchain, "cc", toolchain)

def _toolchain_libraries(cc_toolchain):
    return [
        file
        for file in cc_toolchain.all_files.to_list()
        if ".so." in file.basename and file.basename.partition(".")[0].removeprefix("lib") in _COMPILER_LIBRARIES
    ]

def _stripper_files(cc_toolchain):
    """Starlark is given only all of a toolchain's files, most of which are headers."""
    return [file for file in cc_toolchain.all_files.to_list() if "/include/" not in file.path]

def _graftable(ctx, target):
    info = listed(target)
    files = depset(transitive = [bundle.files for bundle in info.own.to_list()] + [info.libraries])
    libraries = [file for file in files.to_list() if is_shared_library(file)]
    if not libraries:
        fail("{}: {} in `graft` has no shared library. Name a .so file, or a target that has one.".format(
            ctx.label,
            target.label,
        ))
    return libraries

def _groups(ctx, graph, placed):
    cc_toolchain = _cc_toolchain(ctx)
    strips = cc_toolchain and ctx.var["COMPILATION_MODE"] == "opt"
    built = depset(transitive = [graph.built, merge(ctx.label, ctx.attr.graft).built])
    return group_files(
        placed = placed,
        libraries = graph.libraries.to_list(),
        grafts = depset([file for target in ctx.attr.graft for file in _graftable(ctx, target)]).to_list(),
        toolchain_libraries = _toolchain_libraries(cc_toolchain) if cc_toolchain and graph.built else [],
        executables = {file: None for file in ctx.files.executables},
        to_strip = {file: None for file in built.to_list() if strips},
    )

def _read_metadata(ctx):
    """Splits pyproject.toml by reader, so that a new version, say, disturbs only the last action."""
    outputs = {name: scratch_file(ctx, name) for name in ["compression", "fragment", "link_settings", "project"]}
    folder = ctx.file.pyproject.short_path.rpartition("/")[0]
    run(
        ctx,
        "metadata",
        arguments = {key: file.path for key, file in outputs.items()} | {
            "data": {below(file.short_path, folder) or file.basename: file.path for file in ctx.files.data},
            "debug": ctx.var["COMPILATION_MODE"] == "dbg",
            "pyproject": ctx.file.pyproject.path,
            "stamp": ctx.info_file.path,
        },
        inputs = [ctx.file.pyproject, ctx.info_file] + ctx.files.data,
        outputs = outputs.values(),
        progress = "Reading the metadata",
    )
    return struct(**outputs)

def _link(ctx, groups, manifests, settings):
    """Returns the audit, and for each group a manifest that says how to relink its binaries."""
    plans = {group.name: scratch_file(ctx, group.name + ".plan.json") for group in groups}
    audit = scratch_file(ctx, "audit.json")
    run(
        ctx,
        "link",
        arguments = {
            "abi": ctx.attr.abi,
            "audit": audit.path,
            "plans": {manifests[name].path: plan.path for name, plan in plans.items()},
            "python": python_abi(ctx.attr._python[ChoiceInfo].value),
            "settings": settings.path,
        },
        inputs = [settings] + [file for group in groups for file in group.files + [manifests[group.name]]],
        outputs = [audit] + plans.values(),
        progress = "Auditing the binaries",
    )
    return audit, plans

def _pack(ctx, group, manifest, compression):
    fragment = scratch_file(ctx, group.name + ".fragment")
    stripper = _cc_toolchain(ctx) if [entry for entry in group.entries if "strip" in entry] else None
    run(
        ctx,
        "pack",
        arguments = {
            "compression": compression.path,
            "fragment": fragment.path,
            "manifest": manifest.path,
            "strip": stripper and stripper.strip_executable,
        },
        inputs = group.files + [manifest, compression] + (_stripper_files(stripper) if stripper else []),
        outputs = [fragment],
        progress = "Compressing " + group.files[0].basename.replace("%", "_"),
    )
    return fragment

def _find_copied_state(ctx, graph):
    """Returns reports on the libraries that several shared objects link statically."""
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
        },
        inputs = [file for archive, links in shared.items() for file in list(archive.files) + [link.file for link in links]],
        outputs = [report],
        progress = "Looking for copied global state",
    )
    return [report]

def _assemble(ctx, metadata, audit, fragments, reports):
    directory = ctx.actions.declare_directory(ctx.label.name + ".dist")
    notes = scratch_file(ctx, "notes.txt")
    run(
        ctx,
        "assemble",
        arguments = {
            "audit": audit.path,
            "directory": directory.path,
            "dist_info": metadata.fragment.path,
            "epoch": ctx.file._epoch.path,
            "fragments": [fragment.path for fragment in fragments],
            "notes": notes.path,
            "project": metadata.project.path,
            "reports": [report.path for report in reports],
        },
        inputs = [metadata.project, metadata.fragment, audit, ctx.file._epoch] + fragments + reports,
        outputs = [directory, notes],
        progress = "Writing the wheel",
    )
    return directory, notes

def _build_pip_package_impl(ctx):
    graph, placed = place(ctx)
    groups = _groups(ctx, graph, placed)
    manifests = {
        group.name: write_json(ctx, group.name + ".json", {"entries": group.entries, "format": _MANIFEST_FORMAT})
        for group in groups
    }
    metadata = _read_metadata(ctx)
    audit, plans = _link(ctx, [group for group in groups if group.may_be_native], manifests, metadata.link_settings)
    fragments = [_pack(ctx, group, plans.get(group.name, manifests[group.name]), metadata.compression) for group in groups]
    directory, notes = _assemble(ctx, metadata, audit, fragments, _find_copied_state(ctx, graph))

    script = ctx.actions.declare_file(ctx.label.name + ".copy.sh")
    ctx.actions.expand_template(
        template = ctx.file._copy_wheel,
        output = script,
        substitutions = {"@DIRECTORY@": shell_quote(directory.short_path)},
        is_executable = True,
    )
    return [
        DefaultInfo(files = depset([directory]), executable = script, runfiles = ctx.runfiles([directory])),
        OutputGroupInfo(notes = depset([notes])),
        WheelInfo(directory = directory),
    ]

build_pip_package = rule(
    implementation = _build_pip_package_impl,
    doc = "Makes a directory that holds one wheel. `bazel run :NAME -- DIR` copies the wheel to DIR.",
    attrs = TOOL_ATTRS | {
        "abi": attr.string(doc = 'The ABI of prebuilt extensions: "abi3", "cp39-abi3" or "cp312".'),
        "data": attr.label_list(allow_files = True, doc = "Files that pyproject.toml refers to."),
        "deps": attr.label_list(allow_files = True, aspects = [contents], doc = "What ships, transitively."),
        "executables": attr.label_list(allow_files = True, aspects = [contents], doc = "Files that ship executable."),
        "files": attr.label_keyed_string_dict(
            allow_files = True,
            aspects = [contents],
            doc = 'Target → its path in the wheel, or its folder if that ends with "/".',
        ),
        "graft": attr.label_list(
            allow_files = True,
            aspects = [contents],
            doc = "Shared libraries that ship under a hashed name if a binary needs them.",
        ),
        "pyproject": attr.label(allow_single_file = True, mandatory = True),
        "strip_prefix": attr.string(doc = "An import root, relative to pyproject.toml."),
        "_copy_wheel": attr.label(default = ":copy_wheel.sh.tpl", allow_single_file = True),
        "_epoch": attr.label(default = "@bazelwheel_epoch//:epoch.txt", allow_single_file = True),
        "_python": attr.label(default = "//tools/pip_package/config:python"),
    },
    executable = True,
    toolchains = [config_common.toolchain_type(_CC_TOOLCHAIN, mandatory = False)],
)
