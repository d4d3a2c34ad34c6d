load(
    "@bazelwheel//tools/pip_package:deps.bzl",
    "bazelwheel_dependencies",
    "bazelwheel_offline_stand_ins",
    "bazelwheel_register_python_toolchains",
    "bazelwheel_register_toolchains",
)

bazelwheel_dependencies()

bazelwheel_register_toolchains()

bazelwheel_register_python_toolchains()

# Keep this last. It stands in for rules_cc, rules_python, rules_license and bazel_skylib, which
# Bazel would otherwise download, unless you declare them above.
bazelwheel_offline_stand_ins()
