"""One place to load the C++ and Python rules from. Bazel 9 has none built in."""

visibility("private")

_RULES = ["cc_binary", "cc_library", "cc_toolchain"]
_GLOBALS = ["CcInfo", "CcToolchainConfigInfo", "PyInfo", "cc_common"]
_FILES = {
    "CcInfo": Label("@rules_cc//cc/common:cc_info.bzl"),
    "CcToolchainConfigInfo": Label("@rules_cc//cc/toolchains:cc_toolchain_config_info.bzl"),
    "PyInfo": Label("@rules_python//python:py_info.bzl"),
    "cc_binary": Label("@rules_cc//cc:cc_binary.bzl"),
    "cc_common": Label("@rules_cc//cc/common:cc_common.bzl"),
    "cc_library": Label("@rules_cc//cc:cc_library.bzl"),
    "cc_toolchain": Label("@rules_cc//cc/toolchains:cc_toolchain.bzl"),
}
_ABSENT_RULE = """\
def {0}(name, **_kwargs):
    fail(name + ": {0} needs the real rules_cc, which is overridden by an empty module.")
"""

def _is_emptied(repository_ctx, file):
    """Offline, a module that Bazel asks for and the build does not use is overridden by an empty one."""
    folder = repository_ctx.path(".").dirname.get_child(file.workspace_name)
    return folder.get_child("MODULE.bazel").exists and not folder.get_child(file.package, file.name).exists

def _rule_sets_impl(repository_ctx):
    if native.bazel_version.partition(".")[0] in ["7", "8"]:
        lines = ["{0} = native.{0}".format(name) for name in _RULES]
        lines += ["built_in_{0} = {0}".format(name) for name in _GLOBALS]
        repository_ctx.file("built_in.bzl", "\n".join(lines))
        real = {name: (":built_in.bzl", name if name in _RULES else "built_in_" + name) for name in _FILES}
    else:
        real = {name: (file, name) for name, file in _FILES.items() if not _is_emptied(repository_ctx, file)}

    lines = ['load("{}", _{} = "{}")'.format(file, name, symbol) for name, (file, symbol) in real.items()]
    lines += ["{0} = _{0}".format(name) for name in real]
    lines += [_ABSENT_RULE.format(name) for name in _RULES if name not in real]
    lines += [name + " = provider()" for name in _GLOBALS if name not in real]

    # The package that declares this type loads rules_cc.
    lines.append("CC_TOOLCHAIN_TYPES = %r" % (["@bazel_tools//tools/cpp:toolchain_type"] if "cc_toolchain" in real else []))
    repository_ctx.file("defs.bzl", "\n".join(lines))
    repository_ctx.file("BUILD.bazel")

# Local, so that it is made again for another Bazel.
rule_sets = repository_rule(_rule_sets_impl, local = True)
