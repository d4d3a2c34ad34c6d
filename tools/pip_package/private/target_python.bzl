"""Decides which Python the build is for.

The answer comes in two steps, because our own Python toolchains must be chosen by a setting that
does not itself depend on a toolchain:

1. The requested Python is what our flag says, or else rules_python's flags.
2. The target Python is the requested one if our flag was set. Otherwise the workspace's py_cc
   toolchain has the last word, since such a toolchain need not follow any flag.
"""

load("@bazelwheel_rule_sets//:defs.bzl", "PY_CC_TOOLCHAIN_TYPE")
load(":choice_flag.bzl", "check_choice", "flag_value")
load(":versions.bzl", "DEFAULT_PYTHON", "PYTHON_VERSIONS")

PythonInfo = provider(
    "A version of CPython.",
    fields = {
        "is_demanded": "Whether bazelwheel's own flag asks for it, so that no other version will do.",
        "version": 'The version, such as "3.12" or "3.14t". It is empty if there is no such Python.',
    },
)

InterpreterInfo = provider(
    "A Python that actions and tests can run.",
    fields = {"files": "A depset of all the files that it needs.", "program": "The File to run."},
)

_RUNTIME_TOOLCHAIN_TYPE = "@bazel_tools//tools/python:toolchain_type"
_PY_CC_TOOLCHAIN = [config_common.toolchain_type(PY_CC_TOOLCHAIN_TYPE, mandatory = False)] if PY_CC_TOOLCHAIN_TYPE else []

def _python(version, is_demanded = False):
    return [PythonInfo(is_demanded = is_demanded, version = version), config_common.FeatureFlagInfo(value = version)]

def _in_our_spelling(ctx, version):
    """Turns rules_python's "3.14.2" into "3.14", or into "3.14t" if its other flag says so."""
    if not version.startswith("3."):
        return ""
    return "3." + version.split(".")[1] + ("t" if ctx.attr.is_free_threaded else "")

def _python_flag_impl(ctx):
    if ctx.build_setting_value:
        check_choice(ctx, ctx.build_setting_value, PYTHON_VERSIONS)
        return _python(ctx.build_setting_value, is_demanded = True)
    return _python(_in_our_spelling(ctx, flag_value(ctx.attr._version)) or DEFAULT_PYTHON)

python_flag = rule(
    implementation = _python_flag_impl,
    doc = "bazelwheel's own flag. A rule that depends on it gets the requested Python.",
    attrs = {
        "is_free_threaded": attr.bool(),
        "_version": attr.label(default = "@bazelwheel_rule_sets//:python_version"),
    },
    build_setting = config.string(flag = True),
)

def _registered_python_impl(ctx):
    toolchain = ctx.toolchains[PY_CC_TOOLCHAIN_TYPE] if PY_CC_TOOLCHAIN_TYPE else None
    return _python(_in_our_spelling(ctx, toolchain.py_cc_toolchain.python_version) if toolchain else "")

registered_python = rule(
    implementation = _registered_python_impl,
    doc = "Gives the Python whose headers the workspace's py_cc toolchain has.",
    attrs = {"is_free_threaded": attr.bool()},
    toolchains = _PY_CC_TOOLCHAIN,
)

def _target_python_impl(ctx):
    requested, registered = ctx.attr.requested[PythonInfo], ctx.attr.registered[PythonInfo]
    return _python(requested.version if requested.is_demanded else registered.version or requested.version, requested.is_demanded)

target_python = rule(
    implementation = _target_python_impl,
    doc = "Gives the Python that the build is for.",
    attrs = {"registered": attr.label(), "requested": attr.label()},
)

def _is_registered_impl(ctx):
    is_registered = ctx.attr.registered[PythonInfo].version == ctx.attr.target[PythonInfo].version
    return [config_common.FeatureFlagInfo(value = "yes" if is_registered else "no")]

is_registered = rule(
    implementation = _is_registered_impl,
    doc = "Tells, as a flag, whether the workspace's toolchains have the target Python's version.",
    attrs = {"registered": attr.label(), "target": attr.label()},
)

def _provisioned_interpreter_impl(ctx):
    return [InterpreterInfo(files = depset(ctx.files.files + [ctx.file.program]), program = ctx.file.program)]

provisioned_interpreter = rule(
    implementation = _provisioned_interpreter_impl,
    doc = "Describes one of the Pythons that bazelwheel provisions.",
    attrs = {"files": attr.label_list(allow_files = True), "program": attr.label(allow_single_file = True)},
)

def _registered_interpreter_impl(ctx):
    toolchain = ctx.toolchains[_RUNTIME_TOOLCHAIN_TYPE]
    runtime = toolchain.py3_runtime if toolchain else None
    if not (runtime and runtime.interpreter and runtime.files):
        return [config_common.FeatureFlagInfo(value = "no")]
    files = depset([runtime.interpreter], transitive = [runtime.files])
    return [InterpreterInfo(files = files, program = runtime.interpreter), config_common.FeatureFlagInfo(value = "yes")]

registered_interpreter = rule(
    implementation = _registered_interpreter_impl,
    doc = "Gives the interpreter of the workspace's toolchain. As a flag, it tells whether that interpreter is among Bazel's inputs, rather than a path on the machine.",
    toolchains = [config_common.toolchain_type(_RUNTIME_TOOLCHAIN_TYPE, mandatory = False)],
)

def _registered_headers_impl(ctx):
    return ctx.toolchains[PY_CC_TOOLCHAIN_TYPE].py_cc_toolchain.headers.providers_map.values()

registered_headers = rule(
    implementation = _registered_headers_impl,
    doc = "Gives the headers of the workspace's py_cc toolchain as a library.",
    toolchains = _PY_CC_TOOLCHAIN,
)
