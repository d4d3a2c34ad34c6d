exports_files([
    "copy_wheel.sh.tpl",
    "extension.lds",
    "wheel_test.sh.tpl",
])

# Under a label of its own, so that a py_extension may also list the public one.
alias(
    name = "python_headers",
    actual = "//tools/pip_package/python:headers",
    visibility = ["//visibility:public"],
)
