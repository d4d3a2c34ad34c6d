"""A damaged input, a place that cannot be written and a signal all end a command tidily."""

import json
import os
import select
import signal
import subprocess
import sys
import time
import zipfile

import pytest

from bazelwheel import atomic
from support.commands import bazelwheel, run
from support.forging import INFO, NATIVE, extension, forge


def test_an_empty_zip_is_damaged(tmp_path):
    zipfile.ZipFile(empty := tmp_path / "demo-2.0-py3-none-any.whl", "w").close()

    for command in (["inspect", empty], ["diff", forge(tmp_path), empty], ["check", empty]):
        result = bazelwheel(*command, check=False)
        assert result.returncode == 1
        assert f"{empty}: is damaged" in result.stdout + result.stderr


def test_inspect_names_what_is_damaged(tmp_path):
    whole = extension()
    cuts = {f"demo/cut{size}/_core.so": whole[:size] for size in (0, 100, 5000, len(whole) - 10)}
    wheel = forge(tmp_path, {"demo/_core.so": whole, f"{INFO}/WHEEL": None, **cuts}, NATIVE)

    damaged = json.loads(bazelwheel("inspect", "--json", wheel).stdout)["damaged"]
    assert set(damaged) == {f"{INFO}/WHEEL", *cuts}
    remark = "demo/cut5000/_core.so is a damaged binary"
    assert f"\n  {remark}" in bazelwheel("inspect", wheel).stdout
    assert (
        f"warning: {remark}" in bazelwheel("inspect", wheel, "--html", tmp_path / "a.html").stderr
    )


@pytest.mark.parametrize("name", ["read-only", "read-only/dist", "file", "file/dist"])
def test_a_folder_that_takes_no_file_is_named(tmp_path, name):
    (tmp_path / "read-only").mkdir(0o555)
    (tmp_path / "file").touch()
    command = ["inspect", forge(tmp_path), "--html", tmp_path / name / "a.html"]
    # In a user namespace of its own, even root must respect permissions.
    as_a_user = ["unshare", "--user"] if os.geteuid() == 0 else []

    result = run(*as_a_user, sys.executable, "-m", "bazelwheel", *command, check=False)

    assert result.returncode == 1
    assert result.stderr.startswith(f"error: {tmp_path / name}: ")


def test_a_file_that_cannot_be_replaced_is_named(tmp_path):
    (taken := tmp_path / "demo.whl").mkdir()

    with pytest.raises(IsADirectoryError) as caught, atomic.replacing(taken):
        pass
    assert caught.value.filename == str(taken)
    assert list(tmp_path.iterdir()) == [taken]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file_and_no_child(tmp_path, number):
    """The wheel's import writes its process id, and then waits to be stopped."""
    (started := tmp_path / "started").touch()
    (scratch := tmp_path / "scratch").mkdir()
    code = f"import os, time; open({str(started)!r}, 'w').write(str(os.getpid())); time.sleep(60)"
    command = ["check", "--install", forge(tmp_path, {"demo/__init__.py": code})]

    with subprocess.Popen(
        [sys.executable, "-m", "bazelwheel", *command],
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while not started.read_text():
            assert process.poll() is None
            time.sleep(0.01)
        child = os.pidfd_open(int(started.read_text()))
        assert list(scratch.iterdir())
        process.send_signal(number)

    assert process.returncode == -number
    assert not list(scratch.iterdir())
    assert select.select([child], [], [], 30)[0], "the import outlived the command"
    os.close(child)
