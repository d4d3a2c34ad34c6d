"""The py_extension macro, which builds a Python extension module and names its file after its ABI."""

load("@bazelwheel_rule_sets//:defs.bzl", "CcInfo", "cc_binary")
load(":cython.bzl", "cython_sources")
load(":limited_api.bzl", "limited_deps")
load(":machines.bzl", "by_target")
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

# Windows needs no flag, because a module exports only what PyMODINIT_FUNC marks.
_LINKOPTS = {
    "@platforms//os:macos": ["-Wl,-undefined,dynamic_lookup", "-Wl,-exported_symbol,_PyInit*", "-Wl,-exported_symbol,_PyModExport*"],
    "@platforms//os:windows": [],
}

def _by_system(branches, default):
    return select({Label(system): value for system, value in branches.items()} | {"//conditions:default": default})

def _platform_suffix(target):
    """Returns the suffix of a module for one Python, with {} in place of a version such as 312."""
    if target.system == "windows":
        return ".cp{}-win_amd64.pyd"
    if target.system == "macos":
        return ".cpython-{}-darwin.so"
    return ".cpython-{}-%s-linux-%s.so" % (target.architecture, "musl" if target.libc == "musl" else "gnu")

def _minor(version):
    return int(version.removeprefix("3.").removesuffix("t"))

def _has_limited_api(python, limited_api):
    """Returns whether the target Python can use the stable ABI of the version `limited_api`."""
    return bool(limited_api) and python in PYTHON_VERSIONS and not python.endswith("t") and _minor(python) >= _minor(limited_api)

def _module_impl(ctx):
    python = ctx.attr._python[PythonInfo].version
    if _has_limited_api(python, ctx.attr.limited_api):
        abi = python_abi(ctx.attr.limited_api) + "-abi3"
        suffix = ".pyd" if ctx.attr.suffix.endswith(".pyd") else ".abi3.so"
    else:
        abi = python_abi(python)

        # Distributions disagree on whether Python 3.10 for musl says "musl" or "gnu". All import ".so".
        is_disputed = python == "3.10" and "musl" in ctx.attr.suffix
        suffix = ".so" if is_disputed else ctx.attr.suffix.format(abi.removeprefix("cp"))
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
        "suffix": attr.string(),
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
    """Builds an extension module with the suffix of the target Python and platform, exporting only its entry point.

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
        "copts": _by_system({"@platforms//os:windows": []}, ["-fvisibility=hidden"]),
        "deps": [Label(":python_headers")],
        "linkopts": _by_system(_LINKOPTS, ["-Wl,--version-script=$(location {})".format(_EXPORTS)]),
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
    additions["deps"] += select({Label("//tools/pip_package/platforms:is_win_amd64"): [Label(":import_libraries")], "//conditions:default": []})
    if limited_api and kwargs.get("deps"):
        kwargs["deps"] = _deps_with_defines(name + ".deps", kwargs["deps"], defines, hidden)
    cc_binary(
        name = name + ".linked.so",
        linkshared = True,
        visibility = ["//visibility:private"],
        **(kwargs | {key: value + kwargs.get(key, []) for key, value in additions.items()})
    )
    suffix = select(by_target(_platform_suffix, default = ".so") | {Label("@platforms//os:windows"): ".pyd"})
    _module(name = name, src = name + ".linked.so", limited_api = limited_api, module = module, suffix = suffix, visibility = visibility, **common)
