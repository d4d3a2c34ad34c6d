"""The aspect that walks the build graph and collects the files that belong in a wheel.

It recognises a rule by its kind and its attributes, so that Bazel's built-in rules and those of
rules_cc and rules_python are all read in the same way. contents_info.bzl describes the result.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo")
load(":contents_info.bzl", "ContentsInfo", "bundle", "contents_info", "listed", "with_files", "with_imports")
load(":cython.bzl", "CythonInfo")
load(":edges.bzl", "COPY_EDGES", "EDGES", "LINK_EDGES", "library_files", "shared_outputs", "targets_in")
load(":limited_api.bzl", "LimitedDepsInfo")
load(":paths.bzl", "is_shared_library", "is_solib_link", "normalize", "repository_path")
load(":py_extension.bzl", "PyExtensionInfo")
load(":python_path.bzl", "import_roots", "py_infos")
load(":required_libraries.bzl", "RequiredInfo")

visibility("private")

# A cc_library with this tag may be linked into several binaries without a warning about its state.
_PRIVATE_STATE_TAG = "bazelwheel-private-state"

def _infos(ctx, *attrs):
    return [target[ContentsInfo] for target in targets_in(ctx, *attrs) if ContentsInfo in target]

def _listed_in(ctx, *attrs):
    """Returns the ContentsInfo of everything that is listed in the given attributes.

    All source files are gathered in a single bundle, because a target may have thousands.
    """
    targets = targets_in(ctx, *attrs)
    sources = depset(transitive = [target[DefaultInfo].files for target in targets if ContentsInfo not in target])
    rules = [listed(target) for target in targets if ContentsInfo in target]
    return rules + [contents_info(ctx.label, "group", own = [bundle(ctx.label, sources)])]

def _shipped_bundles(infos):
    """Returns the depsets of bundles that ship when these targets are listed."""
    return [part for info in infos for part in [info.own, info.placed]]

def _with_inherited(ctx, kind, **fields):
    """Returns a ContentsInfo with the given fields, plus what every rule inherits from its dependencies."""
    children = _infos(ctx, *EDGES)
    for name in ["built", "libraries", "links", "required"]:
        fields[name] = depset(fields.get(name, []), transitive = [getattr(child, name) for child in children])
    importable = _infos(ctx, "data", "deps")
    for name in ["distributions", "imports", "programs"]:
        fields[name] = depset(fields.get(name, []), transitive = [getattr(child, name) for child in importable])
    return contents_info(ctx.label, kind, **fields)

def _byte_code_by_source(target):
    """Maps the path of each source to the .pyc file that replaces it, in a library that precompiles with omit_source."""
    compiled = [file for info in py_infos(target) for file in getattr(info, "direct_pyc_files", depset()).to_list()]
    return {file.short_path.removesuffix("c"): file for file in compiled if "/__pycache__/" not in file.path}

def _python_rule(target, ctx):
    # rules_python tags the libraries that come from PyPI. Those are left for pip to install.
    names = [tag.removeprefix("pypi_name=") for tag in ctx.rule.attr.tags if tag.startswith("pypi_name=")]
    if names:
        return contents_info(ctx.label, "python", distributions = names)
    imports = [normalize(repository_path(ctx.label) + "/" + root) for root in getattr(ctx.rule.attr, "imports", [])]
    members = _listed_in(ctx, "data", "deps", "pyi_srcs")
    compiled = _byte_code_by_source(target)
    if compiled:
        files = depset([compiled.get(file.short_path, file) for file in ctx.rule.files.srcs])
        members.append(contents_info(ctx.label, "group", own = [bundle(ctx.label, files)]))
    else:
        members += _listed_in(ctx, "srcs")

    # Other Python libraries keep their own import roots. All other files take this library's roots.
    own_bundles = depset(transitive = _shipped_bundles([info for info in members if info.kind != "python"]))
    return _with_inherited(
        ctx,
        "python",
        imports = imports,
        own = [with_imports(each, imports) for each in own_bundles.to_list()],
        placed = depset(transitive = _shipped_bundles([info for info in members if info.kind == "python"])),
        programs = [ctx.label] if ctx.rule.kind.endswith("py_binary") else [],
    )

def _py_package(target, ctx):
    """Returns those files of a py_package's deps that its `packages` select. They keep their import roots."""
    chosen = {file: None for file in target[DefaultInfo].files.to_list()}
    bundles = depset(transitive = _shipped_bundles(_listed_in(ctx, "deps"))).to_list()
    return _with_inherited(ctx, "python", own = [with_files(each, [file for file in each.files.to_list() if file in chosen]) for each in bundles])

def _is_generated_from_proto(file):
    """Returns whether a file is a generated module, other than those that the protobuf distribution already has."""
    return "_pb2" in file.basename and not (file.owner.workspace_name and "/google/protobuf/" in file.short_path)

def _py_proto_library(target, ctx):
    """Returns only the generated modules of a Python proto library.

    Such a rule also brings protobuf's runtime, which would overwrite the one that pip installs.
    """
    parts = [getattr(info, name, depset()) for info in py_infos(target) for name in ["transitive_pyi_files", "transitive_sources"]]
    files = [file for file in depset(transitive = parts).to_list() if _is_generated_from_proto(file)]
    imports = import_roots(ctx, [target])
    return _with_inherited(ctx, "group", distributions = ["protobuf"], own = [bundle(ctx.label, depset(files), imports)])

