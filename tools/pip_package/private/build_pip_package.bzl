"""The rule that makes a wheel."""

load("@bazelwheel_rule_sets//:defs.bzl", "CC_TOOLCHAIN_TYPES")
load(":contents.bzl", "contents")
load(":contents_info.bzl", "listed", "merge")
load(":debug_inputs.bzl", "debug_inputs")
load(":dependencies.bzl", "dependencies", "write_dependencies")
load(":groups.bzl", "group_files")
load(":paths.bzl", "is_shared_library", "shell_quote")
load(":placement.bzl", "place")
load(":provenance.bzl", "provenance")
load(":sbom.bzl", "write_sbom")
load(":steps.bzl", "assemble", "find_copied_state", "link", "pack", "read_metadata")
load(":symbols.bzl", "bundle_symbols", "watch_debug_size")
load(":tools.bzl", "TOOL_ATTRS", "write_json")

visibility("//tools/pip_package")

WheelInfo = provider(
    "A built wheel, and what its plugins need to know of it.",
    fields = {
        "bases": "The WheelInfo of its base, and of that one's bases.",
        "directory": "Holds the wheel and nothing else.",
        "listing": "A file that lists its contents.",
        "placed": "What ships in any case, from `place`.",
        "planned": "The files that `plans` name.",
        "plans": "Files that say where its binaries are.",
        "project": "A file with its name and version.",
    },
)

_ASPECTS = [contents, debug_inputs, dependencies, provenance]
_MANIFEST_FORMAT = 1

# Run-time libraries of a compiler that manylinux does not supply.
_COMPILER_LIBRARIES = "asan atomic c++ c++abi gfortran gomp omp quadmath tsan ubsan unwind".split(" ")

def _cc_toolchain(ctx):
    toolchain = ctx.toolchains[CC_TOOLCHAIN_TYPES[0]] if CC_TOOLCHAIN_TYPES else None
    return getattr(toolchain, "cc", toolchain)

def _tools_and_libraries(cc_toolchain):
    """Starlark is given only all of a toolchain's files, most of which are headers."""
    return [file for file in cc_toolchain.all_files.to_list() if "/include/" not in file.path]

def _toolchain_libraries(toolchain_files):
    return [
        file
        for file in toolchain_files
        if ".so." in file.basename and file.basename.partition(".")[0].removeprefix("lib") in _COMPILER_LIBRARIES
    ]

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

def _groups(ctx, graph, placed, toolchain_files):
    built = depset(transitive = [graph.built, merge(ctx.label, ctx.attr.graft).built])
    return group_files(
        placed = placed,
        libraries = graph.libraries.to_list(),
        grafts = depset([file for target in ctx.attr.graft for file in _graftable(ctx, target)]).to_list(),
        toolchain_libraries = _toolchain_libraries(toolchain_files),
        executables = {file: None for file in ctx.files.executables},
        built = {file: None for file in built.to_list()},
        strips = bool(_cc_toolchain(ctx)) and ctx.var["COMPILATION_MODE"] == "opt",
    )

def _require_linux(ctx):
    if not ctx.target_platform_has_constraint(ctx.attr._linux[platform_common.ConstraintValueInfo]):
        fail("{}: the target platform is not Linux, and bazelwheel builds only manylinux wheels.".format(ctx.label))

