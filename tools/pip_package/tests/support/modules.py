"""A Bzlmod workspace with no registry: every module that Bazel asks for is a local stand-in."""

import contextlib
import shutil
from pathlib import Path

from bazelwheel.provision import environments
from support.workspace import cleaned_up, write

_EMPTY = [
    *("apple_support", "buildozer", "protobuf", "rules_cc", "rules_java", "rules_license"),
    *("rules_python", "zlib"),
]
_ALSO_EMPTY = {"7.7.1": "rules_proto", "9.0.0": "rules_shell"}
_PLATFORMS = """
    module(name = "platforms")
    use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")
"""


def _forwarding(*rules):
    return "".join(f"def {rule}(**kwargs):\n    native.{rule}(**kwargs)\n" for rule in rules)


_FILES = {
    "7.7.1": {
        "rules_cc/cc/BUILD": "",
        "rules_cc/cc/defs.bzl": _forwarding(
            "cc_binary", "cc_library", "cc_toolchain", "cc_toolchain_suite"
        ),
        "rules_python/python/BUILD": "",
        "rules_python/python/defs.bzl": _forwarding("py_binary", "py_library", "py_test"),
    },
    "9.0.0": {},
}


@contextlib.contextmanager
def bzlmod_workspace(folder, version, module_file):
    root, modules = folder / "root", folder / "modules"
    empty = [*_EMPTY, _ALSO_EMPTY[version]]
    (platforms,) = environments.bazel(version, print).glob("share/bazel/install/*/platforms")
    shutil.copytree(platforms, modules / "platforms", copy_function=shutil.copyfile)
    write(modules, {f"{name}/MODULE.bazel": f'module(name = "{name}")' for name in empty})
    write(modules, {"platforms/MODULE.bazel": _PLATFORMS, "registry/.keep": "", **_FILES[version]})
    lines = [
        f"common --registry={(modules / 'registry').as_uri()} --lockfile_mode=off",
        "common --experimental_repository_disable_download --noenable_workspace",
        *(f"common --override_module={name}={modules / name}" for name in [*empty, "platforms"]),
    ]
    write(
        root,
        {
            ".bazelrc": "\n".join(lines) + "\n",
            ".bazelversion": version,
            "MODULE.bazel": module_file,
        },
    )
    shutil.copytree(Path(__file__).parents[1] / "projects" / "common", root / "common")
    with cleaned_up(root):
        yield root
