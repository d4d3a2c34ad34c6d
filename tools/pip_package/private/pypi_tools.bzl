"""Hash-pinned PyPI packages that build steps run or import."""

load(":paths.bzl", "apparent_name")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")

visibility("//tools/pip_package")

_BUILD = """\
load("{rules}", "installed_packages")

installed_packages(name = "{name}", srcs = glob(["site-packages/**"]), visibility = ["//visibility:public"])
"""

def _pypi_tools_impl(repository_ctx):
    requirements = repository_ctx.path(repository_ctx.attr.requirements)
    repository_ctx.watch(requirements)
    provision(repository_ctx, locks = ["python-3.13"], kind = "pypi_tools", requirements = str(requirements))
    repository_ctx.file("BUILD.bazel", _BUILD.format(name = apparent_name(repository_ctx.name), rules = Label(":py_generate.bzl")))

pypi_tools = repository_rule(
    _pypi_tools_impl,
    doc = "Wheels from PyPI as the target `@NAME`, for `deps` of `py_generate` or `cython` of `py_extension`.",
    attrs = {
        "requirements": attr.label(mandatory = True, doc = "A requirements file with every package's version and hashes, for Python 3.13."),
    },
    environ = PROVISION_ENVIRON,
)
