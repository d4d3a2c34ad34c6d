"""Hash-pinned PyPI packages that build steps run or import."""

load(":machines.bzl", "native_target", "this_host")
load(":paths.bzl", "apparent_name")
load(":provision.bzl", "PROVISION_ENVIRON", "provision", "python_lock")
load(":versions.bzl", "ACTION_PYTHON")

visibility("//tools/pip_package")

_BUILD = """\
load("{rules}", "installed_packages")

installed_packages(name = "{name}", srcs = glob(["site-packages/**"]), visibility = ["//visibility:public"])
"""

def _pypi_tools_impl(repository_ctx):
    requirements = repository_ctx.path(repository_ctx.attr.requirements)
    repository_ctx.watch(requirements)
    python = python_lock(native_target(this_host(repository_ctx)).name, ACTION_PYTHON)
    provision(repository_ctx, locks = [python], kind = "pypi_tools", requirements = str(requirements))
    repository_ctx.file("BUILD.bazel", _BUILD.format(name = apparent_name(repository_ctx.name), rules = Label(":py_generate.bzl")))

pypi_tools = repository_rule(
    _pypi_tools_impl,
    doc = "Installs wheels from PyPI as the target `@NAME`. Use it in `deps` of `py_generate` or `cython` of `py_extension`.",
    attrs = {
        "requirements": attr.label(mandatory = True, doc = "A requirements file that pins every package by version and hash, for Python 3.13."),
    },
    environ = PROVISION_ENVIRON,
)
