load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("//tools/pip_package/private:machines.bzl", "native_target", "python_repository")
load("//tools/pip_package/private:versions.bzl", "ACTION_PYTHON")

# Every workspace that depends on bazelwheel registers these. Bazel fetches a toolchain's repository
# only once it has chosen that toolchain. private/action_toolchains.bzl describes the two types.

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "packaging_type")

toolchain_type(name = "script_type")

# An execution platform that declares no system or processor is taken to be like this machine.
# Toolchains are tried in the order of their names, so that entry comes last.
_CONSTRAINTS = {
    THIS_HOST.name: THIS_HOST.constraints,
    "without_constraints": [],
}

[
    toolchain(
        name = "packaging_" + name,
        exec_compatible_with = constraints,
        toolchain = "@bazelwheel_tools//:toolchain",
        toolchain_type = "packaging_type",
    )
    for name, constraints in _CONSTRAINTS.items()
]

[
    toolchain(
        name = "script_" + name,
        exec_compatible_with = constraints,
        toolchain = "@%s//:script_toolchain" % python_repository(
            native_target(THIS_HOST),
            ACTION_PYTHON,
        ),
        toolchain_type = "script_type",
    )
    for name, constraints in _CONSTRAINTS.items()
]
