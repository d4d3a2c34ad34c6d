load("@bazelwheel_host//:defs.bzl", "THIS_HOST")
load(":machines.bzl", "TARGETS", "native_target")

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

# A module for Windows links to these. rules_python's headers bring them only in its newer releases.
alias(
    name = "import_libraries",
    actual = "//tools/pip_package/python:provisioned_import_libraries",
    tags = ["manual"],
    visibility = ["//visibility:public"],
)

config_setting(
    name = "is_for_this_host",
    constraint_values = THIS_HOST.constraints + THIS_HOST.libc_constraints,
    visibility = ["//visibility:public"],
)

_FOREIGN = [target for target in TARGETS if target != native_target(THIS_HOST)]

alias(
    name = "emulator",
    actual = select({
        "//tools/pip_package/platforms:is_" + target.name: "@bazelwheel_emulators//:" + target.name
        for target in _FOREIGN
    } | {
        "is_for_this_host": "nothing",
        "//conditions:default": "no_emulator",
    }),
    tags = ["manual"],
)

filegroup(name = "nothing")

filegroup(
    name = "no_emulator",
    target_compatible_with = ["@platforms//:incompatible"],
)

filegroup(
    name = "emulation_libraries",
    srcs = select({
        "//tools/pip_package/platforms:is_" + target.name: [
            "//tools/pip_package/python:glibc_stand_ins.so" if target.libc == "musl" else "@bazelwheel_glibc_%s//:files" % target.architecture,
        ]
        for target in _FOREIGN
        if target.system == "linux"
    } | {"//conditions:default": []}),
    tags = ["manual"],
)

alias(
    name = "test_runner_python",
    actual = select({
        "is_for_this_host": "//tools/pip_package/python:interpreter",
        "//conditions:default": "//tools/pip_package/python:host_interpreter",
    }),
    tags = ["manual"],
)

alias(
    name = "python_under_test",
    actual = select({
        "is_for_this_host": "//tools/pip_package/python:interpreter",
        "//conditions:default": "//tools/pip_package/python:provisioned_interpreter",
    }),
    tags = ["manual"],
)
