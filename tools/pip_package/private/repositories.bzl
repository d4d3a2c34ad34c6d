"""Declares the repositories that the rules need. Bazel fetches each one on first use."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":cuda_repositories.bzl", "declare_cuda")
load(":emulators.bzl", "emulators", "glibc_for_qemu")
load(":git_tags.bzl", "git_tags")
load(":machines.bzl", "PYTHON_TARGETS", "TARGETS", "compiler_repository", "native_target", "python_repository", "this_host")
load(":provision.bzl", "PROVISION_ENVIRON", "provision", "python_lock")
load(":pypi_tools.bzl", "pypi_tools")
load(":rule_sets.bzl", "rule_sets")
load(":versions.bzl", "ACTION_PYTHON", "GLIBC_VERSIONS", "PYTHON_VERSIONS")

visibility("//tools/pip_package")

_TOOLS_BUILD = """\
load("{rules}", "packaging_toolchain")

packaging_toolchain(
    name = "toolchain",
    files = glob(["bin/*", "lib/**", "packages/**"]),
    python = "bin/python",
    visibility = ["//visibility:public"],
)
"""

_STUB_GENERATORS_BUILD = """\
filegroup(name = "files", srcs = glob(["**/*.py"]), visibility = ["//visibility:public"])
"""

_PYTHON_BUILD = """\
load("{rules}", "python_targets")

package(default_visibility = ["//visibility:public"])

python_targets(target = "{target}", version = "{version}")
"""

_COMPILER_BUILD = """\
load("{rules}", "{macro}")

