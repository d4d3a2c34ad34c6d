load("//tools/pip_package/private:versions.bzl", "ARCHITECTURES", "HOST_ARCHITECTURE", "PYTHON_VERSIONS", "python_repository")

alias(
    name = "headers",
    actual = select(
        {"@platforms//cpu:" + architecture: "headers_" + architecture for architecture in ARCHITECTURES},
        no_match_error = "bazelwheel builds only for Linux on x86-64 and aarch64.",
    ),
    visibility = ["//visibility:public"],
)

# An alias fetches only the repository of the branch that it takes.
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
        ),
        visibility = ["//tools/pip_package/private:__pkg__"],
    )
    for name, target, architecture in [
        ("interpreter", "interpreter", HOST_ARCHITECTURE),
        ("runtime", "runtime", HOST_ARCHITECTURE),
    ] + [(
        "headers_" + architecture,
        "headers",
        architecture,
    ) for architecture in ARCHITECTURES]
]
