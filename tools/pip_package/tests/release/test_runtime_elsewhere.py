"""axletree built here, on a remote server, and from its cache: one and the same wheel."""

from pathlib import Path

import pytest

from support.buildbox import remote_server
from support.commands import bazelwheel, copy_checkout
from support.spawns import log_flag, spawns
from support.workspace import cleaned_up

pytestmark = pytest.mark.release


def build_in_copy(root, config, *flags):
    with cleaned_up(copy_checkout(root)):
        built = bazelwheel(
            "build", root / "runtime", "--config", config, "--", *flags, log_flag(root)
        )
    return Path(built.stdout.strip()).read_bytes(), {spawn.runner for spawn in spawns(root)}


@pytest.mark.parametrize("config", ["release", "dbg"])
def test_three_checkouts_give_one_wheel(config, tmp_path):
    local, _ = build_in_copy(tmp_path / "local", config)
    with remote_server(tmp_path / "server", shell=True) as url:
        flags = ["--config=remote", f"--remote_executor={url}"]
        assert build_in_copy(tmp_path / "first", config, *flags) == (local, {"remote"})
        second = build_in_copy(tmp_path / "second" / "checkout", config, *flags)
        assert second == (local, {"remote cache hit"})
