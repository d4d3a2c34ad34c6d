"""Remote execution and the remote cache, against the real buildbox-casd."""

from support.buildbox import remote_server
from support.sample import define_sample
from support.spawns import log_flag, spawns
from support.workspace import OFFLINE, Project, new_workspace

CONFIGS = ["release", "dbg"]
KINDS = {"CppCompile", "CppLink", "WheelMetadata", "WheelLink", "WheelPack", "WheelAssemble"}


def wheels(project, flags, runner):
    for config in CONFIGS:
        wheel = project.build("--config", config, "--", *flags, log_flag(project.folder))
        ran = spawns(project.folder)
        assert {spawn.mnemonic for spawn in ran} >= KINDS | {"WheelCopiedState"}
        assert {spawn.runner for spawn in ran} == {runner}
        yield wheel.path.read_bytes()


def test_remote_and_then_cached_builds_give_the_local_wheel(workspace, tmp_path):
    local = define_sample(Project(workspace / "sample"))
    expected = [local.build("--config", config).path.read_bytes() for config in CONFIGS]

    # The server speaks only SHA-256, so these workspaces go without the quick options.
    with remote_server(tmp_path / "server") as url:
        with new_workspace(tmp_path / "first", bazelrc=OFFLINE) as root:
            flags = ["--config=remote", f"--remote_executor={url}"]
            assert (
                list(wheels(define_sample(Project(root / "sample")), flags, "remote")) == expected
            )
        with new_workspace(tmp_path / "second" / "checkout", bazelrc=OFFLINE) as root:
            flags = ["--config=remote-cache", f"--remote_cache={url}", "--remote_download_minimal"]
            second = define_sample(Project(root / "sample"))
            assert list(wheels(second, flags, "remote cache hit")) == expected
