load("//tools/pip_package/private:versions.bzl", "ARCHITECTURES", "GLIBC_VERSIONS", "HOST_ARCHITECTURE", "gcc_repository")

[
    toolchain(
        name = gcc_repository(glibc, architecture).removeprefix("bazelwheel_"),
        exec_compatible_with = [
            "@platforms//cpu:" + HOST_ARCHITECTURE,
            "@platforms//os:linux",
        ],
        target_compatible_with = [
            "@platforms//cpu:" + architecture,
            "@platforms//os:linux",
        ],
        target_settings = ["//tools/pip_package/config:glibc_" + glibc],
        toolchain = "@%s//:toolchain" % gcc_repository(glibc, architecture),
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
    for glibc in GLIBC_VERSIONS
    for architecture in ARCHITECTURES
]
