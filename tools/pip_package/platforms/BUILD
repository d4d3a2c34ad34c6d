load("//tools/pip_package/private:machines.bzl", "TARGETS")

[
    platform(
        name = target.platform,
        constraint_values = target.constraints,
        visibility = ["//visibility:public"],
    )
    for target in TARGETS
]
