"""A working tree in the cache, so that the user's own is never touched.

Base and head take turns in one folder, and so share a Bazel server and all that it has built.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel.bazel import workspace
from bazelwheel.bazel.project import Project
from bazelwheel.provision import cache
from bazelwheel.review.change import Change
from bazelwheel.review.git import Repository

_DISK_CACHE_SIZE = "10G"
_UPLOAD_PACK = "git -c uploadpack.allowFilter -c uploadpack.allowAnySHA1InWant upload-pack"


class Checkout:
    def __init__(
        self, home: Path, folder: Path, flags: Sequence[str], progress: cache.Progress
    ) -> None:
        """`folder` is the project's, from the repository's top."""
        self.root, self.folder, self.progress = home / "checkout", folder, progress
        self._home, self._flags = home, flags

    def switch(self, commit: str) -> None:
        clone = Repository(self.root)
        clone.run("-c", f"core.hooksPath={os.devnull}", "checkout", "--quiet", "--force", commit)
        clone.run("clean", "--quiet", "-ffdx")
        if (self.root / ".gitmodules").exists():
            clone.run("submodule", "update", "--quiet", "--init", "--recursive", "--force")

    def project(self) -> Project:
        """As the commit that is checked out has it."""
        folder = self.root / self.folder
        root = workspace.require(folder)
        files = (root / ".bazelrc", Path(os.path.expanduser("~/.bazelrc")))
        spoken = [
            word for file in files for line in workspace.rc_lines(file, root) for word in line
        ]
        # Without one, each turn between base and head would compile their differences again.
        disk_cache = [
            f"--disk_cache={self._home / 'disk-cache'}",
            f"--experimental_disk_cache_gc_max_size={_DISK_CACHE_SIZE}",
        ]
        has_own = any(word.startswith("--disk_cache") for word in spoken)
        flags = [*([] if has_own else disk_cache), *self._flags]
        return Project.open(folder, "release", flags, self.progress)

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root.resolve())).as_posix()


@contextlib.contextmanager
def opened(
    change: Change, folder: Path, flags: Sequence[str], progress: cache.Progress
) -> Iterator[Checkout]:
    """Reviews of one repository take turns."""
    source = change.repository
    home = cache.folder("review", ascii(str(source.root)))
    checkout = Checkout(home, folder, flags, progress)
    checkout.root.mkdir(parents=True, exist_ok=True)
    with cache.locked(home / "lock"):
        clone = Repository(checkout.root)
        clone.run("init", "--quiet")
        (checkout.root / ".git" / "index.lock").unlink(missing_ok=True)  # Of a killed review.
        if origin := source.ask("remote", "get-url", "origin"):
            clone.run("config", "remote.origin.url", origin)  # Submodules may be relative to it.
        # Files come only when they are checked out, since a partial clone lacks the older ones.
        clone.run("config", "remote.source.url", str(source.root))
        clone.run("config", "remote.source.uploadpack", _UPLOAD_PACK)
        # A stamped version may come from the tags.
        options = ["--quiet", "--force", "--prune", "--update-shallow", "--no-recurse-submodules"]
        wanted = [change.fork, change.head, "refs/tags/*:refs/tags/*"]
        clone.run("fetch", *options, "--filter=blob:none", "source", *wanted)
        yield checkout
