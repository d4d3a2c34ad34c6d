load("//tools/pip_package/private:cuda_repositories.bzl", "CUDA_LIBRARIES", "CUDA_TARGETS", "cuda_repository")

_CONDITIONS = {"//tools/pip_package/platforms:is_" + target.name: target for target in CUDA_TARGETS}

# These are cudart12, cublas13 and so on. `manual` keeps `bazel build //...` from fetching them all.
[
    alias(
        name = library + major,
        actual = select({
            condition: "@" + cuda_repository(library, major, target)
            for condition, target in _CONDITIONS.items()
        } | {"//conditions:default": "unsupported"}),
        tags = ["manual"],
        visibility = ["//visibility:public"],
    )
    for major, libraries in CUDA_LIBRARIES.items()
    for library in libraries
]

# Whatever depends on this is skipped on the platforms that have no CUDA.
filegroup(
    name = "unsupported",
    target_compatible_with = ["@platforms//:incompatible"],
)
