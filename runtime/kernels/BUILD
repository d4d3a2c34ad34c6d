load("//runtime:copts.bzl", "COPTS")

cc_library(
    name = "kernels",
    srcs = glob(["*.cc"]) + [
        "rows.h",
        "scalar.h",
    ],
    hdrs = [
        "copy.h",
        "elementwise.h",
        "matmul.h",
        "reduce.h",
    ],
    # At -O2 alone, GCC leaves loops of unknown length scalar.
    copts = COPTS + ["-ftree-vectorize"],
    linkstatic = True,
    visibility = ["//runtime/core:__pkg__"],
    deps = [
        "//runtime:openblas",
        "//runtime/base",
    ],
)
