load(":defs.bzl", "build_pip_package", "wheel_test")

build_pip_package(
    name = "build_pip_package",
    data = [
        "//:LICENSE",
        "//runtime:README.md",
        "//runtime/python:axletree/_version.py",
    ],
    files = {
        "//runtime:dlpack_license": "axletree/licenses/dlpack.txt",
        "//runtime:nanobind_license": "axletree/licenses/nanobind.txt",
        "//runtime:openblas_license": "axletree/licenses/openblas.txt",
        "//runtime:robin_map_license": "axletree/licenses/robin_map.txt",
        "//runtime:upb_license": "axletree/licenses/upb.txt",
        "//runtime/bindings:_core": "axletree/",
        "//runtime/core:axletree": "axletree/lib/",
        "//runtime/include:headers": "axletree/include/",
    },
    graft = ["@openblas"],
    pyproject = "//runtime:pyproject.toml",
    deps = ["//runtime/python:axletree"],
)

wheel_test(
    name = "wheel_test",
    srcs = ["//runtime/tests:python"],
    requirements = "//ci:locks/runtime-test.lock",
    wheel = ":build_pip_package",
)
