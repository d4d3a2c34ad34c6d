"""The real Bazelisk, fetching Bazel from loopback."""

import contextlib
import hashlib
import os
import shlex
import tarfile

from bazelwheel.bazel.locate import from_conda
from bazelwheel.provision import cache
from support.commands import PROVISIONER, require, run
from support.servers import serving

_PACKAGE = "@bazel/bazelisk@1.28.1"
_SHA256 = "77f7c13dbf204458e671ef05775089e9be95cfe894ec167bc8dadc72994c6734"
_VERSION = "7.7.1"


def _download(folder):
    archive = folder / run(require("npm"), "pack", "--silent", _PACKAGE, cwd=folder).stdout.strip()
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == _SHA256
    with tarfile.open(archive) as package:
        (folder / "bazelisk").write_bytes(
            package.extractfile("package/bazelisk-linux_amd64").read()
        )
    (folder / "bazelisk").chmod(0o755)


def program():
    return cache.ensure(cache.folder("bazelisk", _SHA256), _download) / "bazelisk"


def _launcher():
    bazel = from_conda(PROVISIONER.bazel(_VERSION))
    return f"""#!/bin/sh
export JAVA_HOME={shlex.quote(bazel.environment["JAVA_HOME"])}
[ "$1" = --version ] && exec {shlex.quote(bazel.command[0])} --version
exec {shlex.join(bazel.command)} "$@"
""".encode()


@contextlib.contextmanager
def settings(scratch):
    """The environment for Bazelisk, and the paths that it then asks for."""
    requests = []

    def respond(handler):
        requests.append(handler.path)
        is_bazel = handler.path == f"/{_VERSION}/bazel-{_VERSION}-linux-x86_64"
        handler.send_body(_launcher() if is_bazel else b"", 200 if is_bazel else 404)

    with serving(respond) as url:
        environment = {
            "BAZELISK_BASE_URL": url,
            "BAZELISK_HOME": str(scratch / "bazelisk-home"),
            "USE_BAZEL_FALLBACK_VERSION": "error:none",
            "USE_BAZEL_VERSION": _VERSION,
        }
        yield environment, requests


@contextlib.contextmanager
def plain_bazel(scratch):
    """Runs `bazel` as a user of Bazelisk has it, with nothing of bazelwheel in between."""
    folder = scratch / "bazelisk-bin"
    folder.mkdir()
    (folder / "bazel").symlink_to(program())
    with settings(scratch) as (environment, _):
        environment["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
        yield lambda *words, **options: run("bazel", *words, env=environment, **options)
