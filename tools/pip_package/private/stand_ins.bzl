"""Stand-ins for the rule sets that Bazel 7 downloads even to build a bare cc_library."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")

visibility("//tools/pip_package")

def _forwarding(*rules):
    return "".join(["def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(rule) for rule in rules])

def _ignoring(rule):
    return "def {}(name, **_kwargs):\n    native.filegroup(name = name)\n".format(rule)

_RUNTIME_PAIR = """\
load("@bazel_tools//tools/python:toolchain.bzl", built_in = "py_runtime_pair")
py_runtime_pair = built_in
"""

def _rule_set(folder, rules):
    """Each rule is in a file of its name, and all are in defs.bzl."""
    files = {"{}/{}.bzl".format(folder, rule): _forwarding(rule) for rule in rules}
    return files | {folder + "/defs.bzl": _forwarding(*rules)}

_FILES = {
    "bazel_skylib": {"bzl_library.bzl": _ignoring("bzl_library")},
    "rules_cc": _rule_set("cc", [
        "cc_binary",
        "cc_import",
        "cc_library",
        "cc_shared_library",
        "cc_test",
        "cc_toolchain",
        "cc_toolchain_suite",
    ]),
    "rules_license": {"rules/license.bzl": _ignoring("license")},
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
    """Forwards to Bazel's built-in rules. Call it last: it fills in only what is not declared."""
    for name in _FILES:
        maybe(_stand_in, name = name)
