load("//runtime:copts.bzl", "COPTS")

cc_library(
    name = "base",
    srcs = glob(
        ["*.cc"],
        exclude = ["system_*.cc"],
    ) + select({
        "@platforms//os:windows": ["system_windows.cc"],
        "//conditions:default": ["system_posix.cc"],
    }),
    hdrs = glob(["*.h"]),
    copts = COPTS,
    linkopts = select({
        "@platforms//os:linux": [
            "-ldl",
            "-pthread",
        ],
        "//conditions:default": [],
    }),
    linkstatic = True,
    visibility = [
        "//runtime/core:__pkg__",
        "//runtime/kernels:__pkg__",
    ],
    deps = ["//runtime/include:c_api"],
)
