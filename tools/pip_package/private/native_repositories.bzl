"""Hash-pinned PyPI wheels and conda-forge packages as cc_library targets."""

load(":machines.bzl", "TARGETS")
load(":paths.bzl", "apparent_name")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")

visibility("//tools/pip_package")

_BUILD = """\
load("{declaration_rule}", "package_declaration")
load("{cc_rules}", "cc_library")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["**"], exclude = [{name}]))

{declarations}

cc_library(
    name = {name},
    srcs = glob({srcs}, allow_empty = {no_srcs}),
    hdrs = glob({hdrs}, allow_empty = {no_hdrs}),
    applicable_licenses = {packages},
    copts = {copts},
    defines = {defines},
    includes = {includes},
    linkopts = {linkopts},
    deps = {deps},
)
"""

_TARGET_OF_ARCHITECTURE = {target.architecture: target.name for target in TARGETS if target.libc == "glibc"}

_LIBRARY_ATTRS = {
    "copts": attr.string_list(doc = "The same as in `cc_library`."),
    "defines": attr.string_list(doc = "The same as in `cc_library`."),
    "deps": attr.string_list(doc = "Labels of other `cc_library` targets. Each must name its repository."),
    "hdrs": attr.string_list(doc = "Glob patterns of headers."),
    "includes": attr.string_list(doc = "The same as in `cc_library`."),
    "linkopts": attr.string_list(doc = "The same as in `cc_library`."),
    "srcs": attr.string_list(doc = "Glob patterns of sources, static and shared libraries."),
}

_LICENSE_ATTRS = {
    "license": attr.string(doc = "An SPDX expression for the part that you use, in place of the package's own."),
    "license_files": attr.string_list(doc = "Glob patterns of the licence files that apply to the part that you use. Default: all of the package's."),
}

def _declaration(name, facts, attrs):
    values = {key: repr(value) for key, value in facts.items()}
    if attrs.license:
        values["license_expression"] = repr(attrs.license)
    if attrs.license_files:
        values["license_text"] = "glob(%r, allow_empty = False)" % attrs.license_files
    return "package_declaration(name = %r, %s)" % (name, ", ".join(["%s = %s" % pair for pair in values.items()]))

def _write_build_file(repository_ctx):
    attrs = repository_ctx.attr
    packages = {facts["package_name"] + ".package": facts for facts in json.decode(repository_ctx.read("provenance.json"))}
    repository_ctx.file("BUILD.bazel", _BUILD.format(
        name = repr(apparent_name(repository_ctx.name)),
        cc_rules = Label("@bazelwheel_rule_sets//:defs.bzl"),
        declaration_rule = Label(":package_declaration.bzl"),
        declarations = "\n".join([_declaration(name, facts, attrs) for name, facts in packages.items()]),
        no_hdrs = not attrs.hdrs,
        no_srcs = not attrs.srcs,
        packages = packages.keys(),
        **{name: repr(getattr(attrs, name)) for name in _LIBRARY_ATTRS}
    ))

def _pypi_impl(repository_ctx):
    attrs = repository_ctx.attr
    provision(
        repository_ctx,
        kind = "sdist" if attrs.sdist else "pypi",
        requirement = attrs.requirement,
        hashes = attrs.sha256,
        python = attrs.python,
        target = attrs.platform or _TARGET_OF_ARCHITECTURE[attrs.arch],
    )
    _write_build_file(repository_ctx)

def _conda_impl(repository_ctx):
    provision(repository_ctx, kind = "conda", packages = repository_ctx.attr.packages)
    _write_build_file(repository_ctx)

pypi_cc_library = repository_rule(
    _pypi_impl,
    doc = "Makes the headers and libraries of one wheel available as the `cc_library` `@NAME`.",
    attrs = _LIBRARY_ATTRS | _LICENSE_ATTRS | {
        "arch": attr.string(default = "x86_64", values = _TARGET_OF_ARCHITECTURE.keys(), doc = 'The processor to choose a manylinux wheel for: `"x86_64"`, the default, or `"aarch64"`.'),
        "platform": attr.string(values = [""] + [target.name for target in TARGETS], doc = 'The platform to choose the wheel for, such as `"win_amd64"`, in place of `arch`.'),
        "sdist": attr.bool(doc = "Whether to take the sdist, for its sources. pip runs its build backend to read its metadata."),
        "python": attr.string(default = "3.11", doc = "The Python version to choose the wheel for."),
        "requirement": attr.string(mandatory = True, doc = "The wheel to fetch, as `NAME==VERSION`."),
        "sha256": attr.string_list(mandatory = True, allow_empty = False, doc = "The SHA-256 hashes that the wheel may have."),
    },
    environ = PROVISION_ENVIRON,
)

conda_cc_library = repository_rule(
    _conda_impl,
    doc = "Makes the headers and libraries of conda-forge packages available as the `cc_library` `@NAME`.",
    attrs = _LIBRARY_ATTRS | _LICENSE_ATTRS | {
        "packages": attr.string_dict(
            mandatory = True,
            allow_empty = False,
            doc = "Maps each package, as `SUBDIR/NAME-VERSION-BUILD.conda`, to its SHA-256. Dependencies are not followed.",
        ),
    },
    environ = PROVISION_ENVIRON,
)
