"""The aspect that asks the graph what belongs in a wheel.

It tells rules apart by kind and attributes, so that it reads the built-in rules and those of
rules_cc and rules_python alike.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "PyInfo")
load(":contents_info.bzl", "ContentsInfo", "bundle", "contents_info", "listed", "with_imports")
load(":edges.bzl", "EDGES", "LINK_EDGES", "library_files", "targets_in")
load(":paths.bzl", "is_shared_library", "is_solib_link", "normalize", "repository_path")
load(":py_extension.bzl", "PyExtensionInfo")

visibility("private")

_PRIVATE_STATE_TAG = "bazelwheel-private-state"

def _infos(ctx, *attrs):
    return [target[ContentsInfo] for target in targets_in(ctx, *attrs) if ContentsInfo in target]

def _listed_in(ctx, *attrs):
    """Source files come as one bundle, since a target may have thousands."""
    targets = targets_in(ctx, *attrs)
    sources = depset(transitive = [target[DefaultInfo].files for target in targets if ContentsInfo not in target])
    rules = [listed(target) for target in targets if ContentsInfo in target]
    return rules + [contents_info(ctx.label, "group", own = [bundle(ctx.label, sources)])]

def _shipping(infos):
    return [part for info in infos for part in [info.own, info.placed]]

def _info(ctx, kind, **fields):
    """Adds what passes along every edge."""
    children = _infos(ctx, *EDGES)
    for name in ["built", "libraries", "links"]:
        fields[name] = depset(fields.get(name, []), transitive = [getattr(child, name) for child in children])
    importable = _infos(ctx, "data", "deps")
    fields["imports"] = depset(fields.get("imports", []), transitive = [child.imports for child in importable])
    return contents_info(ctx.label, kind, **fields)

def _python(ctx):
    if [tag for tag in ctx.rule.attr.tags if tag.startswith("pypi_name=")]:
        return contents_info(ctx.label, "python")  # Another distribution's code: pip installs that.
    imports = [normalize(repository_path(ctx.label) + "/" + root) for root in ctx.rule.attr.imports]
    members = _listed_in(ctx, "data", "deps", "pyi_srcs", "srcs")

    # Other Python libraries have import roots of their own. Everything else takes this one's.
    mine = depset(transitive = _shipping([info for info in members if info.kind != "python"]))
    return _info(
        ctx,
        "python",
        imports = imports,
        own = [with_imports(each, imports) for each in mine.to_list()],
        placed = depset(transitive = _shipping([info for info in members if info.kind == "python"])),
    )

def _native_data(ctx):
    linked_against = _infos(ctx, "dynamic_deps", "shared_library", "srcs", *LINK_EDGES)
    return depset(transitive = _shipping(_listed_in(ctx, "data")) + [info.placed for info in linked_against])

def _static(ctx):
    return [info.static for info in _infos(ctx, *LINK_EDGES)]

def _binary(target, ctx):
    outputs = target[DefaultInfo].files
    runfiles = target[DefaultInfo].default_runfiles.files.to_list()
    shared = [file for file in outputs.to_list() if is_shared_library(file)]
    archives = depset(transitive = _static(ctx))
    return _info(
        ctx,
        "binary",
        built = outputs.to_list(),
        libraries = shared + [file for file in runfiles if is_solib_link(file)],
        links = [struct(file = file, label = ctx.label, archives = archives) for file in shared],
        own = [bundle(ctx.label, outputs, library = ctx.rule.kind == "cc_shared_library")],
        placed = _native_data(ctx),
    )

def _library(target, ctx):
    shared, code = library_files(target, ctx)
    may_hold_state = code and _PRIVATE_STATE_TAG not in ctx.rule.attr.tags
    archive = [struct(label = ctx.label, files = tuple(code))] if may_hold_state else []
    return _info(
        ctx,
        "library",
        libraries = shared,
        own = [bundle(ctx.label, depset(shared), library = True)],
        placed = _native_data(ctx),
        static = depset(archive, transitive = _static(ctx)),
    )

def _filegroup(ctx):
    members = _listed_in(ctx, "srcs")
    return _info(
        ctx,
        "group",
        imports = depset(transitive = [info.imports for info in members]).to_list(),
        own = depset(transitive = [info.own for info in members]),
        placed = depset(transitive = [info.placed for info in members] + _shipping(_listed_in(ctx, "data"))),
    )

def _copy_of_binary(target, ctx, originals):
    """py_extension, pybind_extension and nanobind_extension give a cc_binary the module's name."""
    files = target[DefaultInfo].files
    abi = target[PyExtensionInfo].abi if PyExtensionInfo in target else None
    return _info(
        ctx,
        "binary",
        built = [file for file in files.to_list() if not file.is_source],
        own = [bundle(ctx.label, files, abi = abi)],
        placed = depset(transitive = [info.placed for info in originals] + _shipping(_listed_in(ctx, "data"))),
    )

def _custom_imports(target, ctx):
    """PyInfo has them as paths in runfiles, which start with the repository's name."""
    paths = target[PyInfo].imports.to_list() if PyInfo in target else []
    return [
        normalize(path.partition("/")[2] if path.partition("/")[0] == ctx.workspace_name else "../" + path)
        for path in paths
    ]

def _custom(target, ctx):
    default, imports = target[DefaultInfo], _custom_imports(target, ctx)
    sources = [target[PyInfo].transitive_sources] if PyInfo in target else []
    own = [bundle(ctx.label, depset(transitive = [default.files] + sources), imports)]
    runfiles = default.default_runfiles.files if default.default_runfiles else depset()
    at_run_time = [bundle(ctx.label, runfiles, imports, incidental = True)]
    if CcInfo in target:
        return _info(ctx, "library", own = own, placed = at_run_time, static = depset(transitive = _static(ctx)))
    return _info(ctx, "group", imports = imports, own = own + at_run_time)

def _contents_impl(target, ctx):
    kind = ctx.rule.kind
    if kind in ["py_binary", "py_library"]:
        return _python(ctx)
    if kind in ["cc_binary", "cc_shared_library"]:
        return _binary(target, ctx)
    if kind in ["cc_import", "cc_library"]:
        return _library(target, ctx)
    if kind == "filegroup" and not ctx.rule.attr.output_group:
        return _filegroup(ctx)
    originals = [info for info in _infos(ctx, "src", "srcs") if info.kind == "binary"]
    return _copy_of_binary(target, ctx, originals) if originals else _custom(target, ctx)

contents = aspect(
    implementation = _contents_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES,
    provides = [ContentsInfo],
)
