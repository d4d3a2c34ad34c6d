import os
import re

import hypothesis
import pytest

pytest.register_assert_rewrite("support")

from support.modules import bzlmod_workspace  # noqa: E402
from support.wheels import Environment  # noqa: E402
from support.workspace import Project, empty, new_workspace, write_workspace  # noqa: E402

# Compiling every installed module takes pip longer than the rest of an installation.
os.environ["PIP_COMPILE"] = "0"
# Training another version of Bazel would cost more than its few servers gain.
os.environ["BAZELWHEEL_TRAIN"] = "0"

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """One workspace, and so one Bazel server, for all the small projects."""
    with new_workspace(tmp_path_factory.mktemp("workspace")) as root:
        yield root


@pytest.fixture(scope="session")
def bazel_8(tmp_path_factory):
    """A shared workspace on Bazel 8, with Bzlmod and a rules_python that has toolchains."""
    with bzlmod_workspace(tmp_path_factory.mktemp("bazel_8"), "8.7.0") as root:
        yield root


@pytest.fixture(scope="session")
def _reused_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("reused") / "a workspace"
    with new_workspace(root):
        yield root
        write_workspace(empty(root))


@pytest.fixture
def blank_root(_reused_root):
    """An empty folder for a test that needs a whole workspace of its own.

    It is the same folder for every test, so they share one Bazel server and its caches.
    """
    return empty(_reused_root)


@pytest.fixture
def project(workspace, request):
    """The test's own package in the workspace."""
    return Project(workspace / re.sub(r"\W", "_", request.node.name)[:120])


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "environment")
