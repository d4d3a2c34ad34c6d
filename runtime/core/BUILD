load("//runtime:copts.bzl", "COPTS")

cc_library(
    name = "core",
    srcs = glob([
        "**/*.cc",
        "**/*.h",
    ]),
    copts = COPTS,
    linkstatic = True,
    local_defines = ["AX_IS_THE_RUNTIME"],
    deps = [
        "//runtime/base",
        "//runtime/include:c_api",
        "//runtime/kernels",
        "@upb",
    ],
)

# The only way in: everything else reaches the core through this library and //runtime/include.
cc_shared_library(
    name = "axletree",
    additional_linker_inputs = ["exports.lds"],
    user_link_flags = select({
        "@platforms//os:macos": ["-Wl,-exported_symbol,_ax_*"],
        "@platforms//os:windows": [],
        "//conditions:default": [
            "-Wl,--version-script=$(location exports.lds)",
            "-Wl,-soname,libaxletree.so",
            "-Wl,--no-undefined",
            # The kernels' threads never stop, so their code must never be unloaded.
            "-Wl,-z,nodelete",
        ],
    }),
    visibility = [
        "//runtime/bindings:__pkg__",
        "//runtime/plugins:__subpackages__",
        "//runtime/tests:__pkg__",
        "//tools/pip_package:__pkg__",
    ],
    deps = [":core"],
)
