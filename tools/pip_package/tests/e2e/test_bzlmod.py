"""The rules as a module, on both major versions of Bazel."""

import tarfile

from support.commands import CHECKOUT, bazelwheel, shared_library
from support.modules import bzlmod_workspace
from support.sample import define_sample
from support.workspace import BZIP2, Project

BZIP2_REPOSITORY = f"""
conda_cc_library = use_repo_rule("@bazelwheel//tools/pip_package:deps.bzl", "conda_cc_library")
conda_cc_library(name = "bzip2", packages = {BZIP2}, hdrs = ["include/bzlib.h"],
                 includes = ["include"], srcs = ["lib/libbz2.so.1.0"])
"""


def test_bazel_7_builds_what_it_builds_from_workspace(workspace, tmp_path, environment):
    expected = define_sample(Project(workspace / "sample")).build()
    with bzlmod_workspace(tmp_path, "7.7.1", BZIP2_REPOSITORY) as root:
        advice = bazelwheel("init", "--origin", CHECKOUT, root).stdout
        lines = advice.partition("MODULE.bazel:\n")[2].partition("\nAdd to ")[0]
        (root / "MODULE.bazel").write_text(lines + BZIP2_REPOSITORY)
        wheel = define_sample(Project(root / "sample")).build()

    assert not (root / "WORKSPACE").exists()
    assert wheel.names == expected.names
    assert wheel.dist_info("sboms/bazelwheel.cdx.json") == expected.dist_info(
        "sboms/bazelwheel.cdx.json"
    )
    assert environment.install(wheel).output("import pkg; print(pkg.value())") == "2"


def test_bazel_9_packages_prebuilt_files(workspace, tmp_path):
    """It compiles only with the real rules_cc, which needs a registry."""

    def define(root):
        project = Project(root / "prebuilt")
        inner = shared_library(project.folder / "libinner.so", "int inner;")
        shared_library(
            project.folder / "pkg/libouter.so", "extern int inner; int* p = &inner;", inner
        )
        targets = 'filegroup(name = "files", srcs = glob(["pkg/*"]))'
        wheel = 'deps = [":files"], graft = ["libinner.so"]'
        return project.define(targets, wheel, {"pkg/模型.py": ""})

    expected = define(workspace).build().path.read_bytes()
    with bzlmod_workspace(tmp_path, "9.0.0", 'bazel_dep(name = "bazelwheel")') as root:
        project = define(root)
        assert project.build().path.read_bytes() == expected
        with tarfile.open(project.hook("build_sdist")) as sdist:
            assert "pkg-1.0/workspace/prebuilt/pkg/模型.py" in sdist.getnames()
        project.define('py_extension(name = "ext")', 'deps = [":ext"]')
        (project.folder / "dist").rename(tmp_path / "dist")
        assert "needs the real rules_cc" in project.failure()
