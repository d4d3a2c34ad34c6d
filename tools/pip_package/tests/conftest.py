import re

import hypothesis
import pytest

pytest.register_assert_rewrite("support")

from support.modules import bzlmod_workspace  # noqa: E402
from support.wheels import Environment  # noqa: E402
from support.workspace import Project, new_workspace  # noqa: E402

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """One workspace, and so one Bazel server, for all the small projects."""
    with new_workspace(tmp_path_factory.mktemp("workspace")) as root:
        yield root


@pytest.fixture(scope="session")
def bazel_8(tmp_path_factory):
    """Likewise with Bzlmod, and with a rules_python that has toolchains and flags."""
    with bzlmod_workspace(tmp_path_factory.mktemp("bazel_8"), "8.7.0") as root:
        yield root


@pytest.fixture
def project(workspace, request):
    """The test's own package in the workspace."""
    return Project(workspace / re.sub(r"\W", "_", request.node.name)[:120])


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "environment")
