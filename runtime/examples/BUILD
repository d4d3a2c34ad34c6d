filegroup(
    name = "examples",
    srcs = glob([
        "*.c",
        "*.py",
    ]),
    visibility = ["//tools/pip_package:__pkg__"],
)
