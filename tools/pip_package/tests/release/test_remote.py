"""Remote execution and the remote cache, against the real buildbox-casd."""

import pytest

from support.buildbox import remote_server
from support.sample import define_sample
from support.spawns import log_flag, spawns
from support.workspace import OFFLINE, Project, new_workspace

pytestmark = pytest.mark.release

KINDS = {"CppCompile", "CppLink", "WheelMetadata", "WheelLink", "WheelPack", "WheelAssemble"}


def built_by(runner, root, config, flags):
    project = define_sample(Project(root / "sample"))
    wheel = project.build("--config", config, "--", *flags, log_flag(project.folder))
    ran = spawns(project.folder)
    assert {spawn.mnemonic for spawn in ran} >= KINDS | {"WheelCopiedState", "WheelRelink"}
    assert {spawn.runner for spawn in ran} == {runner}
    return wheel.path.read_bytes()


@pytest.mark.parametrize("config", ["release", "dbg"])
def test_remote_and_then_cached_builds_give_the_local_wheel(workspace, tmp_path, config):
    local = define_sample(Project(workspace / "sample"))
    expected = local.build("--config", config).path.read_bytes()

    # The server speaks only SHA-256, so these workspaces go without the quick options.
    with remote_server(tmp_path / "server") as url:
        with new_workspace(tmp_path / "first", bazelrc=OFFLINE) as root:
            flags = ["--config=remote", f"--remote_executor={url}"]
            assert built_by("remote", root, config, flags) == expected
        with new_workspace(tmp_path / "second" / "checkout", bazelrc=OFFLINE) as root:
            flags = ["--config=remote-cache", f"--remote_cache={url}", "--remote_download_minimal"]
            assert built_by("remote cache hit", root, config, flags) == expected
