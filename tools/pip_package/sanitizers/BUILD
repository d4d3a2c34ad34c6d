# The run-time library of each sanitizer, as a target to pass to --custom_malloc.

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
