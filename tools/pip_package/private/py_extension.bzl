"""A Python extension module under the file name that its ABI calls for."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_binary")
load(":choice_flag.bzl", "ChoiceInfo")
load(":versions.bzl", "PYTHON_VERSIONS", "python_abi")

visibility("//tools/pip_package")

PyExtensionInfo = provider(
    "An extension module.",
    fields = {"abi": "Its Python and ABI tags, such as cp311-abi3.", "file": "The module."},
)

_EXPORTS = Label(":extension.lds")
_COMMON_ATTRS = ["tags", "target_compatible_with", "testonly"]

def _minor(version):
    return int(version.removeprefix("3.").removesuffix("t"))

def _has_limited_api(python, limited_api):
    return bool(limited_api) and not python.endswith("t") and _minor(python) >= _minor(limited_api)

def _module_impl(ctx):
    python = ctx.attr._python[ChoiceInfo].value
    if _has_limited_api(python, ctx.attr.limited_api):
        abi, suffix = python_abi(ctx.attr.limited_api) + "-abi3", ".abi3.so"
    else:
        abi = python_abi(python)
        is_aarch64 = ctx.target_platform_has_constraint(ctx.attr._aarch64[platform_common.ConstraintValueInfo])
        suffix = ".cpython-{}-{}-linux-gnu.so".format(abi.removeprefix("cp"), "aarch64" if is_aarch64 else "x86_64")
    module = ctx.actions.declare_file(ctx.label.name + suffix)
    ctx.actions.symlink(output = module, target_file = ctx.file.src)
    needed = ctx.attr.src[DefaultInfo].default_runfiles.files.to_list()
    return [
        DefaultInfo(
            files = depset([module]),
            runfiles = ctx.runfiles([module] + [file for file in needed if file != ctx.file.src]),
        ),
        PyExtensionInfo(abi = abi, file = module),
        # The native and the rules_python py_library both accept this provider in `deps`.
        CcInfo(),
    ]

_module = rule(
    implementation = _module_impl,
    attrs = {
        "limited_api": attr.string(),
        "src": attr.label(allow_single_file = True),
        "_aarch64": attr.label(default = "@platforms//cpu:aarch64"),
        "_python": attr.label(default = "//tools/pip_package/config:python"),
    },
)

def _limited_api_defines(name, limited_api):
    if not limited_api:
        return []
    minor = limited_api.removeprefix("3.") if type(limited_api) == "string" else ""
    if not minor.isdigit() or minor == limited_api:
        fail('{}: limited_api is {}. Give the oldest Python to support, such as "3.11".'.format(
            name,
            repr(limited_api),
        ))
    define = "Py_LIMITED_API=0x%x" % (0x03000000 + int(minor) * 0x10000)
    return select({
        Label("//tools/pip_package/config:python_" + python): (
            [define] if _has_limited_api(python, limited_api) else []
        )
        for python in PYTHON_VERSIONS
    })

def py_extension(name, limited_api = None, visibility = None, **kwargs):
    """Builds `NAME.abi3.so` or `NAME.cpython-*.so`, exporting only the module's entry point.

    Args:
      name: The module's name, after its folder below this package if any.
      limited_api: The oldest Python whose stable ABI `srcs` keep to, such as `"3.11"`. An older or
        free-threaded target Python gets a version-specific module.
      visibility: As for any rule.
      **kwargs: The attributes of `cc_binary`.
    """
    if "." in name.rpartition("/")[2]:
        fail("{}: Python cannot import a name with a dot. Leave the suffix out, and write packages as folders.".format(name))
    additions = {
        "additional_linker_inputs": [_EXPORTS],
        "copts": ["-fvisibility=hidden"],
        "deps": [Label(":python_headers")],
        "linkopts": ["-Wl,--version-script=$(location {})".format(_EXPORTS)],
        "local_defines": _limited_api_defines(name, limited_api),
    }
    cc_binary(
        name = name + ".linked.so",
        linkshared = True,
        visibility = ["//visibility:private"],
        **(kwargs | {key: value + kwargs.get(key, []) for key, value in additions.items()})
    )
    _module(
        name = name,
        src = name + ".linked.so",
        limited_api = limited_api,
        visibility = visibility,
        **{key: kwargs[key] for key in _COMMON_ATTRS if key in kwargs}
    )
