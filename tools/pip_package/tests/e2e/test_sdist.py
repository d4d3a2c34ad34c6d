"""What an sdist holds, and building from it alone."""

import os
import tarfile

from bazelwheel.bazel import setup_files
from support.workspace import BAZELRC, Project, cleaned_up, write, write_workspace

TARGETS = """
    load("//macros:flags.bzl", "FLAGS")
    load("@only_for_build//:empty.bzl", "NOTHING")
    config_setting(name = "on_arm", constraint_values = ["@platforms//cpu:aarch64"])
    genrule(name = "generate", srcs = ["template.in"], outs = ["pkg/generated.py"],
            tools = ["//scripts:copy.sh"], cmd = "$(location //scripts:copy.sh) $< $@")
    py_extension(name = "pkg/ext", srcs = ["//common:module.c"], copts = FLAGS,
                 deps = select({":on_arm": ["//arm"],
                                "//conditions:default": ["@outside//:value"]}))
    filegroup(name = "tests", srcs = glob(["tests/*"]))
"""
FILES = {
    "template.in": "GENERATED = True\n",
    "pkg/模型 one.py": "",
    "tests/test_unneeded.py": "",
    "notes/kept.txt": "",
    "stray.txt": "",
    "LICENSE": "terms",
    "arm/BUILD": 'cc_library(name = "arm", srcs = ["arm.c"], visibility = ["//visibility:public"])',
    "arm/arm.c": "",
    "macros/BUILD": "",
    "macros/flags.bzl": 'FLAGS = ["-DFROM_A_MACRO"]',
    "scripts/BUILD": 'exports_files(["copy.sh"])',
    "scripts/copy.sh": '#!/bin/sh\ncp "$1" "$2"\n',
    "outside/BUILD": """
        cc_library(name = "value", srcs = ["v.c"], visibility = ["//visibility:public"])
    """,
    "outside/v.c": "int value(void) { return 42; }",
    "unrelated/BUILD": 'filegroup(name = "big", srcs = ["big.bin"])',
    "unrelated/big.bin": "",
    "status.sh": "#!/bin/sh\necho STABLE_VERSION $(cat .version)\n",
    ".version": "3.2",
    "shared.bazelrc": """
        build --workspace_status_command='sh status.sh'
        build --override_repository=only_for_build=%workspace%/outside
    """,
    "outside/empty.bzl": "NOTHING = None",
    "user.bazelrc": "build --remote_header=secret=1\n",
    ".bazelrc": BAZELRC
    + "import %workspace%/shared.bazelrc\ntry-import %workspace%/user.bazelrc\n",
}
EXPECTED = """
    .bazelrc .bazelversion BUILD LICENSE PKG-INFO README.md WORKSPACE arm/BUILD arm/arm.c
    bazelwheel-sdist.json common/BUILD common/module.c macros/BUILD macros/flags.bzl notes/kept.txt
    outside/BUILD outside/WORKSPACE outside/empty.bzl outside/v.c pyproject.toml scripts/BUILD
    scripts/copy.sh shared.bazelrc template.in
"""


def names(sdist):
    with tarfile.open(sdist) as archive:
        return {name.partition("/")[2] for name in archive.getnames()}


def test_it_holds_what_the_wheel_needs_and_builds_alone(blank_root, tmp_path):
    root = write_workspace(blank_root)
    project = Project(root).define(
        TARGETS,
        'deps = [":pkg/ext", ":generate", "pkg/模型 one.py"]',
        FILES,
        data=["LICENSE"],
        project='dynamic = ["version"]\nlicense-files = ["LICENSE"]',
        settings='version = { stamp = "STABLE_VERSION" }\nsdist-include = ["notes/*.txt"]',
    )
    (root / "scripts/copy.sh").chmod(0o755)
    expected = project.build().path.read_bytes()
    sdist = project.hook("build_sdist")
    first = sdist.read_bytes()
    for name in ("template.in", "README.md"):
        os.utime(root / name, (1e9, 1e9))
        (root / name).chmod(0o600)

    assert project.hook("build_sdist").read_bytes() == first

    assert sdist.name == "pkg-3.2.tar.gz"
    assert names(sdist) == {*EXPECTED.split(), "pkg/模型 one.py"}
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path)
    with cleaned_up(tmp_path / "pkg-3.2") as unpacked:
        assert Project(unpacked).hook("build_wheel").read_bytes() == expected


def test_a_project_in_a_subfolder_has_its_pyproject_at_the_top(project):
    project.define(
        data=["LICENSE"],
        files={"LICENSE": ""},
        project='version = "1"\nlicense-files = ["LICENSE"]',
    )
    found = names(project.hook("build_sdist"))

    top = {name for name in found if not name.startswith("workspace/")}
    assert top == {"LICENSE", "PKG-INFO", "bazelwheel-sdist.json", "pyproject.toml"}
    assert {"workspace/WORKSPACE", f"workspace/{project.folder.name}/BUILD"} < found


def test_what_the_set_up_of_a_workspace_needs(tmp_path):
    files = {
        "WORKSPACE": """
            load("//rules:fetch.bzl", "fetch")
            new_local_repository(name = "x", build_file = Label("//rules:x.BUILD"), path = "x")
        """,
        "rules/BUILD": "",
        "rules/fetch.bzl": 'def fetch():\n    path = "build"',
        "rules/x.BUILD": 'load("@//rules:common.bzl", "COPTS")',
        "rules/common.bzl": "",
        "x/x.c": "",
        "headers/x.h": "",
    }
    write(tmp_path, files | {"build/.env": ""})
    (tmp_path / "x/include").symlink_to("../headers")
    (tmp_path / "x/loop").symlink_to("..")

    expected = {*files, "x/include/x.h"} - {"headers/x.h"}
    assert set(map(str, setup_files.find(tmp_path).files)) == expected


def test_bad_patterns(project):
    for pattern, message in [("missing/*", "matches no file"), ("../../*", "leads out of the")]:
        project.define(settings=f'sdist-include = ["{pattern}"]')
        assert message in project.hook_failure("build_sdist")


def test_an_sdist_of_a_later_format(project):
    write(project.folder, {"bazelwheel-sdist.json": '{"format": 2}'})

    assert "Upgrade bazelwheel" in project.hook_failure("build_wheel")
