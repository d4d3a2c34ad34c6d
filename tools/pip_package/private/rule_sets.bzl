"""The repository from which all of our Starlark gets the C++ and Python rules.

A `load` cannot be conditional, and what there is to load depends on the workspace: Bazel 9 has no
rules built in, and rules_python has gained toolchains and flags over time.
"""

visibility("private")

_CC_RULES = {
    "cc_binary": Label("@rules_cc//cc:cc_binary.bzl"),
    "cc_library": Label("@rules_cc//cc:cc_library.bzl"),
    "cc_toolchain": Label("@rules_cc//cc/toolchains:cc_toolchain.bzl"),
}
_CC_GLOBALS = {
    "CcInfo": Label("@rules_cc//cc/common:cc_info.bzl"),
    "CcToolchainConfigInfo": Label("@rules_cc//cc/toolchains:cc_toolchain_config_info.bzl"),
    "cc_common": Label("@rules_cc//cc/common:cc_common.bzl"),
}

# Each of these names is defined as None if the workspace's rules_python is too old to have it.
_PYTHON_FILES = {
    "PyInfo": "python/py_info.bzl",
    "py_cc_toolchain": "python/cc/py_cc_toolchain.bzl",
    "py_exec_tools_toolchain": "python/py_exec_tools_toolchain.bzl",
    "py_runtime": "python/py_runtime.bzl",
    "py_runtime_pair": "python/py_runtime_pair.bzl",
}
_RULES_PYTHON = Label("@rules_python//python:defs.bzl")
_LICENSE_PROVIDERS = Label("@rules_license//rules:providers.bzl")

_FLAGS = {"py_freethreaded": "no", "python_version": ""}

def _rules_python_label(path):
    package, _, name = path.rpartition("/")
    return _RULES_PYTHON.relative("//{}:{}".format(package, name))

def _loaded(name, file):
    return 'load("{1}", _{0} = "{0}")'.format(name, file)

def _write_definitions(repository_ctx, rules_python):
    major = native.bazel_version.partition(".")[0]
    files = {name: _rules_python_label(path) for name, path in _PYTHON_FILES.items() if rules_python.get_child(path).exists}
    values = {name: "_" + name if name in files else "None" for name in _PYTHON_FILES}
    built_in = {"BuiltInPyInfo": "PyInfo" if major == "7" else "None"}
    if major in ["7", "8"]:
        values |= {name: "native." + name for name in _CC_RULES}
        built_in |= {"built_in_" + name: name for name in _CC_GLOBALS}
        values |= {name: "built_in_" + name for name in _CC_GLOBALS}
    else:
        files |= _CC_RULES | _CC_GLOBALS
        values |= {name: "_" + name for name in _CC_RULES | _CC_GLOBALS}

    values["LICENSE_INFOS"] = "[]"
    if major != "7":
        files |= {"LicenseInfo": _LICENSE_PROVIDERS, "PackageInfo": _LICENSE_PROVIDERS}
        values["LICENSE_INFOS"] = "[_LicenseInfo, _PackageInfo]"

    # Bazel 7 has a PyInfo of its own, and a custom rule may give either that or rules_python's.
    values["PY_INFOS"] = "[info for info in [PyInfo, BuiltInPyInfo] if info]"
    values["PY_CC_TOOLCHAIN_TYPE"] = "Label(%r)" % str(_rules_python_label("python/cc/toolchain_type")) if "py_cc_toolchain" in files else "None"

    # A file cannot read a built-in name that it also defines, so those come from a second file.
    repository_ctx.file("built_in.bzl", "".join(["%s = %s\n" % pair for pair in built_in.items()]))
    lines = ['load(":built_in.bzl", "{}")'.format(name) for name in built_in]
    lines += [_loaded(name, file) for name, file in files.items()]
    lines += ["%s = %s" % pair for pair in values.items()]
    repository_ctx.file("defs.bzl", "\n".join(lines))

def _write_flags(repository_ctx, rules_python):
    """Declares aliases of rules_python's flags, or stand-ins for them if it is older than 0.39.

    That release added py_freethreaded. Earlier ones also refused versions that they did not know.
    """
    settings = rules_python.get_child("python/config_settings/BUILD.bazel")
    has_flags = settings.exists and "py_freethreaded" in repository_ctx.read(settings)
    lines = [
        'load("{}", "text_flag")'.format(Label(":choice_flag.bzl")),
        'package(default_visibility = ["//visibility:public"])',
    ]
    for name, default in _FLAGS.items():
        if has_flags:
            lines.append('alias(name = "{}", actual = "{}")'.format(name, _rules_python_label("python/config_settings/" + name)))
        else:
            lines.append('text_flag(name = "{}", build_setting_default = "{}")'.format(name, default))
    repository_ctx.file("BUILD.bazel", "\n".join(lines))

def _rule_sets_impl(repository_ctx):
    rules_python = repository_ctx.path(_RULES_PYTHON).dirname.dirname
    _write_definitions(repository_ctx, rules_python)
    _write_flags(repository_ctx, rules_python)

# A local repository is written again whenever a server starts, which may be another Bazel's.
rule_sets = repository_rule(_rule_sets_impl, local = True)
