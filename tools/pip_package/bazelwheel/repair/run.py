"""Repairs one wheel, from reading it to writing the result."""

import dataclasses
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from bazelwheel import atomic
from bazelwheel.errors import BazelwheelError, UsageError
from bazelwheel.repair import input_wheel, planning
from bazelwheel.repair.options import Options
from bazelwheel.repair.output_wheel import Writer
from bazelwheel.wheel.tags import Tags


def repair(path: Path, options: Options, say: Callable[[str], None]) -> Path:
    """Writes the repaired wheel into `options.folder`, and returns it. `path` is never changed."""
    start, tags = _split_name(path)
    with tempfile.TemporaryDirectory(prefix="bazelwheel-") as folder:
        scratch = Path(folder)
        wheel = input_wheel.read(path, scratch)
        actual = planning.true_tags(wheel, tags)
        if not (plan := None if actual.is_pure else planning.plan(wheel, actual, options)):
            return _copy_pure(path, tags, options)
        if options.updates_tags:
            tags = dataclasses.replace(tags, platforms=plan.platform_tags)
        output = options.folder / f"{start}-{tags}.whl"
        if output.exists() and output.samefile(path):
            raise UsageError(path, "would be overwritten", "Choose another folder with -w.")
        Writer(wheel, plan, options, scratch).write(output, tags)
    for library in plan.grafted:
        say(f"grafted {library.source} as {library.path}")
    for line in (line for warning in plan.warnings for line in warning.splitlines()):
        say(line)
    return output


def _split_name(path: Path) -> tuple[str, Tags]:
    """Returns the part of a wheel's file name before the tags, and those."""
    if not path.is_file():
        raise UsageError(path, "is not a file", "Name a wheel, such as one in dist/.")
    try:
        parse_wheel_filename(path.name)
    except InvalidWheelFilename as error:
        remedy = "Name it as NAME-VERSION-PYTHON-ABI-PLATFORM.whl."
        raise UsageError(path, "does not have the name of a wheel", remedy) from error
    start, python, abi, platforms = path.stem.rsplit("-", 3)
    return start, Tags(python, abi, tuple(platforms.split(".")))


def _copy_pure(path: Path, tags: Tags, options: Options) -> Path:
    if not tags.is_pure:
        remedy = "Build its extension modules into it, or tag it as a pure wheel."
        raise BazelwheelError(path, f"has no binary for {tags.platforms[0]}", remedy)
    if not options.allows_pure:
        remedy = "To copy such wheels unchanged, pass --allow-pure-python-wheel."
        raise BazelwheelError(path, "is a pure wheel, which needs no repair", remedy)
    output = options.folder / path.name
    if not (output.exists() and output.samefile(path)):
        with path.open("rb") as source, atomic.replacing(output) as copy:
            shutil.copyfileobj(source, copy)
    return output
