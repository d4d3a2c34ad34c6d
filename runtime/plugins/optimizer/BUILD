load("//runtime/plugins:defs.bzl", "plugin_wheel")

plugin_wheel(
    name = "axletree_optimizer",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
)
