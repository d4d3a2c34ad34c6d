bazel_dep(name = "bazelwheel")
@OVERRIDE@
bazel_dep(name = "rules_cc", version = "0.2.14")
bazel_dep(name = "rules_python", version = "1.7.0")

# This registers a compiler for manylinux. Leave it out to use the machine's compiler or your own.
register_toolchains("@bazelwheel//tools/pip_package/toolchains:all")

# This registers every Python that bazelwheel builds for. Leave it out to declare your own.
register_toolchains("@bazelwheel//tools/pip_package/toolchains/python:all")
