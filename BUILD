exports_files(["LICENSE"])

# The runtime's tests run the Python in these.
filegroup(
    name = "runtime_manual",
    srcs = glob(
        ["docs/runtime*.md"],
        allow_empty = True,
    ),
    visibility = ["//tools/pip_package:__pkg__"],
)
