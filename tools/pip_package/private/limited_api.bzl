"""Compiles the libraries that are linked into an extension with the extension's Py_LIMITED_API.

Bazel cannot pass a define from a target to its dependencies, so the libraries are analysed a second
time, in a configuration that has the define. Only the libraries that see Python's headers are taken
from that configuration. All other code is compiled once, and shared with the rest of the build.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_common")
load(":python_headers.bzl", "PythonHeadersInfo", "python_headers")

visibility("private")

LimitedDepsInfo = provider("Marks a limited_deps rule, so that aspects can recognise it.", fields = [])

_COPT = "//command_line_option:copt"

def _with_defines_impl(settings, attr):
    return {_COPT: settings[_COPT] + ["-D" + define for define in attr.limited_defines]}

_with_defines = transition(implementation = _with_defines_impl, inputs = [_COPT], outputs = [_COPT])

def _merged(targets):
    return cc_common.merge_cc_infos(direct_cc_infos = [target[CcInfo] for target in targets])

def _limited_deps_impl(ctx):
    plain = _merged(ctx.attr.deps)
    owners = depset(transitive = [target[PythonHeadersInfo].libraries for target in ctx.attr.deps]).to_list()
    limited = {owner: [] for owner in owners}
    for each in _merged(ctx.attr.limited).linking_context.linker_inputs.to_list():
        limited.get(each.owner, []).append(each)

    # Put each recompiled library at the position of its original, because the order of static
    # libraries matters to the linker.
    inputs = [
        limited[each.owner].pop(0) if limited.get(each.owner) else each
        for each in plain.linking_context.linker_inputs.to_list()
    ]
    linking = cc_common.create_linking_context(linker_inputs = depset(inputs, order = "topological"))
    return [
        CcInfo(compilation_context = plain.compilation_context, linking_context = linking) if owners else plain,
        DefaultInfo(runfiles = ctx.runfiles().merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.deps])),
        LimitedDepsInfo(),
    ]

limited_deps = rule(
    implementation = _limited_deps_impl,
    doc = "Forwards an extension's `deps`, with the libraries that use Python recompiled for the limited API.",
    attrs = {
        "deps": attr.label_list(aspects = [python_headers], providers = [CcInfo]),
        "limited": attr.label_list(cfg = _with_defines, doc = "The same targets as `deps`, to be compiled with `limited_defines`."),
        "limited_defines": attr.string_list(),
    },
    provides = [CcInfo],
)
