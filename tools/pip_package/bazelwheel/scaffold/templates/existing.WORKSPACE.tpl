load(
    "@bazelwheel//tools/pip_package:deps.bzl",
    "bazelwheel_dependencies",
    "bazelwheel_register_python_toolchains",
    "bazelwheel_register_toolchains",
)

bazelwheel_dependencies()
@PYTHON@
# Uncomment this to build with bazelwheel's compiler for manylinux instead of your own:
# bazelwheel_register_toolchains()
