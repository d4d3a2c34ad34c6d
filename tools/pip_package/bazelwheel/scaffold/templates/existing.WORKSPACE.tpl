load("@bazelwheel//tools/pip_package:deps.bzl", "bazelwheel_dependencies", "bazelwheel_register_toolchains")

bazelwheel_dependencies()

# A compiler for manylinux. Leave this out to keep your own C++ toolchain.
bazelwheel_register_toolchains()
