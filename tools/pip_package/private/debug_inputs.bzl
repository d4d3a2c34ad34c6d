"""The aspect that collects what a debugger needs besides the binaries: sources and split debug info."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo")
load(":edges.bzl", "EDGES", "LINK_EDGES", "files_in", "targets_in")

visibility("private")

DebugInputsInfo = provider(
    "The debugging inputs of a target and its dependencies, as depsets. Outside dbg mode, only `sources` and `templates` are filled.",
    fields = {
        "links": "A struct(label, file, objects) for each binary that is linked.",
        "objects": "A struct(label, files) with the object files of each target that is linked in along with this one.",
        "sources": "The workspace's own sources and headers.",
        "split_dwarf": "The .dwo files, which hold debug info that the compiler kept out of the objects.",
        "templates": "The workspace's files from which sources are generated.",
    },
)

_HEADER_EDGES = ["hdrs", "textual_hdrs"]
_LINKING_KINDS = ["cc_binary", "cc_shared_library"]
_BINARY_EXTENSIONS = ["a", "dll", "dylib", "lib", "lo", "o", "so"]
_SOURCE_EXTENSIONS = "c c++ cc cpp cu cuh cxx def h h++ hh hpp hxx inc inl ipp".split(" ")

def _infos(ctx, *attrs):
    return [target[DebugInputsInfo] for target in targets_in(ctx, *attrs) if DebugInputsInfo in target]

def _sources(target, ctx):
    if ctx.label.workspace_name or CcInfo not in target:
        return []

    # With strip_include_prefix, the compiler reads each header through a symlink, so the debug info
    # names the symlink. The compilation context has those symlinks.
    headers = target[CcInfo].compilation_context.direct_headers
    listed = files_in(ctx, "hdrs", "srcs", "textual_hdrs") if ctx.rule.kind.startswith("cc_") else []
    return [
        file
        for file in headers + listed
        if not (file.owner.workspace_name or file.extension in _BINARY_EXTENSIONS or ".so." in file.basename)
    ]

def _templates(target, ctx):
    """Returns the workspace's files that this rule reads to generate C or C++ code.

    The generated code may name any of them in a #line directive. Analysis cannot read that code, so
    all are returned, and an action later picks those that are named.
    """
    actions = [] if ctx.label.workspace_name or ctx.rule.kind.startswith("cc_") else target.actions
    generating = [
        action
        for action in actions
        if [file for file in action.outputs.to_list() if file.extension in _SOURCE_EXTENSIONS or file.is_directory]
    ]
    inputs = depset(transitive = [action.inputs for action in generating]).to_list()
    return [file for file in inputs if file.is_source and not file.owner.workspace_name]

def _compiler_outputs(target, ctx):
    """Returns the outputs of the target's compile actions in dbg mode, and nothing in other modes.

    The actions are read because no provider lists the .dwo files. Other modes are skipped because
    they may compile two objects from each source.
    """
    actions = target.actions if ctx.var["COMPILATION_MODE"] == "dbg" else []
    return [file for action in actions if action.mnemonic == "CppCompile" for file in action.outputs.to_list()]

def _debug_inputs_impl(target, ctx):
    children, compiled = _infos(ctx, *EDGES), _compiler_outputs(target, ctx)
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
