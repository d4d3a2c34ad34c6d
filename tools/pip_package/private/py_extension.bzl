"""The py_extension macro, which builds a Python extension module and names its file after its ABI."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_binary")
load(":cython.bzl", "cython_sources")
load(":limited_api.bzl", "limited_deps")
load(":target_python.bzl", "PythonInfo")
load(":versions.bzl", "PYTHON_VERSIONS", "python_abi")

visibility("//tools/pip_package")

PyExtensionInfo = provider(
    "Describes an extension module that py_extension built.",
    fields = {
        "abi": "The module's Python and ABI tags, such as cp311-abi3.",
        "file": "The module's shared library.",
        "module": "The full name that Cython compiled into the module, or an empty string for other modules.",
    },
)

_EXPORTS = Label(":extension.lds")
_COMMON_ATTRS = ["tags", "target_compatible_with", "testonly"]

def _minor(version):
    return int(version.removeprefix("3.").removesuffix("t"))

def _has_limited_api(python, limited_api):
    """Returns whether the target Python can use the stable ABI of the version `limited_api`."""
    return bool(limited_api) and python in PYTHON_VERSIONS and not python.endswith("t") and _minor(python) >= _minor(limited_api)

def _module_impl(ctx):
    python = ctx.attr._python[PythonInfo].version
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
        PyExtensionInfo(abi = abi, file = module, module = ctx.attr.module),
        # This lets the module be listed in `deps` of Bazel's built-in py_library and of rules_python's.
        CcInfo(),
    ]

_module = rule(
    implementation = _module_impl,
    attrs = {
        "limited_api": attr.string(),
        "module": attr.string(),
        "src": attr.label(allow_single_file = True),
        "_aarch64": attr.label(default = "@platforms//cpu:aarch64"),
        "_python": attr.label(default = "//tools/pip_package/config:target_python"),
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
    } | {"//conditions:default": []})

def _is_linker_script(dep):
    return str(dep).endswith((".ld", ".lds", ".ldscript"))

def _deps_with_defines(name, deps, defines, common):
    """Declares a limited_deps target for the libraries in `deps`, and returns the deps to use instead."""
    scripts = [dep for dep in deps if _is_linker_script(dep)] if type(deps) == "list" else []
    libraries = [dep for dep in deps if dep not in scripts] if scripts else deps
    limited_deps(name = name, deps = libraries, limited = libraries, limited_defines = defines, **common)
    return [name] + scripts

def _module_name(name):
    """Returns the module's full name, which starts at the outermost folder that has an __init__.py."""
    parts = name.split("/")
    if native.glob(["__init__.py"], allow_empty = True):
        return ".".join([part for part in native.package_name().split("/") if part] + parts)
    for depth in range(len(parts) - 1):
        if native.glob(["/".join(parts[:depth + 1] + ["__init__.py"])], allow_empty = True):
            return ".".join(parts[depth:])
    return ".".join(parts)

def py_extension(name, limited_api = None, module = None, cython = None, cython_flags = [], visibility = None, **kwargs):
    """Builds `NAME.abi3.so` or `NAME.cpython-*.so`, exporting only the module's entry point.

    Args:
      name: The module's name. For a module in a subfolder of this package, put the folder first, as in
        `"demo/_core"`.
      limited_api: The oldest Python whose stable ABI the code is limited to, such as `"3.11"`. An older
        or free-threaded target Python gets a version-specific module.
      module: For a `.pyx` source, the module's full name, such as `"demo._core"`. Default: its
        path from the outermost folder with an `__init__.py`.
      cython: For a `.pyx` source, a `pypi_tools` that holds Cython. Default: the Cython that this
        release of bazelwheel has locked.
      cython_flags: Options for the `cython` command. `--cplus` translates the source to C++.
      visibility: The visibility of the module's target.
      **kwargs: Further attributes, which are passed to `cc_binary`.
    """
    if "." in name.rpartition("/")[2]:
        fail("{}: Python cannot import a name with a dot. Leave the suffix out, and write packages as folders.".format(name))
    common = {key: kwargs[key] for key in _COMMON_ATTRS if key in kwargs}
    hidden = common | {"visibility": ["//visibility:private"]}
    defines = _limited_api_defines(name, limited_api)
    additions = {
        "additional_linker_inputs": [_EXPORTS],
        "copts": ["-fvisibility=hidden"],
        "deps": [Label(":python_headers")],
        "linkopts": ["-Wl,--version-script=$(location {})".format(_EXPORTS)],
        "local_defines": defines,
    }

    # A macro cannot look inside a select(), but its repr shows the files of every branch.
    if '.pyx"' in repr(kwargs.get("srcs")):
        module = module or _module_name(name)
        cython_sources(name = name + ".cython", cython = cython, deps = kwargs.get("deps"), flags = cython_flags, module = module, srcs = kwargs["srcs"], **hidden)
        kwargs["srcs"] = [name + ".cython"]
        additions["deps"].append(name + ".cython")
    elif module or cython or cython_flags:
        fail("{}: module, cython and cython_flags are for a .pyx source, and srcs has none.".format(name))
    if limited_api and kwargs.get("deps"):
        kwargs["deps"] = _deps_with_defines(name + ".deps", kwargs["deps"], defines, hidden)
    cc_binary(
        name = name + ".linked.so",
        linkshared = True,
        visibility = ["//visibility:private"],
        **(kwargs | {key: value + kwargs.get(key, []) for key, value in additions.items()})
    )
    _module(name = name, src = name + ".linked.so", limited_api = limited_api, module = module, visibility = visibility, **common)
