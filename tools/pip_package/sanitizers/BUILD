load("//tools/pip_package/private:sanitizer_runtime.bzl", "sanitizer_runtime")

[
    sanitizer_runtime(
        name = name,
        visibility = ["//visibility:public"],
    )
    for name in [
        "asan",
        "tsan",
        "ubsan",
    ]
]
