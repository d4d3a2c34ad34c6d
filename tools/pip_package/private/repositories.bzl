"""The repositories that the rules need. Bazel fetches each on first use."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":gcc_toolchain.bzl", "RELATIVE_PATHS_SPECS")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")
load(":versions.bzl", "GLIBC_VERSIONS", "PYTHON_VERSIONS", "gcc_repository", "python_repository")

visibility("//tools/pip_package")

_TOOLS_BUILD = """\
package(default_visibility = ["//visibility:public"])

exports_files(["bin/python"])

filegroup(name = "files", srcs = glob(["bin/*", "lib/**", "packages/**"]))
"""

_PYTHON_BUILD = """\
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "headers",
    hdrs = glob(["include/python{version}/**/*.h"]),
    includes = ["include/python{version}"],
)

alias(name = "interpreter", actual = "bin/python{version}")

filegroup(
    name = "runtime",
    srcs = glob(["lib/*.so*", "lib/python{version}/**"], exclude = ["**/__pycache__/**"]),
)
"""

_GCC_BUILD = """\
load("{rules}", "gcc_toolchain")

gcc_toolchain(name = "toolchain", glibc = "{glibc}", target = "x86_64-conda-linux-gnu")
"""

def _tools_impl(repository_ctx):
    provision(repository_ctx, locks = ["actions", "python-3.13"], kind = "tools")
    repository_ctx.file("BUILD.bazel", _TOOLS_BUILD)

def _python_impl(repository_ctx):
    version = repository_ctx.attr.version
    provision(repository_ctx, locks = ["python-" + version], kind = "python", version = version)
    repository_ctx.file("BUILD.bazel", _PYTHON_BUILD.format(version = version))

def _gcc_impl(repository_ctx):
    glibc = repository_ctx.attr.glibc
    provision(repository_ctx, locks = ["gcc-glibc-" + glibc], kind = "gcc", glibc = glibc)
    repository_ctx.file("relative_paths.specs", RELATIVE_PATHS_SPECS, executable = False)
    rules = Label(":gcc_toolchain.bzl")
    repository_ctx.file("BUILD.bazel", _GCC_BUILD.format(rules = rules, glibc = glibc))

def _epoch_impl(repository_ctx):
    repository_ctx.file("epoch.txt", repository_ctx.getenv("SOURCE_DATE_EPOCH", ""))
    repository_ctx.file("BUILD.bazel", 'exports_files(["epoch.txt"])\n')

_tools = repository_rule(_tools_impl, environ = PROVISION_ENVIRON)
_python = repository_rule(_python_impl, attrs = {"version": attr.string()}, environ = PROVISION_ENVIRON)
_gcc = repository_rule(_gcc_impl, attrs = {"glibc": attr.string()}, environ = PROVISION_ENVIRON)

# As a file, the time reaches the one action that needs it; --action_env would rebuild everything.
_epoch = repository_rule(_epoch_impl)

def bazelwheel_dependencies():
    """Declares the packaging tools and the target Pythons."""
    maybe(_tools, name = "bazelwheel_tools")
    maybe(_epoch, name = "bazelwheel_epoch")
    for version in PYTHON_VERSIONS:
        maybe(_python, name = python_repository(version), version = version)

# buildifier: disable=unnamed-macro
def bazelwheel_register_toolchains():
    """Registers GCC with an old-glibc sysroot. Leave it out to keep your own C++ toolchain."""
    for glibc in GLIBC_VERSIONS:
        maybe(_gcc, name = gcc_repository(glibc), glibc = glibc)
    native.register_toolchains(str(Label("//tools/pip_package/toolchains:all")))
