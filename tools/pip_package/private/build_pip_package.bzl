"""The rule that makes a wheel."""

load(":action_toolchains.bzl", "PACKAGING_TOOLCHAIN")
load(":compiler.bzl", "CC_TOOLCHAIN_TYPE", "describe_compiler")
load(":contents.bzl", "contents")
load(":contents_info.bzl", "listed", "merge")
load(":debug_inputs.bzl", "debug_inputs")
load(":dependencies.bzl", "dependencies", "write_dependencies")
load(":groups.bzl", "group_files")
load(":paths.bzl", "is_shared_library", "shell_quote")
load(":placement.bzl", "place")
load(":provenance.bzl", "provenance")
load(":python_headers.bzl", "python_headers")
load(":relinking.bzl", "further_results", "relinking")
load(":sbom.bzl", "write_sbom")
load(":steps.bzl", "assemble", "find_copied_state", "link", "pack", "read_metadata")
load(":symbols.bzl", "bundle_symbols", "watch_debug_size")
load(":tools.bzl", "TOOL_ATTRS", "write_json")

visibility("//tools/pip_package")

WheelInfo = provider(
    "A built wheel, and what its plugins need to know of it.",
    fields = {
        "bases": "The WheelInfo of each wheel that this one is a plugin of, directly or not.",
        "directory": "The directory that holds the wheel and nothing else.",
        "further": "The files that it takes in place of its binaries, as `further_results` returns them.",
        "listing": "A file that lists its contents.",
        "placed": "The files that ship whatever linking decides, as `place` returns them.",
        "planned": "The input files that `plans` refer to.",
        "plans": "The files that say where its binaries lie in the wheel.",
        "project": "A file with its name and version.",
    },
)

_ASPECTS = [contents, debug_inputs, dependencies, python_headers, provenance, relinking]
_MANIFEST_FORMAT = 1

def _libraries_to_graft(ctx, target):
    info = listed(target)
    files = depset(transitive = [bundle.files for bundle in info.own.to_list()] + [info.libraries])
    libraries = [file for file in files.to_list() if is_shared_library(file)]
    if not libraries:
        fail("{}: {} in `graft` has no shared library. Name a .so, .dylib or .dll file, or a target that has one.".format(
            ctx.label,
            target.label,
        ))
    return libraries

def _groups(ctx, graph, placed, compiler, further):
    built = depset(transitive = [graph.built, merge(ctx.label, ctx.attr.graft).built])
    return group_files(
        placed = placed,
        libraries = graph.libraries.to_list(),
        grafts = depset([file for target in ctx.attr.graft for file in _libraries_to_graft(ctx, target)]).to_list(),
        toolchain_libraries = compiler.libraries,
        executables = {file: None for file in ctx.files.executables},
        built = {file: None for file in built.to_list()},
        strips = bool(compiler.strip) and ctx.var["COMPILATION_MODE"] == "opt",
        further = further,
    )

def _target_system(ctx):
    """Returns the name of the member of `Platform` that the steps are to use."""
    for constraint, name in [(ctx.attr._musl, "musl")] + ctx.attr._systems.items():
        if ctx.target_platform_has_constraint(constraint[platform_common.ConstraintValueInfo]):
            return name
    fail("{}: the target platform is none of Linux, macOS and Windows, for which bazelwheel builds wheels.".format(ctx.label))

def _build_pip_package_impl(ctx):
    system = _target_system(ctx)
    bases = ctx.attr.base[WheelInfo].bases + [ctx.attr.base[WheelInfo]] if ctx.attr.base else []
    graph, placed = place(ctx, elsewhere = {entry.file: None for base in bases for entry in base.placed})
    compiler = describe_compiler(ctx, is_used = graph.built or ctx.attr.graft)
    further = further_results(ctx, placed, [base.further for base in bases])
    groups = _groups(ctx, graph, placed, compiler, further)
    manifests = {
        group.name: write_json(ctx, group.name + ".json", {"entries": group.entries, "format": _MANIFEST_FORMAT})
        for group in groups
    }
    metadata = read_metadata(ctx, bases)
    native_groups = [group for group in groups if group.may_be_native]
    audit, plans = link(ctx, system, native_groups, manifests, metadata.link_settings, bases, placed, graph.required.to_list())
    fragments = [
        pack(ctx, system, group, plans.get(group.name, manifests[group.name]), metadata.compression, compiler)
        for group in groups
    ]
    built = [file for group in native_groups for file, entry in zip(group.files, group.entries) if "built" in entry]
    sbom, sbom_report = write_sbom(ctx, placed, plans.values(), metadata.project, compiler.files, built + compiler.libraries)
    reports = find_copied_state(ctx, system, graph) + watch_debug_size(ctx) + [sbom_report]
    wheel = assemble(ctx, metadata.project, audit, fragments, [metadata.fragment, sbom], reports, bases, write_dependencies(ctx), graph.distributions.to_list())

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
            further = further,
            listing = wheel.listing,
            placed = placed,
            planned = [file for group in native_groups for file in group.files],
            plans = plans.values(),
            project = metadata.project,
        ),
    ]

