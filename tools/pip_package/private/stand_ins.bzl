"""Minimal replacements for rules_cc, rules_python and other rule sets, for offline builds.

Bazel 7 downloads those rule sets even to build a bare cc_library. The replacements forward to Bazel's
built-in rules, and need no download.
"""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")

visibility("//tools/pip_package")

def _forwarding_macros(*rules):
    """Returns Starlark source that defines each rule as a macro that calls the built-in rule."""
    return "".join(["def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(rule) for rule in rules])

def _empty_macro(rule):
    """Returns Starlark source that defines a rule as a macro that only declares an empty filegroup."""
    return "def {}(name, **_kwargs):\n    native.filegroup(name = name)\n".format(rule)

_RUNTIME_PAIR = """\
load("@bazel_tools//tools/python:toolchain.bzl", built_in = "py_runtime_pair")
py_runtime_pair = built_in
"""

def _rule_set(folder, rules):
    """Maps the path of each file of a rule set to its text: one RULE.bzl for each rule, and a defs.bzl with all."""
    files = {"{}/{}.bzl".format(folder, rule): _forwarding_macros(rule) for rule in rules}
    return files | {folder + "/defs.bzl": _forwarding_macros(*rules)}

_FILES = {
    "bazel_skylib": {"bzl_library.bzl": _empty_macro("bzl_library")},
    "rules_cc": _rule_set("cc", [
        "cc_binary",
        "cc_import",
        "cc_library",
        "cc_shared_library",
        "cc_test",
        "cc_toolchain",
        "cc_toolchain_suite",
    ]),
    "rules_license": {"rules/license.bzl": _empty_macro("license")},
    "rules_python": _rule_set("python", ["py_binary", "py_library", "py_runtime", "py_test"]) | {
        "python/py_runtime_pair.bzl": _RUNTIME_PAIR,
    },
}

def _stand_in_impl(repository_ctx):
    for path, text in _FILES[repository_ctx.name].items():
        repository_ctx.file(path, text)
        repository_ctx.file(repository_ctx.path(path).dirname.get_child("BUILD.bazel"))

_stand_in = repository_rule(_stand_in_impl)

def bazelwheel_offline_stand_ins():
    """Declares a replacement for each rule set that the workspace has not declared.

    The replacements forward to Bazel's built-in rules. Call this last in WORKSPACE.
    """
    for name in _FILES:
        maybe(_stand_in, name = name)
