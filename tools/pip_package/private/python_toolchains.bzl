"""Offers conda-forge's Pythons as toolchains of rules_python."""

load("@bazelwheel_rule_sets//:defs.bzl", "PY_CC_TOOLCHAIN_TYPE", "cc_library", "py_cc_toolchain", "py_exec_tools_toolchain", "py_runtime", "py_runtime_pair")
load(":action_toolchains.bzl", "script_toolchain")
load(":machines.bzl", "HOSTS", "TARGETS", "native_target", "python_repository", "suffix")
load(":target_python.bzl", "provisioned_interpreter")
load(":versions.bzl", "PYTHON_VERSIONS")

# buildifier: disable=unnamed-macro
def python_targets(version):
    """Declares one Python's targets, in the repository that holds its files.

    Args:
      version: The version of Python, such as "3.12" or "3.14t".
    """
    program, number = "bin/python" + version, version.removesuffix("t")
    files = native.glob(["lib/*.so*", "lib/python{}/**".format(version)], exclude = ["**/__pycache__/**"])
    provisioned_interpreter(name = "interpreter", files = files, program = program)
    script_toolchain(name = "script_toolchain", interpreter = "interpreter")
    cc_library(
        name = "headers",
        hdrs = native.glob(["include/python{}/**/*.h".format(version)]),
        includes = ["include/python" + version],
    )
    if not py_runtime:
        return

    # rules_python needs the version to name precompiled files. Its older releases refuse these
    # attributes, and they are the ones without py_exec_tools_toolchain.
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
        for machine in TARGETS:
            repository = python_repository(machine, version)
            for target, toolchain_type in types.items():
                native.toolchain(
                    name = "{}_{}".format(repository, target),
                    target_compatible_with = machine.constraints,
                    target_settings = [setting],
                    toolchain = "@{}//:{}".format(repository, target),
                    toolchain_type = toolchain_type,
                )
        for host in HOSTS if py_exec_tools_toolchain else []:
            native.toolchain(
                name = "exec_tools_" + version + suffix(host),
                exec_compatible_with = host.constraints,
                target_settings = [setting],
                toolchain = "@{}//:exec_tools".format(python_repository(native_target(host), version)),
                toolchain_type = "@rules_python//python:exec_tools_toolchain_type",
            )