def _build_pip_package_impl(ctx):
    _require_linux(ctx)
    bases = ctx.attr.base[WheelInfo].bases + [ctx.attr.base[WheelInfo]] if ctx.attr.base else []
    graph, placed = place(ctx, elsewhere = {entry.file: None for base in bases for entry in base.placed})
    cc_toolchain = _cc_toolchain(ctx)
    toolchain_files = _tools_and_libraries(cc_toolchain) if cc_toolchain and (graph.built or ctx.attr.graft) else []
    groups = _groups(ctx, graph, placed, toolchain_files)
    manifests = {
        group.name: write_json(ctx, group.name + ".json", {"entries": group.entries, "format": _MANIFEST_FORMAT})
        for group in groups
    }
    metadata = read_metadata(ctx, bases)
    native_groups = [group for group in groups if group.may_be_native]
    audit, plans = link(ctx, native_groups, manifests, metadata.link_settings, bases)
    fragments = [
        pack(ctx, group, plans.get(group.name, manifests[group.name]), metadata.compression, cc_toolchain, toolchain_files)
        for group in groups
    ]
    sbom, sbom_report = write_sbom(ctx, placed, plans.values(), metadata.project, toolchain_files)
    reports = find_copied_state(ctx, graph) + watch_debug_size(ctx) + [sbom_report]
    wheel = assemble(ctx, metadata.project, audit, fragments, [metadata.fragment, sbom], reports, bases, write_dependencies(ctx))

    script = ctx.actions.declare_file(ctx.label.name + ".copy.sh")
    ctx.actions.expand_template(
        template = ctx.file._copy_wheel,
        output = script,
        substitutions = {"@DIRECTORY@": shell_quote(wheel.directory.short_path)},
        is_executable = True,
    )
    return [
        DefaultInfo(files = depset([wheel.directory]), executable = script, runfiles = ctx.runfiles([wheel.directory])),
        OutputGroupInfo(
            bazelwheel_listing = depset([wheel.listing]),
            bazelwheel_metadata = depset([metadata.prepared]),
            notes = depset([wheel.notes]),
            **bundle_symbols(ctx, native_groups, plans, metadata, audit)
        ),
        WheelInfo(
            bases = bases,
            directory = wheel.directory,
            listing = wheel.listing,
            placed = placed,
            planned = [file for group in native_groups for file in group.files],
            plans = plans.values(),
            project = metadata.project,
        ),
    ]

build_pip_package = rule(
    implementation = _build_pip_package_impl,
    doc = "Makes a directory that holds one wheel. `bazel run :NAME -- DIR` copies the wheel to DIR. The output group `symbols` is a directory with its symbol bundle.",
    attrs = TOOL_ATTRS | {
        "abi": attr.string(doc = 'The ABI of prebuilt extension modules: `"cp39-abi3"`, `"cp312"`, or `"abi3"` for the target Python and newer.'),
        "base": attr.label(providers = [WheelInfo], doc = "The core wheel, if this one is a plugin of it."),
        "data": attr.label_list(allow_files = True, doc = "Files that `pyproject.toml` names: readme, licences, version file. One from outside its folder goes by its base name."),
        "deps": attr.label_list(allow_files = True, aspects = _ASPECTS, doc = "What ships, followed transitively."),
        "executables": attr.label_list(allow_files = True, aspects = _ASPECTS, doc = "Targets that ship, and are executable once installed."),
        "files": attr.label_keyed_string_dict(
            allow_files = True,
            aspects = _ASPECTS,
            doc = "For each target, its path in the wheel, or its folder if that ends with `/`. It overrides the default place.",
        ),
        "graft": attr.label_list(
            allow_files = True,
            aspects = _ASPECTS,
            doc = "Shared libraries that ship under a hashed name if a binary needs them.",
        ),
        "pyproject": attr.label(allow_single_file = True, mandatory = True, doc = "The project's `pyproject.toml`."),
        "strip_prefix": attr.string(doc = "A further import root, relative to `pyproject.toml`, in whole folder names."),
        "third_party_licenses": attr.label_keyed_string_dict(
            allow_files = True,
            doc = 'Licence file → the library that it covers, as `"@zlib"` or `"//third_party:zlib"`.',
        ),
        "_copy_wheel": attr.label(default = ":copy_wheel.sh.tpl", allow_single_file = True),
        "_epoch": attr.label(default = "@bazelwheel_epoch//:epoch.txt", allow_single_file = True),
        "_linux": attr.label(default = "@platforms//os:linux"),
        "_python": attr.label(default = "//tools/pip_package/config:python"),
    },
    executable = True,
    toolchains = [config_common.toolchain_type(each, mandatory = False) for each in CC_TOOLCHAIN_TYPES],
)
