load("//tools/pip_package/private:choice_flag.bzl", "choice_flag")
load("//tools/pip_package/private:versions.bzl", "GLIBC_VERSIONS", "PYTHON_VERSIONS")

package(default_visibility = ["//visibility:public"])

choice_flag(
    name = "python",
    choices = PYTHON_VERSIONS,
    default = "3.11",
)

choice_flag(
    name = "glibc",
    choices = GLIBC_VERSIONS,
    default = "2.28",
)
