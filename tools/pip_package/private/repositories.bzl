"""The repositories that the rules need. Bazel fetches each on first use."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":git_tags.bzl", "git_tags")
load(":provision.bzl", "PROVISION_ENVIRON", "provision")
load(":pypi_tools.bzl", "pypi_tools")
load(":rule_sets.bzl", "rule_sets")
load(":versions.bzl", "ARCHITECTURES", "GLIBC_VERSIONS", "PYTHON_VERSIONS", "gcc_repository", "lock_name", "python_repository")

visibility("//tools/pip_package")

_TOOLS_BUILD = """\
package(default_visibility = ["//visibility:public"])

exports_files(["bin/python"])

filegroup(name = "files", srcs = glob(["bin/*", "lib/**", "packages/**"]))
"""

_STUB_GENERATORS_BUILD = """\
filegroup(name = "files", srcs = glob(["**/*.py"]), visibility = ["//visibility:public"])
"""

_PYTHON_BUILD = """\
load("{rules}", "python_targets")

package(default_visibility = ["//visibility:public"])

python_targets(version = "{version}")
"""

_GCC_BUILD = """\
load("{rules}", "gcc_toolchain")

gcc_toolchain(name = "toolchain", architecture = "{architecture}", glibc = "{glibc}")
"""

# Debug info names the working directory. Bazel hides it behind PWD=/proc/self/cwd, but a remote
# worker may set PWD again, and only a specs file can read that. The assembler maps the result once
# more, so the second map keeps it whole where PWD is the root.
_RELATIVE_PATHS_SPECS = "*self_spec:\n+ -fdebug-prefix-map=%:getenv(PWD =/proc/self/cwd) -fdebug-prefix-map=/proc/self/cwd=/proc/self/cwd\n"

def _tools_impl(repository_ctx):
    provision(repository_ctx, locks = ["actions", "python-3.13"], kind = "tools")
    repository_ctx.file("BUILD.bazel", _TOOLS_BUILD)

def _stub_generators_impl(repository_ctx):
    provision(repository_ctx, locks = ["stubs"], kind = "stub_generators")
    repository_ctx.file("BUILD.bazel", _STUB_GENERATORS_BUILD)

def _python_impl(repository_ctx):
    version, architecture = repository_ctx.attr.version, repository_ctx.attr.architecture
    lock = lock_name("python-" + version, architecture)
    provision(repository_ctx, locks = [lock], kind = "python", version = version, architecture = architecture)
    repository_ctx.file("BUILD.bazel", _PYTHON_BUILD.format(rules = Label(":python_toolchains.bzl"), version = version))

def _gcc_impl(repository_ctx):
    glibc, architecture = repository_ctx.attr.glibc, repository_ctx.attr.architecture
    lock = lock_name("gcc-glibc-" + glibc, architecture)
    provision(repository_ctx, locks = [lock], kind = "gcc", glibc = glibc, architecture = architecture)
    repository_ctx.file("relative_paths.specs", _RELATIVE_PATHS_SPECS, executable = False)
    rules = Label(":gcc_toolchain.bzl")
    repository_ctx.file("BUILD.bazel", _GCC_BUILD.format(rules = rules, architecture = architecture, glibc = glibc))

def _epoch_impl(repository_ctx):
    repository_ctx.file("epoch.txt", repository_ctx.getenv("SOURCE_DATE_EPOCH", ""))
    repository_ctx.file("BUILD.bazel", 'exports_files(["epoch.txt"])\n')

_TARGET = {"architecture": attr.string()}

_tools = repository_rule(_tools_impl, environ = PROVISION_ENVIRON)
_stub_generators = repository_rule(_stub_generators_impl, environ = PROVISION_ENVIRON)
_python = repository_rule(_python_impl, attrs = _TARGET | {"version": attr.string()}, environ = PROVISION_ENVIRON)
_gcc = repository_rule(_gcc_impl, attrs = _TARGET | {"glibc": attr.string()}, environ = PROVISION_ENVIRON)

# As a file, the time reaches the one action that needs it; --action_env would rebuild everything.
_epoch = repository_rule(_epoch_impl)

def declare_tools(declare):
    """Declares all but the compilers.

    Args:
      declare: Takes a repository rule and its attributes.
    """
    declare(rule_sets, name = "bazelwheel_rule_sets")
    declare(_tools, name = "bazelwheel_tools")
    declare(_stub_generators, name = "bazelwheel_stub_generators")
    declare(pypi_tools, name = "bazelwheel_cython", requirements = Label("//tools/pip_package/bazelwheel:provision/locks/cython.lock"))
    declare(git_tags, name = "bazelwheel_git")
    declare(_epoch, name = "bazelwheel_epoch")
    for architecture in ARCHITECTURES:
        for version in PYTHON_VERSIONS:
            declare(_python, name = python_repository(version, architecture), architecture = architecture, version = version)

def declare_compilers(declare):
    for architecture in ARCHITECTURES:
        for glibc in GLIBC_VERSIONS:
            declare(_gcc, name = gcc_repository(glibc, architecture), architecture = architecture, glibc = glibc)

def bazelwheel_dependencies():
    """Declares the packaging tools and the target Pythons. Each is fetched on first use."""
    declare_tools(maybe)

# buildifier: disable=unnamed-macro
def bazelwheel_register_toolchains():
    """Registers GCC with an old-glibc sysroot. Leave it out to keep your own C++ toolchain."""
    declare_compilers(maybe)
    native.register_toolchains(str(Label("//tools/pip_package/toolchains:all")))

# buildifier: disable=unnamed-macro
def bazelwheel_register_python_toolchains():
    """Registers our Pythons with rules_python. Leave it out if you register your own."""
    native.register_toolchains(str(Label("//tools/pip_package/toolchains/python:all")))
