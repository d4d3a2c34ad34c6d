"""A model of rules_python 1.x: the part of its interface that bazelwheel relies on.

No package registry has the real one. The tests that use this also pass with that, which
CONTRIBUTING.md says how to try.
"""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

PyInfo = provider("As in rules_python.", fields = ["direct_pyc_files", "direct_pyi_files", "imports", "transitive_pyi_files", "transitive_sources"])

_RUNTIME = "@bazel_tools//tools/python:toolchain_type"
_PY_CC = Label("//python/cc:toolchain_type")
_LIBRARY_ATTRS = {
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(),
    "imports": attr.string_list(),
    "precompile": attr.string(),
    "precompile_source_retention": attr.string(),
    "pyi_srcs": attr.label_list(allow_files = True),
    "srcs": attr.label_list(allow_files = True),
}

def _precompiled(ctx, source, omits_source):
    runtime = ctx.toolchains[_RUNTIME].py3_runtime
    name = source.basename + "c" if omits_source else "__pycache__/" + source.basename + "c"
    output = ctx.actions.declare_file(name, sibling = source)
    ctx.actions.run(
        executable = runtime.interpreter,
        arguments = ["-Bc", "import py_compile, sys; py_compile.compile(*sys.argv[1:])", source.path, output.path],
        inputs = depset([source], transitive = [runtime.files]),
        outputs = [output],
    )
    return output

def _library(ctx):
    omits_source = ctx.attr.precompile_source_retention == "omit_source"
    compiled = [_precompiled(ctx, file, omits_source) for file in ctx.files.srcs if ctx.attr.precompile == "enabled"]
    sources = [] if omits_source else ctx.files.srcs
    below = [dep[PyInfo] for dep in ctx.attr.deps if PyInfo in dep]
    folder = (ctx.label.workspace_name or ctx.workspace_name) + "/" + ctx.label.package
    info = PyInfo(
        direct_pyc_files = depset(compiled),
        direct_pyi_files = depset(ctx.files.pyi_srcs),
        imports = depset([folder + "/" + root for root in ctx.attr.imports], transitive = [each.imports for each in below]),
        transitive_pyi_files = depset(ctx.files.pyi_srcs, transitive = [each.transitive_pyi_files for each in below]),
        transitive_sources = depset(sources, transitive = [each.transitive_sources for each in below]),
    )
    others = [target[DefaultInfo].default_runfiles for target in ctx.attr.data + ctx.attr.deps]
    return info, depset(sources + compiled), ctx.runfiles(sources + compiled + ctx.files.data).merge_all(others)

def _py_library_impl(ctx):
    info, files, runfiles = _library(ctx)
    return [info, DefaultInfo(files = files, runfiles = runfiles)]

py_library = rule(_py_library_impl, attrs = _LIBRARY_ATTRS, toolchains = [config_common.toolchain_type(_RUNTIME, mandatory = False)])

def _py_binary_impl(ctx):
    info, _, runfiles = _library(ctx)
    ctx.actions.write(ctx.outputs.executable, "", is_executable = True)
    runtime = ctx.toolchains[_RUNTIME].py3_runtime
    return [info, DefaultInfo(runfiles = runfiles.merge(ctx.runfiles([runtime.interpreter], runtime.files)))]

py_binary = rule(_py_binary_impl, attrs = _LIBRARY_ATTRS, executable = True, toolchains = [_RUNTIME])

def _py_package_impl(ctx):
    files = depset(transitive = [dep[DefaultInfo].default_runfiles.files for dep in ctx.attr.deps]).to_list()
    folders = tuple([package.replace(".", "/") for package in ctx.attr.packages])
    return [DefaultInfo(files = depset([file for file in files if file.short_path.startswith(folders)]))]

py_package = rule(_py_package_impl, attrs = {"deps": attr.label_list(), "packages": attr.string_list()})

def _py_runtime_impl(ctx):
    runtime = struct(files = depset(ctx.files.files), interpreter = ctx.file.interpreter)
    return [platform_common.ToolchainInfo(py3_runtime = runtime)]

py_runtime = rule(
    _py_runtime_impl,
    attrs = {
        "files": attr.label_list(allow_files = True),
        "interpreter": attr.label(allow_single_file = True),
        "python_version": attr.string(),
    },
)

def py_runtime_pair(name, py3_runtime):
    native.alias(name = name, actual = py3_runtime)

def _py_cc_toolchain_impl(ctx):
    headers = struct(providers_map = {"CcInfo": ctx.attr.headers[CcInfo], "DefaultInfo": ctx.attr.headers[DefaultInfo]})
    return [platform_common.ToolchainInfo(py_cc_toolchain = struct(headers = headers, python_version = ctx.attr.python_version))]

py_cc_toolchain = rule(_py_cc_toolchain_impl, attrs = {"headers": attr.label(), "python_version": attr.string()})

def _current_headers_impl(ctx):
    return ctx.toolchains[_PY_CC].py_cc_toolchain.headers.providers_map.values()

current_py_cc_headers = rule(_current_headers_impl, toolchains = [_PY_CC])

def _flag_impl(ctx):
    return [config_common.FeatureFlagInfo(value = ctx.build_setting_value)]

flag = rule(_flag_impl, build_setting = config.string(flag = True))