{macro}(name = "toolchain", {attributes})
"""

# Debug info records the working directory, which would make builds differ. Bazel hides it by setting
# PWD=/proc/self/cwd, but a remote worker may set PWD again, so we map whatever PWD holds. Only a specs
# file can read that variable. The assembler applies the maps a second time, and the second map keeps
# that from changing the result when PWD is "/".
_RELATIVE_PATHS_SPECS = "*self_spec:\n+ -fdebug-prefix-map=%:getenv(PWD =/proc/self/cwd) -fdebug-prefix-map=/proc/self/cwd=/proc/self/cwd\n"

def _tools_impl(repository_ctx):
    locks = ["pypi/actions", python_lock(native_target(this_host(repository_ctx)).name, ACTION_PYTHON)]
    provision(repository_ctx, locks = locks, kind = "packaging_tools")
    repository_ctx.file("BUILD.bazel", _TOOLS_BUILD.format(rules = Label(":action_toolchains.bzl")))

def _stub_generators_impl(repository_ctx):
    provision(repository_ctx, locks = ["pypi/stubs"], kind = "stub_generators")
    repository_ctx.file("BUILD.bazel", _STUB_GENERATORS_BUILD)

def _python_impl(repository_ctx):
    target, version = repository_ctx.attr.target, repository_ctx.attr.version
    provision(repository_ctx, locks = [python_lock(target, version)], kind = "python", target = target, python = version)
    repository_ctx.file("BUILD.bazel", _PYTHON_BUILD.format(rules = Label(":python_toolchains.bzl"), target = target, version = version))

def _host_lock(repository_ctx, name):
    return "hosts/{}/{}".format(this_host(repository_ctx).name, name)

def _declare_toolchain(repository_ctx, macro, **attributes):
    arguments = ", ".join(["%s = %r" % pair for pair in attributes.items()])
    build = _COMPILER_BUILD.format(attributes = arguments, macro = macro, rules = Label(":{}.bzl".format(macro)))
    repository_ctx.file("BUILD.bazel", build)

def _gcc_impl(repository_ctx):
    glibc, target = repository_ctx.attr.glibc, repository_ctx.attr.target
    provision(repository_ctx, locks = [_host_lock(repository_ctx, "gcc-{}-{}".format(target, glibc))], kind = "gcc", glibc = glibc, target = target)
    repository_ctx.file("relative_paths.specs", _RELATIVE_PATHS_SPECS, executable = False)
    _declare_toolchain(repository_ctx, "gcc_toolchain", glibc = glibc, target = target)

def _mingw_impl(repository_ctx):
    target = repository_ctx.attr.target
    provision(repository_ctx, locks = [_host_lock(repository_ctx, "mingw"), "targets/{}/libraries".format(target)], kind = "mingw", target = target)
    repository_ctx.file("relative_paths.specs", _RELATIVE_PATHS_SPECS, executable = False)
    _declare_toolchain(repository_ctx, "mingw_toolchain", target = target)

def _clang_impl(repository_ctx):
    target = repository_ctx.attr.target
    provision(repository_ctx, locks = [_host_lock(repository_ctx, "llvm")], kind = "llvm")
    provision(repository_ctx, locks = ["pypi/sysroots", "targets/{}/libraries".format(target)], kind = "sysroot", target = target)
    _declare_toolchain(repository_ctx, "clang_toolchain", target = target)

def _this_host_impl(repository_ctx):
    repository_ctx.file("defs.bzl", "THIS_HOST = %r\n" % this_host(repository_ctx))
    repository_ctx.file("BUILD.bazel")

def _epoch_impl(repository_ctx):
    repository_ctx.file("epoch.txt", repository_ctx.getenv("SOURCE_DATE_EPOCH", ""))
    repository_ctx.file("BUILD.bazel", 'exports_files(["epoch.txt"])\n')

def _strings(*names):
    return {name: attr.string() for name in names}

_tools = repository_rule(_tools_impl, environ = PROVISION_ENVIRON)
_stub_generators = repository_rule(_stub_generators_impl, environ = PROVISION_ENVIRON)
_python = repository_rule(_python_impl, attrs = _strings("target", "version"), environ = PROVISION_ENVIRON)
_gcc = repository_rule(_gcc_impl, attrs = _strings("glibc", "target"), environ = PROVISION_ENVIRON)
_mingw = repository_rule(_mingw_impl, attrs = _strings("target"), environ = PROVISION_ENVIRON)
_clang = repository_rule(_clang_impl, attrs = _strings("target"), environ = PROVISION_ENVIRON)

# BUILD and .bzl files cannot ask which machine Bazel runs on, so this repository tells them.
_this_host = repository_rule(_this_host_impl)

# As a file, SOURCE_DATE_EPOCH reaches only the actions that need it. With --action_env, a new value
# would rebuild everything.
_epoch = repository_rule(_epoch_impl)

def declare_tools(declare):
    """Declares every repository except the C++ compilers.

    Args:
      declare: A function that takes a repository rule and its attributes.
    """
    declare(rule_sets, name = "bazelwheel_rule_sets")
    declare(_this_host, name = "bazelwheel_host")
    declare(_stub_generators, name = "bazelwheel_stub_generators")
    declare(pypi_tools, name = "bazelwheel_cython", requirements = Label("//tools/pip_package/bazelwheel:provision/locks/pypi/cython.lock"))
    declare(git_tags, name = "bazelwheel_git")
    declare(_epoch, name = "bazelwheel_epoch")
    declare(_tools, name = "bazelwheel_tools")
    declare(emulators, name = "bazelwheel_emulators")
    declare_cuda(declare)
    for target in PYTHON_TARGETS:
        if target.libc == "glibc":
            declare(glibc_for_qemu, name = "bazelwheel_glibc_" + target.architecture, target = target.name)
        for version in PYTHON_VERSIONS:
            declare(_python, name = python_repository(target, version), target = target.name, version = version)

def declare_compilers(declare):
    """Declares a compiler for each target, and for manylinux one for each version of glibc.

    Args:
      declare: A function that takes a repository rule and its attributes.
    """
    for target in TARGETS:
        if target.libc == "glibc":
            for glibc in GLIBC_VERSIONS:
                declare(_gcc, name = compiler_repository(target, glibc), glibc = glibc, target = target.name)
        else:
            declare(_mingw if target.system == "windows" else _clang, name = compiler_repository(target), target = target.name)

# buildifier: disable=unnamed-macro
def bazelwheel_dependencies():
    """Declares the packaging tools and the target Pythons. Each is fetched on first use."""
    declare_tools(maybe)
    native.register_toolchains(str(Label("//tools/pip_package/toolchains/actions:all")))

# buildifier: disable=unnamed-macro
def bazelwheel_register_toolchains():
    """Registers a compiler for each platform. Leave it out to keep your own C++ toolchains."""
    declare_compilers(maybe)
    native.register_toolchains(str(Label("//tools/pip_package/toolchains:all")))

# buildifier: disable=unnamed-macro
def bazelwheel_register_python_toolchains():
    """Registers the Pythons that bazelwheel provisions with rules_python. Leave it out if you register your own."""
    native.register_toolchains(str(Label("//tools/pip_package/toolchains/python:all")))
