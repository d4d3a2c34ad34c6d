load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load("@bazelwheel_rule_sets//:defs.bzl", "cc_binary")
load("//tools/pip_package/private:machines.bzl", "PYTHON_TARGETS", "native_target", "python_repository")
load("//tools/pip_package/private:target_python.bzl", "is_registered", "registered_headers", "registered_interpreter")
load("//tools/pip_package/private:versions.bzl", "PYTHON_VERSIONS")

# The target Python's headers and interpreter come from the workspace's own toolchains if those have
# the right version, and else from a provisioned Python. Bazel fetches only the one that is chosen.

alias(
    name = "headers",
    actual = select({
        "has_registered_headers": "registered_headers",
        "//conditions:default": "provisioned_headers",
    }),
    visibility = ["//visibility:public"],
)

alias(
    name = "interpreter",
    actual = select({
        "has_registered_interpreter": "registered_interpreter",
        "//conditions:default": "provisioned_interpreter",
    }),
    visibility = ["//tools/pip_package/private:__pkg__"],
)

# An emulated test is set up by this machine's Python of the target's version.
alias(
    name = "host_interpreter",
    actual = "interpreter_" + native_target(THIS_HOST).name,
    tags = ["manual"],
    visibility = ["//tools/pip_package/private:__pkg__"],
)

cc_binary(
    name = "glibc_stand_ins.so",
    srcs = ["glibc_stand_ins.c"],
    copts = ["-w"],
    linkshared = True,
    tags = ["manual"],
    visibility = ["//tools/pip_package/private:__pkg__"],
)

is_registered(
    name = "is_registered",
    registered = "//tools/pip_package/config:registered_python",
    target = "//tools/pip_package/config:target_python",
)

registered_headers(
    name = "registered_headers",
    tags = ["manual"],
)

registered_interpreter(name = "registered_interpreter")

config_setting(
    name = "has_registered_headers",
    flag_values = {"is_registered": "yes"},
)

config_setting(
    name = "has_registered_interpreter",
    flag_values = {
        "is_registered": "yes",
        "registered_interpreter": "yes",
    },
)

_PARTS = [
    "headers",
    "import_libraries",
    "interpreter",
]

[
    config_setting(
        name = target.name,
        constraint_values = target.constraints,
    )
    for target in PYTHON_TARGETS
]

[
    alias(
        name = "provisioned_" + part,
        actual = select(
            {target.name: part + "_" + target.name for target in PYTHON_TARGETS},
            no_match_error = "bazelwheel has no Python for this platform. Register a rules_python toolchain for it.",
        ),
        tags = ["manual"],
        visibility = ["//tools/pip_package/private:__pkg__"],
    )
    for part in _PARTS
]

[
    alias(
        name = part + "_" + target.name,
        actual = select(
            {
                "//tools/pip_package/config:python_" + version: "@%s//:%s" % (
                    python_repository(target, version),
                    part,
                )
                for version in PYTHON_VERSIONS
            },
            no_match_error = "bazelwheel has no Python of this version. Register a rules_python toolchain for it.",
        ),
        tags = ["manual"],
    )
    for part in _PARTS
    for target in PYTHON_TARGETS
]
