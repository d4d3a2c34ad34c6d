load("//runtime:copts.bzl", "COPTS")

cc_test(
    name = "c_api_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # Assertion macros are slow to optimise, and the library under test is built apart.
    copts = COPTS + [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    dynamic_deps = ["//runtime/core:axletree"],
    linkopts = ["-pthread"],
    deps = [
        "//runtime/include:c_api",
        "@doctest",
    ],
)

# These run against the installed wheel.
filegroup(
    name = "python",
    srcs = glob([
        "python/*.c",
        "python/*.py",
    ]),
    visibility = ["//tools/pip_package:__pkg__"],
)

# What earlier releases wrote. Every later one must read it, so these files never change.
filegroup(
    name = "stored",
    srcs = glob(["stored/*"]),
    visibility = ["//tools/pip_package:__pkg__"],
)
