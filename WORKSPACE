workspace(name = "bazelwheel")

load(
    "@bazelwheel//tools/pip_package:deps.bzl",
    "bazelwheel_dependencies",
    "bazelwheel_offline_stand_ins",
    "bazelwheel_register_toolchains",
)

bazelwheel_dependencies()

bazelwheel_register_toolchains()

load("//runtime:deps.bzl", "axletree_dependencies")

axletree_dependencies()

bazelwheel_offline_stand_ins()
