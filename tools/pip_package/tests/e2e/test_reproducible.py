"""The same sources give the same bytes, however and wherever they are built."""

import os
import sys
import zipfile
from pathlib import Path

import pytest

from support.commands import run
from support.sample import define_sample
from support.wheels import Environment
from support.workspace import Project, new_workspace


def test_nothing_about_the_machine_reaches_the_wheel(workspace, tmp_path):
    configs = ["release", "dbg"]
    first = define_sample(Project(workspace / "sample"))
    expected = [first.build("--config", config).path.read_bytes() for config in configs]

    with new_workspace(tmp_path / "another place" / "deeper") as root:
        project = define_sample(Project(root / "sample"))
        for file in filter(Path.is_file, project.folder.rglob("*")):
            file.chmod(0o700)
            os.utime(file, (1e9, 1e9))
        one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
        for config, wheel in zip(configs, expected, strict=True):
            build = [sys.executable, "-m", "bazelwheel", "build", "--config", config]
            result = run(
                *[*one_core, *build, "--", "--spawn_strategy=sandboxed"],
                cwd=project.folder,
                env={"LC_ALL": "POSIX", "TZ": "UTC-14"},
                umask=0o077,
            )
            assert (project.folder / result.stdout.strip()).read_bytes() == wheel


def test_every_preset_installs_with_pip_and_uv(project, tmp_path):
    sizes = []
    text = Path(zipfile.__file__).read_bytes()
    content = b"".join(text[start:] + text[:start] for start in range(0, 30_000, 1000))
    for preset in ["fast", "balanced", "small"]:
        files = {"pkg/data.bin": content}
        settings = f'compression = "{preset}"'
        wheel = project.define("", 'deps = ["pkg/data.bin"]', files, settings=settings).build()
        sizes.append(wheel.path.stat().st_size)
        by_pip = Environment(tmp_path / preset / "pip")
        by_pip.pip("install", "--no-index", wheel.path)
        for installed in (by_pip, Environment(tmp_path / preset / "uv").install(wheel)):
            assert (installed.site_packages / "pkg/data.bin").read_bytes() == content

    assert sizes[0] > sizes[1] > sizes[2]


@pytest.mark.parametrize(("config", "preset"), [("release", "balanced"), ("dbg", "fast")])
def test_default_preset(project, config, preset):
    files = {"pkg/big.py": Path(zipfile.__file__).read_bytes()}
    default, chosen = (
        project.define("", 'deps = ["pkg/big.py"]', files, settings=settings)
        .build("--config", config)
        .path.read_bytes()
        for settings in ("", f'compression = "{preset}"')
    )

    assert default == chosen
