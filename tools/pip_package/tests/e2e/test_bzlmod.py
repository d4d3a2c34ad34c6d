"""A new project with Bzlmod, on each major version of Bazel."""

import re
import tarfile

import pytest

from bazelwheel.bazel import defaults
from bazelwheel.settings.sdist_record import SdistRecord
from bazelwheel.settings.table import Settings
from support.commands import AARCH64, PROVISIONER, bazelwheel, shared_library
from support.modules import REAL_BAZELRC, bzlmod_workspace
from support.sample import define_sample
from support.wheels import built
from support.workspace import Project


@pytest.fixture
def bazel_7(tmp_path):
    with bzlmod_workspace(tmp_path, "7.7.1") as root:
        yield root


def assert_knows_our_options(root):
    """Those that no other test on this Bazel passes."""
    debugging = Settings(split_dwarf=True, compress_debug=True)
    options = [
        *(
            flag
            for flags in (defaults.CONFIGS | defaults.REMOTE_CONFIGS).values()
            for flag in flags
        ),
        *defaults.debug_flags(debugging, None),
        *defaults.platform_flags(PROVISIONER.host, AARCH64),
        *SdistRecord(".", {}).bazel_flags(),
        defaults.SHARED_TMP,
    ]
    bazelwheel("bazel", "canonicalize-flags", "--", *options, cwd=root)


@pytest.mark.parametrize("major", [pytest.param(7, marks=pytest.mark.release), 8])
def test_it_builds_what_a_workspace_file_builds(workspace, environment, request, major):
    expected = define_sample(Project(workspace / "sample")).build()
    root = request.getfixturevalue(f"bazel_{major}")
    (demo,) = built(bazelwheel("build", root))
    wheel = define_sample(Project(root / "sample")).build()

    assert bazelwheel("bazel", "--version", cwd=root).stdout.startswith(f"bazel {major}.")
    assert_knows_our_options(root)
    assert wheel.names == expected.names
    sbom = "sboms/bazelwheel.cdx.json"
    assert wheel.dist_info(sbom) == expected.dist_info(sbom)
    code = "import demo, pkg; print(demo.add(2, 3), pkg.value())"
    assert environment.install(demo, wheel).output(code) == "5 2"


def test_bazel_9(workspace, tmp_path, environment):
    """It compiles only with the real rules_cc, which needs a Bazel registry."""

    def define(root):
        project = Project(root / "prebuilt")
        inner = shared_library(project.folder / "libinner.so", "int inner;")
        shared_library(
            project.folder / "pkg/libouter.so", "extern int inner; int* p = &inner;", inner
        )
        targets = """
            load("@rules_python//python:py_library.bzl", "py_library")
            py_library(name = "lib", srcs = glob(["pkg/*.py"]), data = ["pkg/libouter.so"])
        """
        return project.define(
            targets, 'deps = [":lib"], graft = ["libinner.so"]', {"pkg/模型.py": ""}
        )

    expected = define(workspace).build().path.read_bytes()
    with bzlmod_workspace(tmp_path, "9.0.0") as root:
        module = root / "MODULE.bazel"
        if REAL_BAZELRC:
            environment.install(*built(bazelwheel("build", root)))
            assert environment.output("import demo; print(demo.add(2, 3))") == "5"
        else:
            module.write_text(re.sub(r"register_toolchains.*", "", module.read_text()))
        project = define(root)
        assert project.build().path.read_bytes() == expected
        with tarfile.open(project.hook("build_sdist")) as sdist:
            assert "pkg-1.0/workspace/prebuilt/pkg/模型.py" in sdist.getnames()
        assert_knows_our_options(root)
