load("//tools/pip_package/private:machines.bzl", "HOSTS", "native_target", "python_repository", "tools_repository")
load("//tools/pip_package/private:versions.bzl", "ACTION_PYTHON")

# Every workspace that depends on bazelwheel registers these. Bazel fetches a toolchain's repository
# only once it has chosen that toolchain. private/action_toolchains.bzl describes the two types.

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "packaging_type")

toolchain_type(name = "script_type")

[
    toolchain(
        name = "packaging_" + host.name,
        exec_compatible_with = host.constraints,
        toolchain = "@%s//:toolchain" % tools_repository(host),
        toolchain_type = "packaging_type",
    )
    for host in HOSTS
]

[
    toolchain(
        name = "script_" + host.name,
        exec_compatible_with = host.constraints,
        toolchain = "@%s//:script_toolchain" % python_repository(
            native_target(host),
            ACTION_PYTHON,
        ),
        toolchain_type = "script_type",
    )
    for host in HOSTS
]
