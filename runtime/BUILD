exports_files(
    [
        "README.md",
        "pyproject.toml",
    ],
    visibility = ["//tools/pip_package:__pkg__"],
)

# The licences of third-party code in the wheel.
alias(
    name = "dlpack_license",
    actual = "@dlpack//:licenses/dlpack/LICENSE",
    visibility = ["//tools/pip_package:__pkg__"],
)

alias(
    name = "upb_license",
    actual = "@upb//:licenses/libprotobuf/LICENSE",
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
    name = "nanobind_license",
    actual = "@nanobind//:nanobind-3.1.0.dist-info/licenses/LICENSE",
    visibility = ["//tools/pip_package:__pkg__"],
)

alias(
    name = "openblas_license",
    actual = "@openblas//:scipy_openblas32-0.3.34.481.6.dist-info/licenses/LICENSE.txt",
    visibility = ["//tools/pip_package:__pkg__"],
)
