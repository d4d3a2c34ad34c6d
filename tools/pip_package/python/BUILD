load("//tools/pip_package/private:versions.bzl", "PYTHON_VERSIONS", "python_repository")

# An alias fetches only the repository of the branch that it takes.
[
    alias(
        name = name,
        actual = select(
            {
                "//tools/pip_package/config:python_" + version: "@%s//:%s" % (
                    python_repository(version),
                    name,
                )
                for version in PYTHON_VERSIONS
            },
        ),
        visibility = [visibility],
    )
    for name, visibility in [
        ("headers", "//visibility:public"),
        ("interpreter", "//tools/pip_package/private:__pkg__"),
        ("runtime", "//tools/pip_package/private:__pkg__"),
    ]
]
