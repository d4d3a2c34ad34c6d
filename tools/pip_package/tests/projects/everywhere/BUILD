load("@bazelwheel//tools/pip_package:defs.bzl", "build_pip_package", "py_extension", "wheel_test")

cc_library(
    name = "engine_code",
    srcs = ["engine.cc"],
    hdrs = ["engine.h"],
)

cc_shared_library(
    name = "engine",
    deps = [":engine_code"],
)

[
    py_extension(
        name = folder + name,
        srcs = ["module.cc"],
        dynamic_deps = [":engine"],
        limited_api = limited_api,
        local_defines = ["MODULE=" + name],
        deps = [":engine_code"],
    )
    for folder, name, limited_api in [
        ("pkg/", "first", "3.11"),
        ("pkg/sub/", "second", "3.11"),
    ]
]

cc_binary(
    name = "tool",
    srcs = ["tool.cc"],
    dynamic_deps = [":engine"],
    deps = [":engine_code"],
)

py_library(
    name = "python",
    srcs = glob(["pkg/**/*.py"]),
    data = [
        ":pkg/first",
        ":pkg/sub/second",
    ],
)

build_pip_package(
    name = "wheel",
    data_files = {":tool": "scripts/"},
    pyproject = "pyproject.toml",
    visibility = ["//visibility:public"],
    deps = [":python"],
)

wheel_test(
    name = "test",
    srcs = ["tests/check_installed.py"],
    wheel = ":wheel",
)
