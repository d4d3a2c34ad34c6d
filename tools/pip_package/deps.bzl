"""The macros and repository rules that a WORKSPACE or MODULE.bazel file loads from bazelwheel."""

load(
    "//tools/pip_package/private:native_repositories.bzl",
    _conda_cc_library = "conda_cc_library",
    _pypi_cc_library = "pypi_cc_library",
)
load("//tools/pip_package/private:pypi_tools.bzl", _pypi_tools = "pypi_tools")
load(
    "//tools/pip_package/private:repositories.bzl",
    _bazelwheel_dependencies = "bazelwheel_dependencies",
    _bazelwheel_register_python_toolchains = "bazelwheel_register_python_toolchains",
    _bazelwheel_register_toolchains = "bazelwheel_register_toolchains",
)
load(
    "//tools/pip_package/private:stand_ins.bzl",
    _bazelwheel_offline_stand_ins = "bazelwheel_offline_stand_ins",
)

bazelwheel_dependencies = _bazelwheel_dependencies
bazelwheel_offline_stand_ins = _bazelwheel_offline_stand_ins
bazelwheel_register_python_toolchains = _bazelwheel_register_python_toolchains
bazelwheel_register_toolchains = _bazelwheel_register_toolchains
conda_cc_library = _conda_cc_library
pypi_cc_library = _pypi_cc_library
pypi_tools = _pypi_tools
