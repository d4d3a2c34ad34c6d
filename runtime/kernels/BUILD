load("//runtime:copts.bzl", "COPTS")

# One source, compiled for each instruction set. vector_dispatch.cc chooses among them.
_INSTRUCTION_SETS = {
    "Avx2": [
        "-mavx2",
        "-mfma",
    ],
    "Avx512": [
        "-mavx512f",
        "-mavx512cd",
        "-mavx512dq",
        "-mfma",
    ],
    "Baseline": [],
}

[
    cc_library(
        name = "vector_" + name.lower(),
        srcs = [
            "vector_math.cc",
            "vector_math.h",
            "vector_power.h",
        ],
        # Always optimised: the linker could give any caller an inline function that is left here.
        copts = COPTS + flags + [
            "-O2",
            "-DAXLETREE_VECTOR_KERNELS=k" + name,
        ],
        linkstatic = True,
        target_compatible_with = ["@platforms//cpu:x86_64"] if flags else [],
        deps = ["@xsimd"],
    )
    for name, flags in _INSTRUCTION_SETS.items()
]

cc_library(
    name = "kernels",
    srcs = glob(
        ["*.cc"],
        exclude = ["vector_math.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["vector_power.h"],
    ),
    # At -O2 alone, GCC leaves loops of unknown length scalar.
    copts = COPTS + [
        "-ftree-vectorize",
        # Otherwise it also leaves a loop scalar if that chooses between two floating-point results.
        "-fno-trapping-math",
        # Or if it takes a square root, which would have to set errno.
        "-fno-math-errno",
    ],
    linkstatic = True,
    visibility = ["//runtime/core:__pkg__"],
    deps = [
        ":vector_baseline",
        "//runtime:openblas",
        "//runtime/base",
        "@pocketfft",
    ] + select({
        "@platforms//cpu:x86_64": [
            ":vector_avx2",
            ":vector_avx512",
        ],
        "//conditions:default": [],
    }),
)
