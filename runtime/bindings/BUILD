load("@bazelwheel//tools/pip_package:defs.bzl", "py_extension")
load("//runtime:copts.bzl", "COPTS")

py_extension(
    name = "_core",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["@nanobind//:nanobind/src/nb_combined.cpp"],
    copts = COPTS + [
        # nanobind's own sources need it.
        "-fno-strict-aliasing",
        # Shares no types or settings with other nanobind extensions in the process.
        "-DNB_DOMAIN=axletree",
    ] + select({
        # The bindings keep no state of their own that the GIL would have to guard.
        "@bazelwheel//tools/pip_package/config:python_3.14t": ["-DNB_FREE_THREADED"],
        "//conditions:default": [],
    }),
    dynamic_deps = ["//runtime/core:axletree"],
    limited_api = "3.12",
    visibility = ["//tools/pip_package:__pkg__"],
    deps = [
        "//runtime/include:c_api",
        "@dlpack",
        "@nanobind",
    ],
)
