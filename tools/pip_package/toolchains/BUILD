load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("//tools/pip_package/private:machines.bzl", "TARGETS", "compiler_repository")
load("//tools/pip_package/private:versions.bzl", "GLIBC_VERSIONS")

# Setting a compiler up runs it, so each is for the kind of machine that Bazel itself runs on.
[
    toolchain(
        name = repository.removeprefix("bazelwheel_"),
        exec_compatible_with = THIS_HOST.constraints,
        target_compatible_with = target.constraints + target.libc_constraints,
        target_settings = ["//tools/pip_package/config:glibc_" + glibc] if glibc else [],
        toolchain = "@%s//:toolchain" % repository,
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
    for target in TARGETS
    for glibc in (GLIBC_VERSIONS if target.libc == "glibc" else [""])
    for repository in [compiler_repository(target, glibc)]
]
