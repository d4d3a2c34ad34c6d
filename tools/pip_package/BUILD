load(":defs.bzl", "build_pip_package", "wheel_test")

build_pip_package(
    name = "build_pip_package",
    data = [
        "//:LICENSE",
        "//runtime:README.md",
        "//runtime/python:axletree/_version.py",
    ],
    files = {
        "//runtime/bindings:_core": "axletree/",
        "//runtime/core:axletree": "axletree/lib/",
        "//runtime/include:headers": "axletree/include/",
    },
    graft = ["//runtime:openblas"] + select({
        "@platforms//cpu:aarch64": ["//runtime:upb"],
        "//conditions:default": [],
    }),
    pyproject = "//runtime:pyproject.toml",
    third_party_licenses = {"//runtime:robin_map_license": "@nanobind"},
    deps = ["//runtime/python:axletree"],
)

wheel_test(
    name = "wheel_test",
    srcs = ["//runtime/tests:python"],
    data = [
        "//:runtime_manual",
        "//runtime:README.md",
        "//runtime/examples",
        "//runtime/tests:stored",
    ],
    requirements = "//ci:locks/runtime-test.lock",
    wheel = ":build_pip_package",
)
