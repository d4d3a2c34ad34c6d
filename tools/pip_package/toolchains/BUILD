load("//tools/pip_package/private:versions.bzl", "GLIBC_VERSIONS", "gcc_repository")

LINUX_X86_64 = [
    "@platforms//cpu:x86_64",
    "@platforms//os:linux",
]

[
    toolchain(
        name = "gcc_glibc_" + glibc,
        exec_compatible_with = LINUX_X86_64,
        target_compatible_with = LINUX_X86_64,
        target_settings = ["//tools/pip_package/config:glibc_" + glibc],
        toolchain = "@%s//:toolchain" % gcc_repository(glibc),
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
    for glibc in GLIBC_VERSIONS
]
