load("//tools/pip_package/private:target_python.bzl", "is_registered", "registered_headers", "registered_interpreter")
load("//tools/pip_package/private:versions.bzl", "ARCHITECTURES", "HOST_ARCHITECTURE", "PYTHON_VERSIONS", "python_repository")

# The target Python's headers and interpreter come from the workspace's toolchains where those are
# of that version. An alias fetches only the repository of the branch that it takes.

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

alias(
    name = "provisioned_headers",
    actual = select(
        {"@platforms//cpu:" + architecture: "headers_" + architecture for architecture in ARCHITECTURES},
        no_match_error = "bazelwheel builds only for Linux on x86-64 and aarch64.",
    ),
)

[
    alias(
        name = name,
        actual = select(
            {
                "//tools/pip_package/config:python_" + version: "@%s//:%s" % (
                    python_repository(version, architecture),
                    target,
                )
                for version in PYTHON_VERSIONS
            },
            no_match_error = "bazelwheel has no Python of this version. Register a rules_python toolchain for it.",
        ),
    )
    for name, target, architecture in [("provisioned_interpreter", "interpreter", HOST_ARCHITECTURE)] + [
        (
            "headers_" + architecture,
            "headers",
            architecture,
        )
        for architecture in ARCHITECTURES
    ]
]
