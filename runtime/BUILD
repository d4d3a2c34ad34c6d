exports_files(
    [
        "README.md",
        "pyproject.toml",
    ],
    visibility = ["//tools/pip_package:__pkg__"],
)

# The licences of third-party code in the wheel.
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
