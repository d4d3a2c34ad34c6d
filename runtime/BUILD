load(":deps.bzl", "OPENBLAS")

exports_files(
    [
        "README.md",
        "pyproject.toml",
    ],
    visibility = ["//tools/pip_package:__pkg__"],
)

# These notices exist only at the top of a header. A remote worker may lack sed.
[
    genrule(
        name = name + "_license",
        srcs = [header],
        outs = [name + ".txt"],
        cmd = 'text=$$(< $<); echo "$${text%%\\*/*}*/" > $@',
        visibility = ["//tools/pip_package:__pkg__"],
    )
    for name, header in {
        "pocketfft": "@pocketfft//:pythran/pythonic/numpy/fft/pocketfft.hpp",
        "robin_map": "@nanobind//:nanobind/ext/robin_map/include/tsl/robin_map.h",
    }.items()
]

alias(
    name = "openblas",
    actual = select({
        "@bazelwheel//tools/pip_package/platforms:is_" + platform: "@openblas_" + platform
        for platform in OPENBLAS
    }),
    visibility = [
        "//runtime:__subpackages__",
        "//tools/pip_package:__pkg__",
    ],
)
