"""Past each limit of a plain zip file."""

import hashlib
import random
import shutil
from pathlib import Path

import pytest

from support.commands import bazelwheel
from support.wheels import Environment, check_zip_layout

pytestmark = pytest.mark.release

GIB = 1 << 30


def digests(folder):
    found = {}
    for file in folder.glob("pkg/**/*.bin"):
        with file.open("rb") as stream:
            found[file.relative_to(folder)] = hashlib.file_digest(stream, "sha256").digest()
    return found


def noise(file, size):
    block = random.Random(file.name).randbytes(1 << 20)
    with file.open("wb") as stream:
        stream.writelines(block for _ in range(size >> 20))


def one_file_over_2_gib(folder):
    with (folder / "zeros.bin").open("wb") as stream:
        stream.truncate(2 * GIB + 5)
    return 0


def archive_over_4_gib(folder):
    noise(folder / "a.bin", 4 * GIB + (8 << 20))
    noise(folder / "z.bin", 2 << 20)  # It starts beyond 4 GiB.
    return 4 * GIB


def over_65535_files(folder):
    for number in range(66_000):
        (folder / str(number // 1000)).mkdir(exist_ok=True)
        (folder / str(number // 1000) / f"{number}.bin").write_text(str(number))
    return 0


@pytest.mark.parametrize("fill", [one_file_over_2_gib, archive_over_4_gib, over_65535_files])
def test_pip_and_uv_install_it(project, tmp_path, fill):
    project.define(wheel='deps = glob(["pkg/**"])', settings='compression = "fast"')
    (project.folder / "pkg").mkdir()
    least_size = fill(project.folder / "pkg")
    expected = digests(project.folder)
    wheel = Path(bazelwheel("build", project.folder).stdout.strip())
    project.bazel("clean")

    assert wheel.stat().st_size > least_size
    check_zip_layout(wheel)
    for installer in ("pip", "uv"):
        environment = Environment(tmp_path / installer)
        if installer == "pip":
            environment.pip("install", "--no-index", "--no-compile", wheel)
        else:
            environment.uv_install("--no-index", "--no-cache", wheel)
        assert digests(environment.site_packages) == expected
        shutil.rmtree(environment.folder)
    shutil.rmtree(project.folder)
