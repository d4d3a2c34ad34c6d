"""Which wheels `build --all` is to write."""

import pytest

from bazelwheel.bazel import release
from bazelwheel.bazel.project import Project
from bazelwheel.errors import BazelwheelError
from bazelwheel.target import named
from support.commands import PROVISIONER
from support.workspace import write


def project_with(folder, text):
    write(folder, {"WORKSPACE": "", "pyproject.toml": f"[project]\n{text}\n"})
    return Project.open(folder, "release", [], PROVISIONER)


@pytest.mark.parametrize(
    ("text", "pythons"),
    [
        ("", "3.10 3.11 3.12 3.13 3.14 3.15"),
        ('requires-python = ">= 3.11.4, != 3.12.*, < 3.14"', "3.11 3.13"),
        ('requires-python = "~=3.10.2"', "3.10"),
        (
            'requires-python = ">=3.11"\n[tool.bazelwheel]\npythons = ["3.14t", "3.12"]',
            "3.14t 3.12",
        ),
    ],
)
def test_the_pythons_of_a_release(tmp_path, text, pythons):
    assert release.pythons_of(project_with(tmp_path, text)) == pythons.split()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('requires-python = "<3.10"', "leaves no Python"),
        ('requires-python = "3.11"', "not a version specifier"),
        ("[tool.bazelwheel]\npythons = [3.10]", "a list of strings with some of 3.10"),
        ('[tool.bazelwheel]\nplatforms = ["windows"]', "win_amd64"),
        ("[tool.bazelwheel]\nplatforms = []", "win_amd64"),
    ],
)
def test_an_unusable_declaration(tmp_path, text, message):
    with pytest.raises(BazelwheelError, match=message):
        release.pythons_of(project_with(tmp_path, text))


@pytest.mark.parametrize(
    ("platform", "right", "wrong"),
    [
        ("musllinux_x86_64", "musllinux_1_2_x86_64", "manylinux2014_x86_64.manylinux_2_17_x86_64"),
        ("manylinux_aarch64", "any", "manylinux_2_28_x86_64"),
        ("macosx_arm64", "macosx_10_15_universal2", "macosx_11_0_x86_64"),
    ],
)
def test_a_wheel_for_another_platform_is_refused(tmp_path, platform, right, wrong):
    def require(tag):
        wheel = tmp_path / f"demo-1.0-py3-none-{tag}.whl"
        release.require_for_target(release.Built(wheel, named(platform), None, []))

    require(right)
    with pytest.raises(BazelwheelError, match=f"the build for {platform} gave"):
        require(wrong)
