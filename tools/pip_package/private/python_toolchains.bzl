"""Offers conda-forge's Pythons as toolchains of rules_python."""

load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("@bazelwheel_rule_sets//:defs.bzl", "PY_CC_TOOLCHAIN_TYPE", "cc_library", "py_cc_toolchain", "py_exec_tools_toolchain", "py_runtime", "py_runtime_pair")
load(":action_toolchains.bzl", "script_toolchain")
load(":machines.bzl", "PYTHON_TARGETS", "native_target", "python_repository", "target_named")
load(":target_python.bzl", "provisioned_interpreter")
load(":versions.bzl", "PYTHON_VERSIONS")

def _windows_layout(version):
    # The linker takes each function from the first library that has it. So a module that keeps to
    # the stable ABI needs only python3.dll, whichever rule has compiled it.
    names = ([] if version.endswith("t") else ["3"]) + [version.replace(".", "")]
    return struct(
        files = ["*.dll", "*.exe", "DLLs/**", "Lib/**", "Library/bin/*.dll"],
        import_libraries = ["libs/python{}.lib".format(name) for name in names],
        include = "include",
        program = "python.exe",
    )

def _unix_layout(version):
    return struct(
        files = ["lib/*.dylib", "lib/*.so*", "lib/python{}/**".format(version)],
        import_libraries = [],
        include = "include/python" + version,
        program = "bin/python" + version,
    )

# buildifier: disable=unnamed-macro
def python_targets(target, version):
    """Declares one Python's targets, in the repository that holds its files.

    Args:
      target: The name of the target that it is for.
      version: The version of Python, such as "3.12" or "3.14t".
    """
    layout = (_windows_layout if target_named(target).system == "windows" else _unix_layout)(version)
    program, number = layout.program, version.removesuffix("t")
    files = native.glob(layout.files, allow_empty = True, exclude = ["**/__pycache__/**"])
    provisioned_interpreter(name = "interpreter", files = files, program = program)
    script_toolchain(name = "script_toolchain", interpreter = "interpreter")
    cc_library(
        name = "import_libraries",
        additional_linker_inputs = layout.import_libraries,
        linkopts = ["{}/{}".format(native.package_relative_label(":BUILD").workspace_root, file) for file in layout.import_libraries],
    )
    cc_library(
        name = "headers",
        hdrs = native.glob([layout.include + "/**/*.h"]),
        includes = [layout.include],
        deps = ["import_libraries"] if layout.import_libraries else [],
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
        for machine in PYTHON_TARGETS:
            repository = python_repository(machine, version)
            for target, toolchain_type in types.items():
                native.toolchain(
                    name = "{}_{}".format(repository, target),
                    target_compatible_with = machine.constraints,
                    target_settings = [setting],
                    toolchain = "@{}//:{}".format(repository, target),
                    toolchain_type = toolchain_type,
                )
        if py_exec_tools_toolchain:
            native.toolchain(
                name = "exec_tools_" + version,
                exec_compatible_with = THIS_HOST.constraints,
                target_settings = [setting],
                toolchain = "@{}//:exec_tools".format(python_repository(native_target(THIS_HOST), version)),
                toolchain_type = "@rules_python//python:exec_tools_toolchain_type",
            )
