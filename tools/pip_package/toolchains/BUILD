load("//tools/pip_package/private:machines.bzl", "HOSTS", "TARGETS", "gcc_repository")
load("//tools/pip_package/private:versions.bzl", "GLIBC_VERSIONS")

[
    toolchain(
        name = repository.removeprefix("bazelwheel_"),
        exec_compatible_with = host.constraints,
        target_compatible_with = target.constraints,
        target_settings = ["//tools/pip_package/config:glibc_" + glibc],
        toolchain = "@%s//:toolchain" % repository,
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
    for host in HOSTS
    for target in TARGETS
    for glibc in GLIBC_VERSIONS
    for repository in [gcc_repository(host, target, glibc)]
]
