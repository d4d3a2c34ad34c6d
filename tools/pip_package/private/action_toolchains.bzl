"""The toolchains that bazelwheel's actions run on. Bazel picks them for the execution platform.

There are two types, so that a rule fetches and stages only what it needs. Packaging actions get a
cut-down Python with bazelwheel's libraries. Users' build scripts get a whole Python.
"""

load(":target_python.bzl", "InterpreterInfo")

PACKAGING_TOOLCHAIN = Label("//tools/pip_package/toolchains/actions:packaging_type")
SCRIPT_TOOLCHAIN = Label("//tools/pip_package/toolchains/actions:script_type")

def _packaging_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(
        files = depset(ctx.files.files),
        packages = ctx.label.workspace_root + "/packages",
        python = ctx.file.python,
    )]

packaging_toolchain = rule(
    implementation = _packaging_toolchain_impl,
    doc = "Describes the folder that provision/action_runtime.py assembles.",
    attrs = {
        "files": attr.label_list(allow_files = True),
        "python": attr.label(allow_single_file = True),
    },
)

def _script_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(interpreter = ctx.attr.interpreter[InterpreterInfo])]

script_toolchain = rule(
    implementation = _script_toolchain_impl,
    doc = "Offers one of the provisioned Pythons for running build scripts.",
    attrs = {"interpreter": attr.label(providers = [InterpreterInfo])},
)
