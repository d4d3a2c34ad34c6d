"""Bzlmod workspaces with no registry: every module that Bazel asks for is a local one.

If BAZELWHEEL_TEST_BAZELRC names an rc file, they import that and use the real rule sets instead.
"""

import contextlib
import os
import shutil
from pathlib import Path

from support.commands import CHECKOUT, PROVISIONER, bazelwheel
from support.workspace import BZIP2, COMMON, QUICK, cleaned_up, write

REAL_BAZELRC = os.environ.get("BAZELWHEEL_TEST_BAZELRC")
_MODULES = [
    *("buildozer", "platforms", "protobuf", "rules_cc", "rules_java"),
    *("rules_license", "rules_python", "zlib"),
]
_ALSO = {
    "7.7.1": ["apple_support", "rules_proto"],
    "8.7.0": ["bazel_features", "rules_proto", "rules_shell"],
    "9.0.0": ["apple_support", "rules_shell"],
}
_USES = {
    "platforms": 'use_repo(use_extension("//host:extension.bzl", "host_platform"),"host_platform")',
    "rules_python": 'bazel_dep(name = "rules_cc")',
}
_PYTHON_FILES = {
    "cc/py_cc_toolchain": ["py_cc_toolchain"],
    "defs": ["py_binary", "py_library"],
    "packaging": ["py_package"],
    "py_info": ["PyInfo"],
    **{name: [name] for name in ("py_binary", "py_library", "py_runtime", "py_runtime_pair")},
}
_CC_RULES = ["cc_binary", "cc_library", "cc_shared_library", "cc_toolchain", "cc_toolchain_suite"]
_CC_GLOBALS = {
    "common/cc_common": "cc_common",
    "common/cc_info": "CcInfo",
    "toolchains/cc_toolchain_config_info": "CcToolchainConfigInfo",
}
# Bazel 8's own C++ rules take these helpers from rules_cc, and run none of them here.
_CC_HELPERS = """
    package(default_visibility = ["//visibility:public"])
    [genrule(name = name, outs = [name + ".sh"], cmd = "touch $@", executable = True)
     for name in ["grep-includes", "interface_library_builder", "link_dynamic_library"]]
"""
_MORE_REPOSITORIES = f"""
bazel_dep(name = "rules_license", version = "1.0.0")
conda_cc_library = use_repo_rule("@bazelwheel//tools/pip_package:deps.bzl", "conda_cc_library")
conda_cc_library(name = "bzip2", packages = {BZIP2}, hdrs = ["include/bzlib.h"],
                 includes = ["include"], srcs = ["lib/libbz2.so.1.0"])
"""


def _exporting(file, names):
    return "".join(f'load("{file}", _{name} = "{name}")\n' for name in names) + "".join(
        f"{name} = _{name}\n" for name in names
    )


def _rules_cc(version):
    """It forwards to the built-in rules. Bazel 9 has none, and there it can only be loaded."""
    is_built_in = version < "9"
    body = "native.{}(**kwargs)" if is_built_in else "native.filegroup(name = kwargs['name'])"
    rules = "".join(f"def {rule}(**kwargs): {body.format(rule)}\n" for rule in _CC_RULES)
    files = {f"{name}.bzl": rules for name in (*_CC_RULES, "defs", "toolchains/cc_toolchain")}
    for file, name in _CC_GLOBALS.items():
        files[f"{file}_value.bzl"] = f"value = {name if is_built_in else 'provider()'}"
        files[f"{file}.bzl"] = f'load(":{Path(file).name}_value.bzl", "value")\n{name} = value'
    library = _installed("7.7.1", "embedded_tools/tools/cpp/cc_toolchain_config_lib.bzl")
    files |= {library.name: library.read_bytes(), "private/toolchain/BUILD": _CC_HELPERS}
    files |= dict.fromkeys(["BUILD", "common/BUILD", "toolchains/BUILD"], "")
    if is_built_in:
        files["BUILD"] = (
            'cc_toolchain_alias(name="current_cc_toolchain", visibility=["//visibility:public"])'
        )
    return {f"rules_cc/cc/{name}": text for name, text in files.items()}


def _installed(version, path):
    (found,) = PROVISIONER.bazel(version).glob(f"share/bazel/install/*/{path}")
    return found


def _local_modules(folder, version):
    """Writes the modules, and gives the lines of .bazelrc that put them to use."""
    names = [*_MODULES, *_ALSO[version]]
    platforms = _installed(version, "platforms")
    shutil.copytree(platforms, folder / "platforms", copy_function=shutil.copyfile)
    shutil.copytree(COMMON.parent / "rules_python", folder / "rules_python")
    files = {
        f"{name}/MODULE.bazel": f'module(name = "{name}")\n{_USES.get(name, "")}' for name in names
    }
    for file, exported in _PYTHON_FILES.items():
        files[f"rules_python/python/{file}.bzl"] = _exporting("//python:private.bzl", exported)
    files["rules_license/rules/providers.bzl"] = (
        "LicenseInfo = provider()\nPackageInfo = provider()"
    )
    files["rules_license/rules/BUILD"] = files["rules_shell/shell/BUILD"] = files[
        "registry/.keep"
    ] = ""
    files["rules_shell/shell/sh_binary.bzl"] = (
        "def sh_binary(name, **_): native.filegroup(name = name)"
    )
    write(folder, files | _rules_cc(version))
    return [
        f"common --registry={(folder / 'registry').as_uri()} --lockfile_mode=off",
        "common --experimental_repository_disable_download",
        "common --noenable_workspace"
        if version < "8"
        else "common --incompatible_autoload_externally=",
        *(f"common --override_module={name}={folder / name}" for name in names),
    ]


@contextlib.contextmanager
def bzlmod_workspace(folder, version):
    """The sample project, as `init` writes it for that Bazel."""
    root = folder / "root"
    lines = (
        [f"import {REAL_BAZELRC}"] if REAL_BAZELRC else _local_modules(folder / "modules", version)
    )
    write(root, {".bazelrc": "\n".join([*lines, QUICK]), ".bazelversion": version})
    bazelwheel("init", "--origin", CHECKOUT, root)
    (root / "WORKSPACE").unlink(missing_ok=True)
    with (root / "MODULE.bazel").open("a") as module:
        module.write(_MORE_REPOSITORIES)
    shutil.copytree(COMMON, root / "common")
    with cleaned_up(root):
        yield root
