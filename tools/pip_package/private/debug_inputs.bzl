"""The aspect that finds what a debugger needs beside the binaries."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo")
load(":edges.bzl", "EDGES", "LINK_EDGES", "files_in", "targets_in")

visibility("private")

DebugInputsInfo = provider(
    "All are depsets. Only `sources` and `templates` are filled outside dbg mode.",
    fields = {
        "links": "struct(label, file, objects) for each binary linked here or below.",
        "objects": "struct(label, files) for each target that linking this one takes in.",
        "sources": "The workspace's own sources and headers, here and below.",
        "split_dwarf": "The .dwo files, here and below.",
        "templates": "The workspace's files from which sources are generated, here and below.",
    },
)

_HEADER_EDGES = ["hdrs", "textual_hdrs"]
_LINKING_KINDS = ["cc_binary", "cc_shared_library"]
_NOT_SOURCES = ["a", "lo", "o", "so"]
_SOURCES = "c c++ cc cpp cu cuh cxx def h h++ hh hpp hxx inc inl ipp".split(" ")

def _infos(ctx, *attrs):
    return [target[DebugInputsInfo] for target in targets_in(ctx, *attrs) if DebugInputsInfo in target]

def _sources(target, ctx):
    if ctx.label.workspace_name or CcInfo not in target:
        return []

    # With strip_include_prefix, the compiler reads a link to each header.
    headers = target[CcInfo].compilation_context.direct_headers
    listed = files_in(ctx, "hdrs", "srcs", "textual_hdrs") if ctx.rule.kind.startswith("cc_") else []
    return [
        file
        for file in headers + listed
        if not (file.owner.workspace_name or file.extension in _NOT_SOURCES or ".so." in file.basename)
    ]

def _templates(target, ctx):
    """Generated code may name any of these in a #line directive. Only an action can see which."""
    actions = [] if ctx.label.workspace_name or ctx.rule.kind.startswith("cc_") else target.actions
    generating = [
        action
        for action in actions
        if [file for file in action.outputs.to_list() if file.extension in _SOURCES or file.is_directory]
    ]
    inputs = depset(transitive = [action.inputs for action in generating]).to_list()
    return [file for file in inputs if file.is_source and not file.owner.workspace_name]

def _compiled(target, ctx):
    """No provider has the .dwo files. In other modes there may be two objects for each source."""
    actions = target.actions if ctx.var["COMPILATION_MODE"] == "dbg" else []
    return [file for action in actions if action.mnemonic == "CppCompile" for file in action.outputs.to_list()]

def _debug_inputs_impl(target, ctx):
    children, compiled = _infos(ctx, *EDGES), _compiled(target, ctx)
    own = tuple([file for file in compiled if file.extension == "o"])
    objects = depset(
        [struct(label = ctx.label, files = own)] if own else [],
        transitive = [info.objects for info in _infos(ctx, *LINK_EDGES)],
    )
    linked = target[DefaultInfo].files.to_list()[:1] if objects and ctx.rule.kind in _LINKING_KINDS else []
    return DebugInputsInfo(
        links = depset(
            [struct(label = ctx.label, file = file, objects = objects) for file in linked],
            transitive = [child.links for child in children],
        ),
        objects = depset() if linked else objects,
        sources = depset(_sources(target, ctx), transitive = [child.sources for child in children]),
        split_dwarf = depset(
            [file for file in compiled if file.extension == "dwo"],
            transitive = [child.split_dwarf for child in children],
        ),
        templates = depset(_templates(target, ctx), transitive = [child.templates for child in children + _infos(ctx, *_HEADER_EDGES)]),
    )

debug_inputs = aspect(
    implementation = _debug_inputs_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES + _HEADER_EDGES,
)
