load("//runtime/plugins:defs.bzl", "plugin_wheel")

plugin_wheel(
    name = "axletree_memory",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
)