def _native_data(ctx):
    """Returns the bundles that a C++ target needs at run time: its own `data`, and that of what it links to."""
    linked_against = _infos(ctx, "dynamic_deps", "shared_library", "srcs", *LINK_EDGES)
    return depset(transitive = _shipped_bundles(_listed_in(ctx, "data")) + [info.placed for info in linked_against])

def _static_libraries(ctx):
    return [info.static for info in _infos(ctx, *LINK_EDGES)]

def _cc_binary(target, ctx):
    outputs = target[DefaultInfo].files
    runfiles = target[DefaultInfo].default_runfiles.files.to_list()
    shared = [file for file in outputs.to_list() if is_shared_library(file)]
    archives = depset(transitive = _static_libraries(ctx))
    return _with_inherited(
        ctx,
        "binary",
        built = outputs.to_list(),
        libraries = shared + [file for file in runfiles if is_solib_link(file)],
        links = [struct(file = file, label = ctx.label, archives = archives) for file in shared],
        own = [bundle(ctx.label, outputs, library = ctx.rule.kind == "cc_shared_library")],
        placed = _native_data(ctx),
    )

def _cc_library(target, ctx):
    shared, code = library_files(target, ctx)
    may_hold_state = code and _PRIVATE_STATE_TAG not in ctx.rule.attr.tags
    archive = [struct(label = ctx.label, files = tuple(code))] if may_hold_state else []
    return _with_inherited(
        ctx,
        "library",
        libraries = shared,
        own = [bundle(ctx.label, depset(shared), library = True)],
        placed = _native_data(ctx),
        static = depset(archive, transitive = _static_libraries(ctx)),
    )

def _filegroup(ctx):
    members = _listed_in(ctx, "srcs")
    return _with_inherited(
        ctx,
        "group",
        imports = depset(transitive = [info.imports for info in members]).to_list(),
        own = depset(transitive = [info.own for info in members]),
        placed = depset(transitive = [info.placed for info in members] + _shipped_bundles(_listed_in(ctx, "data"))),
    )

def _copy_of_binary(target, ctx, originals):
    """Returns the contents of a rule that copies a cc_binary to another name.

    py_extension, pybind_extension and nanobind_extension do so to give a binary the name of its module.
    """
    files = target[DefaultInfo].files
    extension = target[PyExtensionInfo] if PyExtensionInfo in target else None
    return _with_inherited(
        ctx,
        "binary",
        built = [file for file in files.to_list() if not file.is_source],
        own = [bundle(ctx.label, files, extension = extension)],
        placed = depset(transitive = [info.placed for info in originals] + _shipped_bundles(_listed_in(ctx, "data"))),
    )

def _custom_rule(target, ctx):
    """Returns the contents of any other rule, judged by its outputs, runfiles and providers."""
    default, imports = target[DefaultInfo], import_roots(ctx, [target])
    sources = [part for info in py_infos(target) for part in [info.transitive_sources, getattr(info, "direct_pyi_files", depset())]]
    own = [bundle(ctx.label, depset(transitive = [default.files] + sources), imports)]
    runfiles = default.default_runfiles.files if default.default_runfiles else depset()
    at_run_time = [bundle(ctx.label, runfiles, imports, incidental = True)]
    if CcInfo in target:
        return _with_inherited(ctx, "library", own = own, placed = at_run_time, static = depset(transitive = _static_libraries(ctx)))
    originals = [info for info in _infos(ctx, "deps", *COPY_EDGES) if info.kind == "binary"]
    copies = shared_outputs(target) if originals else []
    needed = depset(transitive = [info.placed for info in originals if copies])
    return _with_inherited(ctx, "group", built = copies, imports = imports, own = own + at_run_time, placed = needed)

def _contents_impl(target, ctx):
    kind = ctx.rule.kind

    # Older versions of rules_python wrap a py_binary in _transition_py_binary to set its Python version.
    if kind in ["_transition_py_binary", "py_binary", "py_library"]:
        return _python_rule(target, ctx)
    if kind == "py_package":
        return _py_package(target, ctx)
    if kind == "proto_library":
        return contents_info(ctx.label, "proto", own = [bundle(ctx.label, target[DefaultInfo].files)])
    if py_infos(target) and [info for info in _infos(ctx, "deps", "srcs") if info.kind == "proto"]:
        return _py_proto_library(target, ctx)
    if kind in ["cc_binary", "cc_shared_library"]:
        return _cc_binary(target, ctx)
    if kind in ["cc_import", "cc_library"] or LimitedDepsInfo in target:
        return _cc_library(target, ctx)
    if RequiredInfo in target:
        return contents_info(ctx.label, "library", required = target[RequiredInfo].libraries)
    if CythonInfo in target:
        return _with_inherited(ctx, "library", placed = _native_data(ctx))
    if kind == "filegroup" and not ctx.rule.attr.output_group:
        return _filegroup(ctx)
    originals = [info for info in _infos(ctx, "src", "srcs") if info.kind == "binary"]
    return _copy_of_binary(target, ctx, originals) if originals else _custom_rule(target, ctx)

contents = aspect(
    implementation = _contents_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES,
    provides = [ContentsInfo],
)
