bazel_dep(name = "bazelwheel")
@OVERRIDE@
bazel_dep(name = "rules_cc", version = "0.2.14")
bazel_dep(name = "rules_python", version = "1.7.0")

# A compiler for manylinux. Leave this out to use the machine's, or one that you register.
register_toolchains("@bazelwheel//tools/pip_package/toolchains:all")

# Every Python that bazelwheel builds for. Leave this out to declare your own with rules_python.
register_toolchains("@bazelwheel//tools/pip_package/toolchains/python:all")
