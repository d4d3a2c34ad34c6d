"""Generates type stubs by importing an extension module."""

load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("@bazelwheel_rule_sets//:defs.bzl", "PY_INFOS")
load(":machines.bzl", "native_target")
load(":paths.bzl", "is_shared_library")
load(":python_path.bzl", "import_folders")
load(":target_python.bzl", "InterpreterInfo")

visibility("//tools/pip_package")

_PLATFORMS = "//command_line_option:platforms"
_CPU = "//command_line_option:cpu"

def _for_this_machine_impl(settings, attr):
    """Builds the extension for the host, since it has to be imported there.

    Unlike cfg = "exec", this changes nothing in a native build, so nothing is compiled twice.
    """
    if not attr.cross:
        return {}
    host = Label("//tools/pip_package/platforms:" + native_target(THIS_HOST).name)
    return settings | {_CPU: THIS_HOST.cpu, _PLATFORMS: [host]}

_for_this_machine = transition(
    implementation = _for_this_machine_impl,
    inputs = [_CPU, _PLATFORMS],
    outputs = [_CPU, _PLATFORMS],
)

def _module_file(ctx, extension):
    files = [file for file in extension[DefaultInfo].files.to_list() if is_shared_library(file)]
    if len(files) != 1:
        fail("{}: {} has {} shared objects. Name a target that has one extension module.".format(
            ctx.label,
            extension.label,
            len(files),
        ))
    return files[0]

def _py_stubs_impl(ctx):
    extension = ctx.attr.imported[0]
    module = _module_file(ctx, extension)
    name = module.basename.partition(".")[0]
    if module.owner.package == ctx.label.package and module.owner.workspace_name == ctx.label.workspace_name:
        name = module.owner.name.rpartition("/")[0] + "/" + name if "/" in module.owner.name else name
    output = ctx.actions.declare_directory(name) if ctx.attr.submodules else ctx.actions.declare_file(name + ".pyi")

    infos = [target[DefaultInfo] for target in [extension] + ctx.attr.deps]
    needed = depset([module], transitive = [info.default_runfiles.files for info in infos if info.default_runfiles])
    generators = ctx.files._generators[0].owner.workspace_root
    interpreter = ctx.attr._interpreter[0][InterpreterInfo]
    ctx.actions.run(
        executable = interpreter.program,
        arguments = ["-S", "-B", "-Xutf8", ctx.file._runner.path, module.path, ctx.attr.module or name.rpartition("/")[2], output.path],
        env = {
            "PYTHONHASHSEED": "0",
            "PYTHONPATH": ":".join([generators] + import_folders(ctx, ctx.attr.deps, needed.to_list())),
        },
        inputs = needed,
        outputs = [output],
        tools = [ctx.file._runner, ctx.attr._generators.files, interpreter.files],
        mnemonic = "WheelStubs",
        progress_message = "Generating stubs for %{label}",
        toolchain = None,
    )
    return [DefaultInfo(files = depset([output]), runfiles = ctx.runfiles([output]))]

_py_stubs = rule(
    implementation = _py_stubs_impl,
    attrs = {
        "cross": attr.bool(),
        "deps": attr.label_list(cfg = _for_this_machine, providers = [[info] for info in PY_INFOS]),
        # If this were named "extension", the wheel's aspects would follow it and ship the host's build.
        "imported": attr.label(cfg = _for_this_machine, allow_files = True, mandatory = True),
        "module": attr.string(),
        "submodules": attr.bool(),
        "_generators": attr.label(default = "@bazelwheel_stub_generators//:files"),
        "_interpreter": attr.label(cfg = _for_this_machine, default = "//tools/pip_package/python:interpreter"),
        "_runner": attr.label(default = "//tools/pip_package/bazelwheel:frontend/standalone/stubs.py", allow_single_file = True),
    },
)

def py_stubs(name, extension, module = "", deps = [], submodules = False, **kwargs):
    """Generates `MODULE.pyi` for a nanobind or pybind11 extension. List it in a `py_library`'s `data`.

    Args:
      name: The name of the target.
      extension: A `py_extension`, or another target with one extension module.
      module: The module's full name, such as `"demo._core"`. It is needed only if the module imports from its own package.
      deps: Python libraries that the module imports as it loads.
      submodules: Whether the module has submodules. The output is then the directory `MODULE/`.
      **kwargs: The attributes that every rule has, such as `visibility`.
    """
    cross = select({Label(":is_for_this_host"): False, "//conditions:default": True})
    _py_stubs(name = name, cross = cross, deps = deps, imported = extension, module = module, submodules = submodules, **kwargs)
