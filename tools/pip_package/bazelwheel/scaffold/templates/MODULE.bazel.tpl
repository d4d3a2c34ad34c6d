bazel_dep(name = "bazelwheel")
@OVERRIDE@
# A compiler for manylinux. Leave this out to keep your own C++ toolchain.
register_toolchains("@bazelwheel//tools/pip_package/toolchains:all")
