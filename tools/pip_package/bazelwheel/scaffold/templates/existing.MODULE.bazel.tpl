bazel_dep(name = "bazelwheel")
@OVERRIDE@@PYTHON@
# Uncomment this to build with bazelwheel's compiler for manylinux instead of your own:
# register_toolchains("@bazelwheel//tools/pip_package/toolchains:all")
