"""A killed build, a full disk and rival builds leave no partial wheel and no poisoned cache."""

import os
import random
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bazelwheel.bazel.locate import locate
from support.commands import PROVISIONER
from support.disk import small_disk
from support.workspace import Project, new_workspace, write

BAZELWHEEL = [sys.executable, "-m", "bazelwheel"]
MB = 1_000_000


def with_data(project, content, /, **more):
    return project.define("", 'deps = ["pkg/data.bin"]', {"pkg/data.bin": content}, **more)


def test_a_build_killed_while_it_compresses(project):
    content = random.Random(0).randbytes(15 * MB).hex().encode()
    with_data(project, content, settings='compression = "small"')
    server = int(project.bazel("info", "server_pid").stdout)
    parts = Path(
        project.bazel("info", "-c", "opt", "bazel-bin").stdout.strip(), project.folder.name
    )

    with subprocess.Popen([*BAZELWHEEL, "build", project.folder]) as build:
        while not any(file.stat().st_size > MB for file in parts.glob("*/*.fragment")):
            assert build.poll() is None
            time.sleep(0.01)
        os.kill(server, signal.SIGKILL)
        build.kill()

    assert not list(project.folder.glob("dist/*"))
    assert project.build().read("pkg/data.bin") == content


@pytest.mark.release
def test_a_disk_that_fills_at_each_stage(workspace, tmp_path):
    content = random.Random(0).randbytes(10 * MB)
    expected = with_data(Project(workspace / "full_disk"), content).build().path.read_bytes()

    with small_disk(tmp_path / "disk") as disk, new_workspace(tmp_path / "checkout") as root:
        project = with_data(Project(root / "full_disk"), b"")
        with (root / ".bazelrc").open("a") as bazelrc:
            bazelrc.write(f"startup --output_base={tmp_path}/disk/base\n")
        build = [*BAZELWHEEL, "build", "-o", tmp_path / "disk" / "dist"]
        try:
            disk.run(*build, cwd=project.folder)
            (wheel,) = (disk.from_outside / "dist").iterdir()
            earlier = wheel.read_bytes()
            write(project.folder, {"pkg/data.bin": content})

            # Room for half a fragment, then for it and half a wheel, then for all but the copy.
            for room, stage in [(5, "Compressing"), (10, "Writing the wheel"), (15, "disk/dist")]:
                disk.leave_free(room * MB)
                result = disk.run(*build, cwd=project.folder, check=False)
                assert result.returncode == 1
                assert "No space left on device" in result.stderr
                assert stage in result.stderr
                assert "Traceback" not in result.stderr
                assert [file.read_bytes() for file in wheel.parent.iterdir()] == [earlier]

            disk.leave_free(50 * MB)
            disk.run(*build, cwd=project.folder)
            assert wheel.read_bytes() == expected
        finally:
            disk.run(*BAZELWHEEL, "bazel", "shutdown", cwd=root)


def test_builds_at_once_each_get_their_own_wheel(project):
    """They share Bazel's output file, since a stamp is no part of its path."""
    settings = 'version = { stamp = "BUILD_EMBED_LABEL" }'
    content = random.Random(0).randbytes(5 * MB)
    with_data(project, content, project='dynamic = ["version"]', settings=settings)
    versions = ["1.0", "2.0", "2.0", "3.0"]

    with ThreadPoolExecutor(len(versions)) as pool:
        wheels = list(pool.map(lambda v: project.build("--", f"--embed_label={v}"), versions))

    assert [wheel.headers("METADATA")["Version"] for wheel in wheels] == versions
    assert {wheel.path for wheel in wheels} == set((project.folder / "dist").iterdir())


def test_a_wheel_replaced_just_after_the_build_is_built_again(project, workspace, tmp_path):
    expected = with_data(project, b"ours").build().path.read_bytes()
    bazel = locate(workspace, PROVISIONER)
    (wheel,) = workspace.glob(f"bazel-bin/{project.folder.name}/wheel.dist/*")
    rival = tmp_path / "rival"
    rival.write_text(f"""#!/bin/sh
        {shlex.join(bazel.command)} "$@" || exit
        mkdir "$0.ran" || exit 0
        chmod u+w '{wheel}' && echo theirs > '{wheel}'
    """)
    rival.chmod(0o755)
    again = project.build(env={"BAZELWHEEL_BAZEL": str(rival), **bazel.environment})

    assert "changed before it could be copied" in again.log
    assert again.path.read_bytes() == expected


def test_a_process_killed_while_it_copies_leaves_nothing(tmp_path):
    code = """if True:
        import os, pathlib
        from bazelwheel import atomic
        with atomic.replacing(pathlib.Path("pkg.whl")) as copy:
            copy.write(bytes(1 << 20))
            os.kill(os.getpid(), 9)
    """
    assert subprocess.call([sys.executable, "-c", code], cwd=tmp_path) == -signal.SIGKILL
    assert not list(tmp_path.iterdir())
