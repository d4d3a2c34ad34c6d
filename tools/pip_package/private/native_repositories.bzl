"""Hash-pinned PyPI wheels and conda-forge packages as cc_library targets."""

load(":provision.bzl", "PROVISION_ENVIRON", "provision")

visibility("//tools/pip_package")

_BUILD = """\
package(default_visibility = ["//visibility:public"])

exports_files(glob(["**"], exclude = [{name}]))

cc_library(
    name = {name},
    srcs = glob({srcs}, allow_empty = {no_srcs}),
    hdrs = glob({hdrs}, allow_empty = {no_hdrs}),
    copts = {copts},
    defines = {defines},
    includes = {includes},
    linkopts = {linkopts},
    deps = {deps},
)
"""

_LIBRARY_ATTRS = {
    "copts": attr.string_list(),
    "defines": attr.string_list(),
    "deps": attr.string_list(doc = "Labels of other cc_library targets, with their repository."),
    "hdrs": attr.string_list(doc = "Glob patterns of headers."),
    "includes": attr.string_list(),
    "linkopts": attr.string_list(),
    "srcs": attr.string_list(doc = "Glob patterns of sources, static and shared libraries."),
}

def _write_build_file(repository_ctx):
    attrs = repository_ctx.attr
    repository_ctx.file("BUILD.bazel", _BUILD.format(
        name = repr(repository_ctx.name),
        no_hdrs = not attrs.hdrs,
        no_srcs = not attrs.srcs,
        **{name: repr(getattr(attrs, name)) for name in _LIBRARY_ATTRS}
    ))

def _pypi_impl(repository_ctx):
    attrs = repository_ctx.attr
    provision(
        repository_ctx,
        kind = "pypi",
        requirement = attrs.requirement,
        hashes = attrs.sha256,
        python = attrs.python,
    )
    _write_build_file(repository_ctx)

def _conda_impl(repository_ctx):
    provision(repository_ctx, kind = "conda", packages = repository_ctx.attr.packages)
    _write_build_file(repository_ctx)

pypi_cc_library = repository_rule(
    _pypi_impl,
    doc = "The headers and libraries of one wheel, as @NAME.",
    attrs = _LIBRARY_ATTRS | {
        "python": attr.string(default = "3.11", doc = "The Python version to choose the wheel for."),
        "requirement": attr.string(mandatory = True, doc = "NAME==VERSION."),
        "sha256": attr.string_list(mandatory = True, allow_empty = False, doc = "Allowed hashes."),
    },
    environ = PROVISION_ENVIRON,
)

conda_cc_library = repository_rule(
    _conda_impl,
    doc = "The headers and libraries of some conda-forge packages, as @NAME.",
    attrs = _LIBRARY_ATTRS | {
        "packages": attr.string_dict(
            mandatory = True,
            allow_empty = False,
            doc = "SUBDIR/NAME-VERSION-BUILD.conda → SHA-256. Dependencies are not followed.",
        ),
    },
    environ = PROVISION_ENVIRON,
)
