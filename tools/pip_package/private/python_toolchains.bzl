"""conda-forge's Pythons as toolchains of rules_python."""

load("@bazelwheel_rule_sets//:defs.bzl", "PY_CC_TOOLCHAIN_TYPE", "cc_library", "py_cc_toolchain", "py_exec_tools_toolchain", "py_runtime", "py_runtime_pair")
load(":target_python.bzl", "provisioned_interpreter")
load(":versions.bzl", "ARCHITECTURES", "HOST_ARCHITECTURE", "PYTHON_VERSIONS", "python_repository")

def _linux(architecture):
    return ["@platforms//cpu:" + architecture, "@platforms//os:linux"]

# buildifier: disable=unnamed-macro
def python_targets(version):
    """Declares one Python's targets, in the repository that holds its files.

    Args:
      version: Such as "3.12" or "3.14t".
    """
    program, number = "bin/python" + version, version.removesuffix("t")
    files = native.glob(["lib/*.so*", "lib/python{}/**".format(version)], exclude = ["**/__pycache__/**"])
    provisioned_interpreter(name = "interpreter", files = files, program = program)
    cc_library(
        name = "headers",
        hdrs = native.glob(["include/python{}/**/*.h".format(version)]),
        includes = ["include/python" + version],
    )
    if not py_runtime:
        return

    # rules_python names precompiled files by the version, which its older py_runtime does not take.
    details = {
        "implementation_name": "cpython",
        "interpreter_version_info": {"major": "3", "minor": number.removeprefix("3.")},
    } if py_exec_tools_toolchain else {}
    py_runtime(name = "runtime", files = files, interpreter = program, python_version = "PY3", **details)
    py_runtime_pair(name = "runtimes", py3_runtime = "runtime")
    if py_exec_tools_toolchain:
        cc_library(name = "libpython", srcs = native.glob(["lib/libpython{}.so*".format(version)], allow_empty = True))
        py_exec_tools_toolchain(name = "exec_tools", precompiler = Label("@rules_python//tools/precompiler"))
    if py_cc_toolchain:
        libraries = {"libs": "libpython"} if py_exec_tools_toolchain else {}
        py_cc_toolchain(name = "py_cc", headers = "headers", python_version = number, **libraries)

# buildifier: disable=unnamed-macro
def python_toolchains():
    """Declares each Python as a toolchain of each type that the workspace's rules_python knows."""
    types = {"runtimes": "@bazel_tools//tools/python:toolchain_type"} if py_runtime else {}
    if py_cc_toolchain:
        types["py_cc"] = PY_CC_TOOLCHAIN_TYPE
    for version in PYTHON_VERSIONS:
        setting = "requested_" + version
        native.config_setting(name = setting, flag_values = {"//tools/pip_package/config:python": version})
        for architecture in ARCHITECTURES:
            repository = python_repository(version, architecture)
            for target, toolchain_type in types.items():
                native.toolchain(
                    name = "{}_{}".format(repository, target),
                    target_compatible_with = _linux(architecture),
                    target_settings = [setting],
                    toolchain = "@{}//:{}".format(repository, target),
                    toolchain_type = toolchain_type,
                )
        if py_exec_tools_toolchain:
            native.toolchain(
                name = "exec_tools_" + version,
                exec_compatible_with = _linux(HOST_ARCHITECTURE),
                target_settings = [setting],
                toolchain = "@{}//:exec_tools".format(python_repository(version, HOST_ARCHITECTURE)),
                toolchain_type = "@rules_python//python:exec_tools_toolchain_type",
            )
