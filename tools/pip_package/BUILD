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
    graft = ["//runtime:openblas"],
    pyproject = "//runtime:pyproject.toml",
    third_party_licenses = {
        "//runtime:pocketfft_license": "@pocketfft",
        "//runtime:robin_map_license": "@nanobind",
    },
    visibility = ["//runtime/plugins:__subpackages__"],
    deps = ["//runtime/python:axletree"],
)

# These need no compiler, server or further wheel, so they also run under an emulator.
wheel_test(
    name = "core_test",
    size = "large",
    srcs = ["//runtime/tests:core"],
    requirements = "//ci:locks/runtime-core-test.lock",
    wheel = ":build_pip_package",
)

wheel_test(
    name = "wheel_test",
    size = "large",
    srcs = ["//runtime/tests:python"],
    data = [
        "//:runtime_manual",
        "//runtime:README.md",
        "//runtime/examples",
        "//runtime/tests:stored",
    ],
    requirements = "//ci:locks/runtime-test.lock",
    # The conformance suite needs a plugin, and a plugin's wheel is installed together with its base.
    wheel = "//runtime/plugins/memory:wheel",
)

wheel_test(
    name = "optimizer_wheel_test",
    srcs = ["//runtime/tests:optimized"],
    requirements = "//ci:locks/runtime-test.lock",
    wheel = "//runtime/plugins/optimizer:wheel",
)
