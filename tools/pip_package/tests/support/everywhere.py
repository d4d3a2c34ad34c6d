"""The project that builds for every platform, and the table that `build --all` prints for it."""

import re
import shutil
import zipfile
from pathlib import Path

from support.commands import bazelwheel
from support.wheels import Wheel

SOURCES = Path(__file__).parents[1] / "projects" / "everywhere"


def copy_to(folder):
    return shutil.copytree(SOURCES, folder, ignore=shutil.ignore_patterns("__pycache__"))


def build_all(folder, *options):
    """Returns the platform, the wheel, the Pythons and the outcome of the tests in each row."""
    header, *rows = bazelwheel("build", folder, "--all", *options).stdout.splitlines()
    assert header.split() == ["Wheel", "Platform", "Pythons", "Tests"]
    cells = [re.split("  +", row) for row in rows]
    return [
        (platform, Wheel(Path(path)), pythons, tests) for path, platform, pythons, tests in cells
    ]


def unpacked(wheel, folder):
    with zipfile.ZipFile(wheel.path) as archive:
        archive.extractall(folder)
    return folder
