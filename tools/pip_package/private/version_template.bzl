"""Gives the wheel's version to C++ sources and other files."""

load(":action_toolchains.bzl", "PACKAGING_TOOLCHAIN")
load(":steps.bzl", "project_files")
load(":tools.bzl", "TOOL_ATTRS", "run")

visibility("//tools/pip_package")

def _version_template_impl(ctx):
    project = project_files(ctx)
    run(
        ctx,
        "version_template",
        arguments = project.arguments | {"output": ctx.outputs.out.path, "template": ctx.file.template.path},
        inputs = project.inputs + [ctx.file.template],
        outputs = [ctx.outputs.out],
        progress = "Filling in the version",
    )

version_template = rule(
    implementation = _version_template_impl,
    doc = "Copies a file, with the project's version in place of `@VERSION@`, `@VERSION_MAJOR@`, `@VERSION_MINOR@` and `@VERSION_PATCH@`.",
    attrs = TOOL_ATTRS | {
        "data": attr.label_list(allow_files = True, doc = "The files that a dynamic version is read from, the same as in `data` of `build_pip_package`."),
        "out": attr.output(mandatory = True, doc = "The file to write."),
        "pyproject": attr.label(allow_single_file = True, mandatory = True, doc = "The project's `pyproject.toml`."),
        "template": attr.label(allow_single_file = True, mandatory = True, doc = "The file to read."),
    },
    toolchains = [PACKAGING_TOOLCHAIN],
)
