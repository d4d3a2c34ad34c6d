"""The aspect that finds which components went into each binary, for the SBOM (software bill of materials).

A declaration is a target, listed in `applicable_licenses` or `package_metadata`, that states the name,
version and licence of a package. Each component is identified by a key: the label of its declaration
if it has one, else its external repository, else the label of the target itself.

Bazel 7 runs the aspect on declarations too, so their attributes can be read whatever their rule is.
Later versions do not, so there a declaration counts only if it has a provider that this file knows.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "LICENSE_INFOS")
load(":cython.bzl", "CythonInfo")
load(":edges.bzl", "COPY_EDGES", "EDGES", "LINK_EDGES", "files_in", "library_files", "shared_outputs", "targets_in")
load(":limited_api.bzl", "LimitedDepsInfo")
load(":package_declaration.bzl", "DeclarationInfo")
load(":paths.bzl", "origin")
load(":python_headers.bzl", "PythonHeadersInfo", "python_headers")
load(":required_libraries.bzl", "RequiredInfo")

visibility("private")

ProvenanceInfo = provider(
    "Where the code of a target and its dependencies comes from. Every field except `declaration` is a depset.",
    fields = {
        "binaries": "A struct(file, parts) for each binary that is linked.",
        "declaration": "The name, version and licence that this target declares, or None if it is not a declaration.",
        "declared": "A struct(label, files, declarations) for each target that has a declaration.",
        "parts": "A struct(label, keys, has_code) for each library that is linked in along with this target.",
    },
)

_DECLARATION_EDGES = ["applicable_licenses", "package_metadata"]
_TOOL_REPOSITORIES = ("@bazel_tools", "@bazelwheel_python_", "@rules_cc", "@rules_python")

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

def _declaration_from_attributes(ctx):
    """Returns the declaration that the visited rule's attributes make, or None if it is not a declaration."""
    if not hasattr(ctx.rule.attr, "package_name"):
        return None
    return _declaration(ctx.label, ctx.rule.attr, targets_in(ctx, "license_kinds"), files_in(ctx, "license_text"))

def _declaration_from_providers(target):
    """Returns the declaration that a target's providers hold, or None."""
    if ProvenanceInfo in target:
        return target[ProvenanceInfo].declaration
    for info in [target[each] for each in [DeclarationInfo] + LICENSE_INFOS if each in target]:
        text = getattr(info, "license_text", None) or []
        return _declaration(target.label, info, getattr(info, "license_kinds", []), text if type(text) == "list" else [text])
    return None

def _is_python_itself(target, ctx):
    """Returns whether a target only holds or forwards the interpreter's headers, which put no code in the wheel."""
    headers = target[PythonHeadersInfo].headers.to_list()
    is_theirs = [file for file in headers if file.owner.workspace_name and file.owner.workspace_name == ctx.label.workspace_name]
    return bool(is_theirs or (headers and not targets_in(ctx, *LINK_EDGES)))

def _own_parts(target, ctx, declarations):
    """Returns a list of the part that this library itself adds to a binary, or an empty list if it adds none."""
    key = origin(ctx.label).partition("//")[0] or origin(ctx.label)
    shared, code = library_files(target, ctx)

    # A prebuilt shared library is left out here. It belongs in the SBOM only if it ships, and that
    # is not known until the link action has run.
    if key.startswith(_TOOL_REPOSITORIES) or (not code and (shared or _is_python_itself(target, ctx))):
        return []
    keys = [each.key for each in declarations] or [key]
    return [struct(label = ctx.label, keys = tuple(keys), has_code = bool(code))]

def _linked_in(ctx, parts):
    """Returns the parts without those whose code is already in one of the `dynamic_deps`.

    Bazel does not link such code a second time. Header-only parts stay, as they may still be compiled in.
    """
    loaded = depset(transitive = [info.binaries for info in _infos(ctx, "dynamic_deps")]).to_list()
    elsewhere = {part.label: None for binary in loaded for part in binary.parts.to_list() if part.has_code}
    return depset([part for part in parts.to_list() if part.label not in elsewhere]) if elsewhere else parts

def _binary_parts(target, ctx, parts):
    """Returns the parts of the binary that a target links or renames, or None if it does neither."""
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
    declarations = tuple([each for each in [_declaration_from_providers(dep) for dep in targets_in(ctx, *_DECLARATION_EDGES)] if each])
    is_library = CcInfo in target and not (ctx.rule.kind == "cc_binary" or CythonInfo in target or LimitedDepsInfo in target or RequiredInfo in target)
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
        declaration = _declaration_from_attributes(ctx),
        declared = depset(declared, transitive = [child.declared for child in children]),
        parts = parts,
    )

provenance = aspect(
    implementation = _provenance_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES + _DECLARATION_EDGES,
    requires = [python_headers],
)
