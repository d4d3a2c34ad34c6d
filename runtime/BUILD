load(":deps.bzl", "OPENBLAS")

exports_files(
    [
        "README.md",
        "pyproject.toml",
    ],
    visibility = ["//tools/pip_package:__pkg__"],
)

# nanobind's wheel has this notice only at the top of the headers. A remote worker may lack sed.
genrule(
    name = "robin_map_license",
    srcs = ["@nanobind//:nanobind/ext/robin_map/include/tsl/robin_map.h"],
    outs = ["robin_map.txt"],
    cmd = 'text=$$(< $<); echo "$${text%%\\*/*}*/" > $@',
    visibility = ["//tools/pip_package:__pkg__"],
)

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
