"""axletree built here, on a remote server, and from its cache: one and the same wheel."""

import shutil
from pathlib import Path

import pytest

from support.buildbox import remote_server
from support.commands import CHECKOUT, bazelwheel, run
from support.spawns import log_flag, spawns
from support.workspace import cleaned_up

pytestmark = pytest.mark.release


def build_in_copy(root, config, *flags):
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT).stdout
    for name in filter(None, listing.split("\0")):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(CHECKOUT / name, root / name)
    with cleaned_up(root):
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
