"""A real file system that can be filled, mounted in a namespace of its own."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from support.commands import run

_HOLD = 'mount -t tmpfs -o size=100m tmpfs "$0" && echo mounted && exec cat'


class SmallDisk:
    def __init__(self, holder, folder):
        self._enter = ["nsenter", f"--target={holder}", "--user", "--mount"]
        self.from_outside = Path(f"/proc/{holder}/root{folder}")

    def run(self, *command, cwd, **options):
        return run(*self._enter, "--preserve-credentials", "env", "-C", cwd, *command, **options)

    def leave_free(self, size):
        with (self.from_outside / "ballast").open("wb") as ballast:
            free = shutil.disk_usage(self.from_outside).free
            if free > size:
                os.posix_fallocate(ballast.fileno(), 0, free - size)


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", _HOLD, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield SmallDisk(holder.pid, folder)
