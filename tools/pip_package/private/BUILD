load("@bazelwheel_host//:defs.bzl", "THIS_HOST")

exports_files([
    "copy_wheel.sh.tpl",
    "extension.lds",
    "wheel_test.sh.tpl",
])

# py_extension adds the headers under this label, so that a user may list the public one as well
# without Bazel refusing a duplicate.
alias(
    name = "python_headers",
    actual = "//tools/pip_package/python:headers",
    visibility = ["//visibility:public"],
)

config_setting(
    name = "is_for_this_host",
    constraint_values = THIS_HOST.constraints,
    visibility = ["//visibility:public"],
)
