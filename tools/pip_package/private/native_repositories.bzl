"""Hash-pinned PyPI wheels and conda-forge packages as cc_library targets."""

load(":machines.bzl", "TARGETS")
load(":paths.bzl", "apparent_name", "is_shared_library")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")
load(":versions.bzl", "PYTHON_VERSIONS")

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

_REQUIRED = """\
load("{rules}", "required_libraries")

{build}
required_libraries(name = "required.libraries", pins = {pins})
"""

# A target on a platform without a wheel is incompatible, so that `build --all` can pass over a plugin.
_CHOICE = """\
filegroup(name = "not_in_platforms", target_compatible_with = ["{incompatible}"])

alias(
    name = {name},
    actual = select({branches}, no_match_error = {error}),
    visibility = ["//visibility:public"],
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

def _pins_by_library(repository_ctx, folder):
    """Maps each shared library of the wheels in a folder to its wheel, as NAME==VERSION."""
    pins = {}
    for entry in repository_ctx.path(folder).readdir():
        if entry.basename.endswith(".dist-info"):
            name, _, version = entry.basename.removesuffix(".dist-info").rpartition("-")
            pin = "{}=={}".format(name.lower().replace("_", "-").replace(".", "-"), version)
            paths = [line.partition(",")[0] for line in repository_ctx.read(entry.get_child("RECORD")).splitlines()]
            pins |= {path: pin for path in paths if is_shared_library(struct(basename = path.rpartition("/")[2]))}
    return pins

def _write_build_file(repository_ctx, folder = ".", is_required = False):
    attrs = repository_ctx.attr
    packages = {facts["package_name"] + ".package": facts for facts in json.decode(repository_ctx.read(folder + "/provenance.json"))}
    values = {name: getattr(attrs, name) for name in _LIBRARY_ATTRS}
    if is_required:
        values["deps"] = values["deps"] + [":required.libraries"]

    # The wheels for several platforms name their files differently, so not every pattern fits each.
    is_one_of_many = folder != "."
    build = _BUILD.format(
        name = repr(apparent_name(repository_ctx.name)),
        cc_rules = Label("@bazelwheel_rule_sets//:defs.bzl"),
        declaration_rule = Label(":package_declaration.bzl"),
        declarations = "\n".join([_declaration(name, facts, attrs) for name, facts in packages.items()]),
        no_hdrs = is_one_of_many or not attrs.hdrs,
        no_srcs = is_one_of_many or not attrs.srcs,
        packages = packages.keys(),
        **{name: repr(value) for name, value in values.items()}
    )
    if is_required:
        build = _REQUIRED.format(build = build, pins = _pins_by_library(repository_ctx, folder), rules = Label(":required_libraries.bzl"))
    repository_ctx.file(folder + "/BUILD.bazel", build)

def _fetch_wheels(repository_ctx, folder, target, python):
    attrs = repository_ctx.attr
    common = {"into": folder, "python": python, "target": target}
    if folder != ".":
        # This makes the folder.
        repository_ctx.file(folder + "/.keep")
    if attrs.lock:
        repository_ctx.watch(attrs.lock)
        provision(repository_ctx, kind = "locked_wheels", lock = str(repository_ctx.path(attrs.lock)), wanted = [attrs.requirement] + attrs.more, **common)
    else:
        provision(repository_ctx, kind = "sdist" if attrs.sdist else "pypi", hashes = attrs.sha256, requirement = attrs.requirement, **common)
    _write_build_file(repository_ctx, folder, attrs.required)

def _write_choice(repository_ctx, folder, conditions, default = {}):
    """Writes a package whose library stands for that of one of its subfolders, which `conditions` chooses."""
    name = apparent_name(repository_ctx.name)
    branches = {str(Label(condition)): "//{}:{}".format((folder + "/" + each).removeprefix("./"), name) for each, condition in conditions.items()}
    error = "@{} has no wheel for this target. Add it to `pythons` of its pypi_cc_library.".format(name)
    build = _CHOICE.format(name = repr(name), branches = branches | default, error = repr(error), incompatible = Label("@platforms//:incompatible"))
    repository_ctx.file(folder + "/BUILD.bazel", build)

def _check_pypi_attributes(attrs):
    subject = "@" + apparent_name(attrs.name)
    if bool(attrs.lock) == bool(attrs.sha256):
        fail("{}: give either `sha256` or `lock`.".format(subject))
    if attrs.sdist and (attrs.lock or attrs.required or attrs.platforms or attrs.pythons):
        fail("{}: `lock`, `platforms`, `pythons` and `required` are for wheels. Leave them out with `sdist`.".format(subject))
    for given, known in [(attrs.platforms, [target.name for target in TARGETS]), (attrs.pythons, PYTHON_VERSIONS)]:
        for unknown in [each for each in given if each not in known]:
            fail('{}: "{}" is not one of {}.'.format(subject, unknown, ", ".join(known)))

def _pypi_impl(repository_ctx):
    attrs = repository_ctx.attr
    _check_pypi_attributes(attrs)
    if attrs.platforms:
        conditions = {each: "//tools/pip_package/platforms:is_" + each for each in attrs.platforms}
        _write_choice(repository_ctx, ".", conditions, {"//conditions:default": "not_in_platforms"})
    for target in attrs.platforms or [attrs.platform or _TARGET_OF_ARCHITECTURE[attrs.arch]]:
        folder = target if attrs.platforms else "."
        if attrs.pythons:
            _write_choice(repository_ctx, folder, {each: "//tools/pip_package/config:python_" + each for each in attrs.pythons})
        for python in attrs.pythons or [attrs.python]:
            _fetch_wheels(repository_ctx, folder + "/" + python if attrs.pythons else folder, target, python)

def _conda_impl(repository_ctx):
    provision(repository_ctx, kind = "conda", packages = repository_ctx.attr.packages)
    _write_build_file(repository_ctx)

pypi_cc_library = repository_rule(
    _pypi_impl,
    doc = "Makes the headers and libraries of a wheel available as the `cc_library` `@NAME`.",
    attrs = _LIBRARY_ATTRS | _LICENSE_ATTRS | {
        "arch": attr.string(default = "x86_64", values = _TARGET_OF_ARCHITECTURE.keys(), doc = 'The processor to choose a manylinux wheel for: `"x86_64"`, the default, or `"aarch64"`.'),
        "lock": attr.label(doc = "A requirements file with versions and hashes, in place of `sha256`. The wheel's own dependencies are then fetched too."),
        # bazelwheel's own CUDA targets take their headers from further wheels of the lock.
        "more": attr.string_list(),
        "platforms": attr.string_list(doc = "Several platforms to fetch the wheel for. The library then follows the target platform."),
        "pythons": attr.string_list(doc = "Several Python versions to fetch the wheel for. The library then follows the target Python."),
        "required": attr.bool(doc = "Whether your wheel requires this one, and loads its shared libraries from site-packages. Otherwise they ship in your wheel."),
        "platform": attr.string(values = [""] + [target.name for target in TARGETS], doc = 'The platform to choose the wheel for, such as `"win_amd64"`, in place of `arch`.'),
        "sdist": attr.bool(doc = "Whether to take the sdist, for its sources. pip runs its build backend to read its metadata."),
        "python": attr.string(default = "3.11", doc = "The Python version to choose the wheel for."),
        "requirement": attr.string(mandatory = True, doc = "The wheel to fetch, as `NAME==VERSION`. With `lock`, the name is enough."),
        "sha256": attr.string_list(doc = "The SHA-256 hashes that the wheel may have."),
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