build_pip_package = rule(
    implementation = _build_pip_package_impl,
    doc = "Builds a wheel. The output is a directory that holds it, and `bazel run :NAME -- DIR` copies it to DIR. The output group `symbols` is a directory with its symbol bundle.",
    attrs = TOOL_ATTRS | {
        "abi": attr.string(doc = 'The ABI that prebuilt extension modules were compiled for, such as `"cp39-abi3"` or `"cp312"`. Plain `"abi3"` means the target Python and newer.'),
        "base": attr.label(providers = [WheelInfo], doc = "The wheel that this one is a plugin of, if any."),
        "cxx_runtime": attr.string(
            default = "auto",
            doc = 'How the binaries get the C++ library of a provisioned compiler. With `"static"` each has its own copy, and with `"shared"` the wheel ships one for all. The default is `"shared"` for several C++ binaries and for a plugin of such a wheel.',
            values = ["auto", "shared", "static"],
        ),
        "data": attr.label_list(allow_files = True, doc = "The files that `pyproject.toml` names, such as the readme, licences and a version file. It refers to a file from outside its own folder by the base name alone."),
        "data_files": attr.label_keyed_string_dict(
            allow_files = True,
            aspects = _ASPECTS,
            doc = "Like `files`, but for what is installed outside site-packages. Each path starts with `scripts/`, `headers/` or `data/`.",
        ),
        "deps": attr.label_list(allow_files = True, aspects = _ASPECTS, doc = "The targets to ship. Their dependencies ship too."),
        "distribution": attr.string(doc = "The wheel's name, in place of the one in `pyproject.toml`."),
        "exclude": attr.string_list(doc = 'Files and folders to leave out, by their path in the wheel, such as `"absl"` or `"demo/tests"`.'),
        "executables": attr.label_list(allow_files = True, aspects = _ASPECTS, doc = "Targets to ship as files that are executable once installed."),
        "extra_requires": attr.string_list_dict(doc = "For each extra, requirements to add to those of `pyproject.toml`."),
        "files": attr.label_keyed_string_dict(
            allow_files = True,
            aspects = _ASPECTS,
            doc = "Maps a target to its path in the wheel, in place of the default one. A path that ends with `/` is a folder to put it in.",
        ),
        "graft": attr.label_list(
            allow_files = True,
            aspects = _ASPECTS,
            doc = "Shared libraries to copy into the wheel if a binary needs them. Each gets a hash in its name, so that it cannot clash with another wheel's copy.",
        ),
        "pyproject": attr.label(allow_single_file = True, mandatory = True, doc = "The project's `pyproject.toml`."),
        "requires": attr.string_list(doc = "Requirements to add to those of `pyproject.toml`."),
        "strip_prefix": attr.string(doc = "A folder, relative to `pyproject.toml`, to remove from the start of paths in the wheel, such as `src`. It may also be a list of folders."),
        # The macro in wheel_macro.bzl fills in `strip_prefixes` and `usual_licenses`.
        "strip_prefixes": attr.string_list(),
        "third_party_licenses": attr.label_keyed_string_dict(
            allow_files = True,
            doc = 'Maps a licence file to the library that it covers, such as `"@zlib"` or `"//third_party:zlib"`.',
        ),
        "usual_licenses": attr.label_list(allow_files = True),
        "_copy_wheel": attr.label(default = ":copy_wheel.sh.tpl", allow_single_file = True),
        "_epoch": attr.label(default = "@bazelwheel_epoch//:epoch.txt", allow_single_file = True),
        "_musl": attr.label(default = "//tools/pip_package/platforms:musl"),
        "_systems": attr.label_keyed_string_dict(default = {"@platforms//os:" + name: name for name in ["linux", "macos", "windows"]}),
        "_python": attr.label(default = "//tools/pip_package/config:target_python"),
        "_registered_python": attr.label(default = "//tools/pip_package/config:registered_python"),
    },
    executable = True,
    fragments = ["cpp"],
    toolchains = [PACKAGING_TOOLCHAIN, config_common.toolchain_type(CC_TOOLCHAIN_TYPE, mandatory = False)],
)
