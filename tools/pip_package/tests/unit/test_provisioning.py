"""Downloads from a conda channel on loopback: whole, corrupt, interrupted and concurrent."""

import hashlib
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import threading

import pytest

from bazelwheel.errors import BazelwheelError
from bazelwheel.provision import cache, locks
from support.commands import CHECKOUT, PROVISIONER, X86_64
from support.servers import serving

PAYLOAD = random.Random(0).randbytes(400_000)
FILE = "linux-64/sample-1.0-0.tar.bz2"


def make_package():
    index = {
        "name": "sample",
        "version": "1.0",
        "build": "0",
        "build_number": 0,
        "subdir": "linux-64",
    }
    path = {"_path": "lib/payload", "path_type": "hardlink", "size_in_bytes": len(PAYLOAD)}
    members = {
        "info/index.json": json.dumps(index).encode(),
        "info/paths.json": json.dumps({"paths": [path], "paths_version": 1}).encode(),
        "info/licenses/COPYING": b"Terms",
        "lib/payload": PAYLOAD,
    }
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w:bz2") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return output.getvalue()


PACKAGE = make_package()


@pytest.fixture
def start(tmp_path):
    """Starts provisioning as a repository rule does, in a cache with only its own libraries."""
    (tmp_path / "cache").mkdir()
    for library in (PROVISIONER.bootstrap(), PROVISIONER.conda().rattler_folder):
        (tmp_path / "cache" / library.name).symlink_to(library)

    def start(url, link, digest=None):
        packages = {FILE: digest or hashlib.sha256(PACKAGE).hexdigest()}
        request = json.dumps({"kind": "conda", "packages": packages})
        settings = {"BAZELWHEEL_CACHE": str(tmp_path / "cache"), "BAZELWHEEL_CONDA_CHANNEL": url}
        command = [
            sys.executable,
            "-m",
            "bazelwheel.frontend.run_provision",
            request,
            tmp_path / link,
        ]
        return subprocess.Popen(
            command, env=os.environ | settings, stderr=subprocess.PIPE, text=True
        )

    return start


def finish(process, status=0):
    log = process.communicate(timeout=120)[1]
    assert process.returncode == status, log
    return log


def test_concurrent_requests_share_one_download(start, tmp_path):
    requests = []

    def respond(handler):
        requests.append(handler.path)
        handler.send_body(PACKAGE)

    with serving(respond) as url:
        logs = [finish(process) for process in [start(url, link) for link in "abc"]]

    assert requests == [f"/{FILE}"]
    assert "Downloading sample" in "".join(logs)
    assert all((tmp_path / link / "lib/payload").read_bytes() == PAYLOAD for link in "abc")
    assert (tmp_path / "a/licenses/sample/COPYING").read_text() == "Terms"


def test_killed_download_leaves_nothing_broken(start, tmp_path):
    halfway, killed = threading.Event(), threading.Event()

    def respond(handler):
        if killed.is_set():
            return handler.send_body(PACKAGE)
        handler.send_response(200)
        handler.send_header("Content-Length", str(len(PACKAGE)))
        handler.end_headers()
        handler.wfile.write(PACKAGE[: len(PACKAGE) // 2])
        halfway.set()
        return killed.wait(60)

    with serving(respond) as url:
        process = start(url, "first")
        assert halfway.wait(60)
        process.kill()
        process.communicate()
        killed.set()
        assert not list(tmp_path.glob("cache/conda-????????????????"))
        finish(start(url, "second"))

    assert (tmp_path / "second/lib/payload").read_bytes() == PAYLOAD


def test_wrong_hash_is_refused(start, tmp_path):
    with serving(lambda handler: handler.send_body(PACKAGE)) as url:
        log = finish(start(url, "link", digest="0" * 64), status=1)

    assert "pinned names and hashes" in log
    assert "Traceback" not in log
    assert not list(tmp_path.glob("cache/conda-????????????????"))


def test_wheel_with_a_wrong_hash_is_refused(tmp_path, monkeypatch):
    (tmp_path / "sample-1.0-py3-none-any.whl").write_bytes(b"not what was pinned")
    monkeypatch.setenv("BAZELWHEEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))

    with pytest.raises(BazelwheelError, match="DO NOT MATCH THE HASHES"):
        PROVISIONER.pypi_wheel("sample==1.0", ["0" * 64], X86_64.with_python("3.11"))
    assert not list(tmp_path.glob("cache/pypi-*"))


def test_callers_without_a_lock_agree_on_one_folder(tmp_path):
    destination = tmp_path / "folder"

    def fill_while_another_finishes(folder):
        (folder / "filled").write_text("second")
        cache.ensure_without_lock(destination, lambda other: (other / "filled").write_text("first"))

    assert cache.ensure_without_lock(destination, fill_while_another_finishes) == destination
    assert (destination / "filled").read_text() == "first"
    assert list((tmp_path / ".work").iterdir()) == []


def test_locks_name_no_host():
    files = [*CHECKOUT.glob("ci/locks/*.lock"), *locks.FOLDER.rglob("*.lock")]
    assert files
    assert [file.name for file in files if "://" in file.read_text()] == []
