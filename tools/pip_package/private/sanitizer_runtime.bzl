"""Lets programs load a sanitizer's run-time library from the C++ toolchain, since the machine may lack it."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_common")
load(":compiler.bzl", "CC_TOOLCHAIN_TYPE", "cc_toolchain_of")

visibility("//tools/pip_package/...")

def _sanitizer_runtime_impl(ctx):
    toolchain = cc_toolchain_of(ctx)
    stem = "lib{}.so.".format(ctx.label.name)
    files = [file for file in toolchain.all_files.to_list() if file.basename.startswith(stem) and file.basename[len(stem):].isdigit()]
    if not files:
        return [CcInfo()]
    library = cc_common.create_library_to_link(
        actions = ctx.actions,
        cc_toolchain = toolchain,
        dynamic_library = files[0],
        feature_configuration = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain),
    )
    inputs = depset([cc_common.create_linker_input(owner = ctx.label, libraries = depset([library]))])
    return [CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = inputs))]

# A target of this rule is named after its sanitizer, and is passed to --custom_malloc. Bazel links that
# target into every program, and nothing is lost, because a sanitizer replaces malloc anyway.
sanitizer_runtime = rule(
    implementation = _sanitizer_runtime_impl,
    fragments = ["cpp"],
    provides = [CcInfo],
    toolchains = [CC_TOOLCHAIN_TYPE],
)
