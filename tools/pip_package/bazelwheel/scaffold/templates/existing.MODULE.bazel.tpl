bazel_dep(name = "bazelwheel")
@OVERRIDE@@PYTHON@
# To build with bazelwheel's compiler for manylinux in place of your own:
# register_toolchains("@bazelwheel//tools/pip_package/toolchains:all")
