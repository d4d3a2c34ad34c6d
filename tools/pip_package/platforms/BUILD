load("//tools/pip_package/private:versions.bzl", "ARCHITECTURES")

[
    platform(
        name = "linux_" + architecture,
        constraint_values = [
            "@platforms//cpu:" + architecture,
            "@platforms//os:linux",
        ],
        visibility = ["//visibility:public"],
    )
    for architecture in ARCHITECTURES
]
