"""The aspect that finds whose code is in each binary, for the SBOM.

A component is named by a key: the label of a declaration in `applicable_licenses`, else the
external repository, else the target itself. Bazel 7 lets the aspect read a declaration's attributes,
whatever its rule. Later versions run no aspect there, so only known providers count.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "LICENSE_INFOS")
load(":cython.bzl", "CythonInfo")
load(":edges.bzl", "COPY_EDGES", "EDGES", "LINK_EDGES", "files_in", "library_files", "shared_outputs", "targets_in")
load(":limited_api.bzl", "LimitedDepsInfo")
load(":package_declaration.bzl", "DeclarationInfo")
load(":paths.bzl", "origin")
load(":python_headers.bzl", "PythonHeadersInfo", "python_headers")

visibility("private")

ProvenanceInfo = provider(
    "All but `declaration` are depsets.",
    fields = {
        "binaries": "struct(file, parts) for each binary linked here or below.",
        "declaration": "What this target says of a package, if it is a declaration.",
        "declared": "struct(label, files, declarations) for each target here or below that has any.",
        "parts": "struct(label, keys, has_code) for each library that linking this one takes in.",
    },
)

_DECLARATION_EDGES = ["applicable_licenses", "package_metadata"]
_TOOL_REPOSITORIES = ("@bazel_tools", "@rules_cc", "@rules_python")

def _infos(ctx, *attrs):
    return [target[ProvenanceInfo] for target in targets_in(ctx, *attrs) if ProvenanceInfo in target]

def _declaration(label, fields, kinds, files):
    identifiers = [kind.label.name for kind in kinds if kind.label.package.endswith("spdx")]
    return struct(
        key = origin(label),
        name = fields.package_name or "",
        version = getattr(fields, "package_version", ""),
        purl = getattr(fields, "purl", ""),
        url = getattr(fields, "package_url", ""),
        license = getattr(fields, "license_expression", " AND ".join(identifiers)),
        files = tuple(files),
    )

def _from_attributes(ctx):
    if not hasattr(ctx.rule.attr, "package_name"):
        return None
    return _declaration(ctx.label, ctx.rule.attr, targets_in(ctx, "license_kinds"), files_in(ctx, "license_text"))

def _declared_by(target):
    if ProvenanceInfo in target:
        return target[ProvenanceInfo].declaration
    for info in [target[each] for each in [DeclarationInfo] + LICENSE_INFOS if each in target]:
        text = getattr(info, "license_text", None) or []
        return _declaration(target.label, info, getattr(info, "license_kinds", []), text if type(text) == "list" else [text])
    return None

def _is_python_itself(target, ctx):
    """Whether it holds or forwards the interpreter's headers, which put no code in the wheel."""
    headers = target[PythonHeadersInfo].headers.to_list()
    is_theirs = [file for file in headers if file.owner.workspace_name and file.owner.workspace_name == ctx.label.workspace_name]
    return bool(is_theirs or (headers and not targets_in(ctx, *LINK_EDGES)))

def _own_parts(target, ctx, declarations):
    key = origin(ctx.label).partition("//")[0] or origin(ctx.label)
    shared, code = library_files(target, ctx)

    # A prebuilt shared library counts if it ships, which only linking can tell.
    if key.startswith(_TOOL_REPOSITORIES) or (not code and (shared or _is_python_itself(target, ctx))):
        return []
    keys = [each.key for each in declarations] or [key]
    return [struct(label = ctx.label, keys = tuple(keys), has_code = bool(code))]

def _linked_in(ctx, parts):
    """What `dynamic_deps` hold is not linked again, though its headers may still be compiled in."""
    loaded = depset(transitive = [info.binaries for info in _infos(ctx, "dynamic_deps")]).to_list()
    elsewhere = {part.label: None for binary in loaded for part in binary.parts.to_list() if part.has_code}
    return depset([part for part in parts.to_list() if part.label not in elsewhere]) if elsewhere else parts

def _binary_parts(target, ctx, parts):
    """None unless the target links a binary, or gives one another name."""
    if ctx.rule.kind in ["cc_binary", "cc_shared_library"]:
        return _linked_in(ctx, parts)
    if ctx.rule.kind in ["cc_library", "filegroup", "py_library"] or not target[DefaultInfo].files:
        return None
    edges = ["src", "srcs"] + (["deps"] + COPY_EDGES if shared_outputs(target) else [])
    sources = {file: None for file in files_in(ctx, *edges)}
    below = depset(transitive = [info.binaries for info in _infos(ctx, *edges)]).to_list()
    originals = [binary.parts for binary in below if binary.file in sources]
    return depset(transitive = originals) if originals else None

def _provenance_impl(target, ctx):
    children = _infos(ctx, *EDGES)
    declarations = tuple([each for each in [_declared_by(dep) for dep in targets_in(ctx, *_DECLARATION_EDGES)] if each])
    is_library = CcInfo in target and not (ctx.rule.kind == "cc_binary" or CythonInfo in target or LimitedDepsInfo in target)
    parts = depset(
        _own_parts(target, ctx, declarations) if is_library else [],
        transitive = [info.parts for info in _infos(ctx, *LINK_EDGES)],
    )
    linked = _binary_parts(target, ctx, parts)
    binaries = [] if linked == None else [struct(file = file, parts = linked) for file in target[DefaultInfo].files.to_list()]
    declared = []
    if declarations:
        declared = [struct(label = ctx.label, files = tuple(library_files(target, ctx)[0]), declarations = declarations)]
    return ProvenanceInfo(
        binaries = depset(binaries, transitive = [child.binaries for child in children]),
        declaration = _from_attributes(ctx),
        declared = depset(declared, transitive = [child.declared for child in children]),
        parts = parts,
    )

provenance = aspect(
    implementation = _provenance_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES + _DECLARATION_EDGES,
    requires = [python_headers],
)
