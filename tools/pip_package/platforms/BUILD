load("//tools/pip_package/private:machines.bzl", "TARGETS")

package(default_visibility = ["//visibility:public"])

# A Linux platform that names no C library has glibc.
constraint_setting(
    name = "libc",
    default_constraint_value = "glibc",
)

[
    constraint_value(
        name = name,
        constraint_setting = "libc",
    )
    for name in [
        "glibc",
        "musl",
    ]
]

[
    platform(
        name = target.name,
        constraint_values = target.constraints + target.libc_constraints,
    )
    for target in TARGETS
]

[
    config_setting(
        name = "is_" + target.name,
        constraint_values = target.constraints + target.libc_constraints,
    )
    for target in TARGETS
]

# These are other names of the two manylinux platforms.
[
    platform(
        name = "linux_" + target.architecture,
        parents = [target.name],
    )
    for target in TARGETS
    if target.libc == "glibc"
]
