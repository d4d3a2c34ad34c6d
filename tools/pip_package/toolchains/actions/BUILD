load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("//tools/pip_package/private:machines.bzl", "HOSTS", "native_target", "python_repository", "tools_repository")
load("//tools/pip_package/private:versions.bzl", "ACTION_PYTHON")

# Every workspace that depends on bazelwheel registers these. Bazel fetches a toolchain's repository
# only once it has chosen that toolchain. private/action_toolchains.bzl describes the two types.

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "packaging_type")

toolchain_type(name = "script_type")

# An execution platform that declares no system or processor is taken to be like this machine.
# Toolchains are tried in the order of their names, so that entry comes last.
_HOSTS = [(
    host.name,
    host,
    host.constraints,
) for host in HOSTS] + [("without_constraints", THIS_HOST, [])]

[
    toolchain(
        name = "packaging_" + name,
        exec_compatible_with = constraints,
        toolchain = "@%s//:toolchain" % tools_repository(host),
        toolchain_type = "packaging_type",
    )
    for name, host, constraints in _HOSTS
]

[
    toolchain(
        name = "script_" + name,
        exec_compatible_with = constraints,
        toolchain = "@%s//:script_toolchain" % python_repository(
            native_target(host),
            ACTION_PYTHON,
        ),
        toolchain_type = "script_type",
    )
    for name, host, constraints in _HOSTS
]
