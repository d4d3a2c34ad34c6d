load("//runtime:copts.bzl", "COPTS")

cc_library(
    name = "base",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = COPTS,
    linkstatic = True,
    visibility = [
        "//runtime/core:__pkg__",
        "//runtime/kernels:__pkg__",
    ],
    deps = ["//runtime/include:c_api"],
)
