"""A clone in bazelwheel's cache, in which review builds without touching the user's working tree.

The base and the head are checked out in the same folder, one after the other, so that they share
a Bazel server and everything that it has built.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.bazel import workspace
from bazelwheel.bazel.project import Project
from bazelwheel.provision import cache
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.review.change import Change
from bazelwheel.review.git import Repository

_DISK_CACHE_SIZE = "10G"
# These options let the user's repository serve single files on demand, whatever its own settings.
_UPLOAD_PACK = "git -c uploadpack.allowFilter -c uploadpack.allowAnySHA1InWant upload-pack"


class Checkout:
    """The working tree of the clone. Use `opened` to get one."""

    def __init__(
        self, home: Path, project_folder: Path, flags: Sequence[str], provisioner: Provisioner
    ) -> None:
        self.root = home / "checkout"
        self.project_folder = project_folder
        """The folder that holds pyproject.toml, relative to the top of the repository."""
        self.provisioner, self.progress = provisioner, provisioner.progress
        self._home, self._flags = home, flags

    @property
    def pyproject(self) -> str:
        """The path of the project's pyproject.toml, relative to the top of the repository."""
        return (self.project_folder / "pyproject.toml").as_posix()

    def switch(self, commit: str) -> None:
        """Checks out the commit and its submodules, and deletes every file that it lacks."""
        clone = Repository(self.root)
        clone.run("-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--force", commit)
        clone.run("clean", "--quiet", "-ffdx")
        if (self.root / ".gitmodules").exists():
            clone.run("submodule", "update", "--quiet", "--init", "--recursive", "--force")

    def project(self) -> Project:
        """Opens the project for a release build of the commit that is checked out."""
        folder = self.root / self.project_folder
        root = workspace.require(folder)
        files = (root / ".bazelrc", Path(os.path.expanduser("~/.bazelrc")))
        rc_words = [
            word for file in files for line in workspace.rc_lines(file, root) for word in line
        ]
        # Without a disk cache, each switch between base and head would recompile what differs.
        disk_cache = [
            f"--disk_cache={self._home / 'disk-cache'}",
            f"--experimental_disk_cache_gc_max_size={_DISK_CACHE_SIZE}",
        ]
        has_own_cache = any(word.startswith("--disk_cache") for word in rc_words)
        flags = [*([] if has_own_cache else disk_cache), *self._flags]
        return Project.open(folder, "release", flags, self.provisioner)

    def relative(self, path: Path) -> str:
        """Returns the path of a file in the checkout, relative to the top of the repository."""
        return Path(os.path.relpath(path, self.root.resolve())).as_posix()


@contextlib.contextmanager
def opened(
    change: Change, project_folder: Path, flags: Sequence[str], provisioner: Provisioner
) -> Iterator[Checkout]:
    """Fetches the change into the cached clone, and yields that clone. `flags` go to Bazel.

    The clone is locked meanwhile, so a second review of the same repository waits for the first.
    """
    source = change.repository
    home = cache.folder("review", ascii(str(source.root)))
    checkout = Checkout(home, project_folder, flags, provisioner)
    checkout.root.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        clone = Repository(checkout.root)
        clone.run("init", "--quiet")
        # A review that was killed may have left git's own lock behind.
        (checkout.root / ".git" / "index.lock").unlink(missing_ok=True)
        # The URL of a submodule may be relative to that of origin.
        if origin := source.try_run("remote", "get-url", "origin"):
            clone.run("config", "remote.origin.url", origin)
        clone.run("config", "remote.source.url", str(source.root))
        clone.run("config", "remote.source.uploadpack", _UPLOAD_PACK)
        options = ["--quiet", "--force", "--prune", "--update-shallow", "--no-recurse-submodules"]
        # The tags are fetched because the wheel's version may come from them.
        wanted = [change.fork, change.head, "refs/tags/*:refs/tags/*"]
        # The filter puts off fetching a file until it is checked out. Fetching all of history
        # would fail if the user's repository is a partial clone, which lacks older files.
        clone.run("fetch", *options, "--filter=blob:none", "source", *wanted)
        yield checkout
