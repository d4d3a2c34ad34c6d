load("//runtime:copts.bzl", "COPTS")

cc_test(
    name = "c_api_test",
    size = "small",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # Assertion macros are slow to optimise, and the library under test is built apart.
    copts = COPTS + [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    dynamic_deps = ["//runtime/core:axletree"],
    linkopts = ["-pthread"],
    deps = [
        "//runtime/include:c_api",
        "@doctest",
    ],
)

# These run against the installed wheel.
filegroup(
    name = "python",
    srcs = glob(
        [
            "python/*.c",
            "python/*.json",
            "python/*.py",
        ],
        exclude = ["python/test_optimizer_wheel.py"],
    ),
    visibility = ["//tools/pip_package:__pkg__"],
)

# These need nothing but NumPy, and so also run under Wine.
filegroup(
    name = "core",
    srcs = ["python/%s.py" % name for name in [
        "conftest",
        "oracle",
        "programs",
        "test_accumulator",
        "test_contexts",
        "test_control_flow",
        "test_creation",
        "test_derivatives",
        "test_devices",
        "test_dlpack",
        "test_elementwise",
        "test_function",
        "test_graph",
        "test_idioms",
        "test_indexing",
        "test_linalg",
        "test_manipulation",
        "test_maths",
        "test_matmul",
        "test_nn",
        "test_parallel",
        "test_partial_shape",
        "test_queue",
        "test_reductions",
        "test_session",
        "test_tape",
        "test_tracing",
        "test_training",
        "test_types",
        "test_windows",
    ]],
    visibility = ["//tools/pip_package:__pkg__"],
)

# These run with the optimizer's wheel installed, which must change no result.
filegroup(
    name = "optimized",
    srcs = ["python/%s.py" % name for name in [
        "conftest",
        "oracle",
        "programs",
        "test_control_flow",
        "test_derivatives",
        "test_function",
        "test_graph",
        "test_optimizer_wheel",
        "test_queue",
        "test_session",
        "test_training",
    ]],
    visibility = ["//tools/pip_package:__pkg__"],
)

# What earlier releases wrote. Every later one must read it, so these files never change.
filegroup(
    name = "stored",
    srcs = glob(["stored/*"]),
    visibility = ["//tools/pip_package:__pkg__"],
)
