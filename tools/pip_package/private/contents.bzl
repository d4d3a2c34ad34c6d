"""The aspect that asks the graph what belongs in a wheel.

It tells rules apart by kind and attributes, not by provider, so that it reads the built-in rules
and those of rules_cc and rules_python alike and depends on neither.
"""

load(":paths.bzl", "is_shared_library", "is_solib_link", "normalize", "repository_path")
load(":py_extension.bzl", "PyExtensionInfo")

visibility("private")

ContentsInfo = provider(
    "What a target brings to a wheel. Each field is a depset.",
    fields = {
        "built": "Files that this build linked, as opposed to prebuilt ones.",
        "imports": "Import roots.",
        "libraries": "Shared libraries that ship if a binary needs them.",
        "links": "For each shared object linked here, struct(file, label, archives).",
        "own": "Bundles that ship if the target is listed, and not if it is only linked against.",
        "placed": "Bundles that ship either way.",
        "static": "For each library linked statically, struct(label, files).",
    },
)

_FIELDS = ["built", "imports", "libraries", "links", "own", "placed", "static"]
_LINK_EDGES = ["deps", "implementation_deps", "roots"]
_EDGES = _LINK_EDGES + ["data", "dynamic_deps", "pyi_srcs", "shared_library", "src", "srcs"]
_PYTHON_KINDS = ["py_binary", "py_library"]
_LINKING_KINDS = ["cc_binary", "cc_shared_library"]
_LIBRARY_KINDS = ["cc_import", "cc_library"]
_PRIVATE_STATE_TAG = "private-state"

def _bundle(label, files, imports = (), abi = None, library = False, incidental = False):
    """Files of one target. Incidental ones are runfiles, which may hold mere link inputs."""
    return struct(
        label = label,
        files = files,
        imports = imports,
        abi = abi,
        library = library,
        incidental = incidental,
    )

def _info(inherited, **direct):
    """Each field is its direct items, plus that field of the `inherited` infos."""
    return ContentsInfo(**{
        field: depset(
            direct.get(field, []),
            transitive = [getattr(info, field) for info in inherited.get(field, [])],
        )
        for field in _FIELDS
    })

def listed(target, label = None):
    """The contents of a target that ships itself, with everything under `placed`.

    Args:
      target: A rule that the aspect has visited, or a file.
      label: Who to name as the origin of a file.

    Returns:
      A ContentsInfo.
    """
    if ContentsInfo not in target:
        return _info({}, placed = [_bundle(label or target.label, target[DefaultInfo].files)])
    info = target[ContentsInfo]
    fields = {field: getattr(info, field) for field in _FIELDS}
    return ContentsInfo(**(fields | {"placed": depset(transitive = [info.own, info.placed])}))

def merge(infos):
    return _info({field: infos for field in _FIELDS})

def _targets(ctx, *attrs):
    found = []
    for name in attrs:
        value = getattr(ctx.rule.attr, name, None)
        found.extend(value if type(value) == "list" else [value])
    return [item for item in found if type(item) == "Target"]

def _infos(ctx, *attrs):
    return [target[ContentsInfo] for target in _targets(ctx, *attrs) if ContentsInfo in target]

def _files(ctx, *attrs):
    return depset(transitive = [target[DefaultInfo].files for target in _targets(ctx, *attrs)])

def _inherited(ctx, **more):
    everywhere = _infos(ctx, *_EDGES)
    return {field: everywhere for field in ["built", "imports", "libraries", "links"]} | more

def _listed_in(ctx, *attrs):
    return [listed(target, ctx.label) for target in _targets(ctx, *attrs)]

def _python(target, ctx):
    if [tag for tag in ctx.rule.attr.tags if tag.startswith("pypi_name=")]:
        return _info({})  # Another distribution's code: pip installs that.
    package = repository_path(target.label)
    imports = tuple([normalize(package + "/" + root) for root in ctx.rule.attr.imports])
    plain_data = [data[DefaultInfo].files for data in _targets(ctx, "data") if ContentsInfo not in data]
    rules = [listed(dep) for dep in _targets(ctx, "data", "deps") if ContentsInfo in dep]
    files = depset(transitive = [_files(ctx, "pyi_srcs", "srcs")] + plain_data)
    return _info(
        _inherited(ctx, placed = rules),
        imports = list(imports),
        placed = [_bundle(target.label, files, imports = imports)],
    )

def _native_inherited(ctx):
    linked_against = _infos(ctx, "dynamic_deps", "shared_library", "srcs", *_LINK_EDGES)
    return _inherited(ctx, placed = _listed_in(ctx, "data") + [
        info
        for info in linked_against
        if info.own  # A filegroup of sources has none, and must not ship.
    ])

def _linking(target, ctx):
    outputs = target[DefaultInfo].files
    runfiles = target[DefaultInfo].default_runfiles.files.to_list()
    shared = [file for file in outputs.to_list() if is_shared_library(file)]
    archives = depset(transitive = [info.static for info in _infos(ctx, *_LINK_EDGES)])
    return _info(
        _native_inherited(ctx),
        built = outputs.to_list(),
        libraries = shared + [file for file in runfiles if is_solib_link(file)],
        links = [struct(file = file, label = target.label, archives = archives) for file in shared],
        own = [_bundle(target.label, outputs, library = ctx.rule.kind == "cc_shared_library")],
    )

def _library(target, ctx):
    inputs = _files(ctx, "pic_static_library", "shared_library", "srcs", "static_library").to_list()
    shared = [file for file in inputs if is_shared_library(file)]
    code = [file for file in inputs if file.extension == "a"]
    if OutputGroupInfo in target and hasattr(target[OutputGroupInfo], "compilation_outputs"):
        code += target[OutputGroupInfo].compilation_outputs.to_list()
    shares_state = code and _PRIVATE_STATE_TAG not in ctx.rule.attr.tags
    return _info(
        _native_inherited(ctx) | {"static": _infos(ctx, *_LINK_EDGES)},
        libraries = shared,
        own = [_bundle(target.label, depset(shared), library = True)],
        static = [struct(label = target.label, files = tuple(code))] if shares_state else [],
    )

def _extension(target, ctx):
    extension = target[PyExtensionInfo]
    binary = ctx.rule.attr.src[ContentsInfo]
    return _info(
        _inherited(ctx, placed = [binary]),
        built = [extension.file],
        own = [_bundle(target.label, depset([extension.file]), abi = extension.abi)],
    )

def _other(target, ctx):
    default = target[DefaultInfo]
    bundles = [_bundle(target.label, default.files)]
    if default.default_runfiles:
        bundles.append(_bundle(target.label, default.default_runfiles.files, incidental = True))

    # pybind_extension and nanobind_extension copy a cc_binary to the module's name.
    copies_binary = [info for info in _infos(ctx, "src", "srcs") if info.built]
    copies = [file for file in default.files.to_list() if not file.is_source] if copies_binary else []
    return _info(_inherited(ctx), built = copies, placed = bundles)

def _contents_impl(target, ctx):
    kind = ctx.rule.kind
    if PyExtensionInfo in target:
        return _extension(target, ctx)
    if kind in _PYTHON_KINDS:
        return _python(target, ctx)
    if kind in _LINKING_KINDS:
        return _linking(target, ctx)
    if kind in _LIBRARY_KINDS:
        return _library(target, ctx)
    if kind == "filegroup" and not ctx.rule.attr.output_group:
        return _info(_inherited(ctx, placed = _listed_in(ctx, "data", "srcs")))
    return _other(target, ctx)

contents = aspect(implementation = _contents_impl, attr_aspects = _EDGES, provides = [ContentsInfo])
