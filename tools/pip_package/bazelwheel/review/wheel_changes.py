"""Builds the wheels of head and base, and judges the difference."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from bazelwheel.bazel.build import build_wheel
from bazelwheel.errors import BazelwheelError
from bazelwheel.examine import checks, diff, diff_text
from bazelwheel.examine.diff import Comparison
from bazelwheel.examine.diff_files import stable_path
from bazelwheel.markup import some
from bazelwheel.native import registry
from bazelwheel.review.change import Change
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.objections import Objection
from bazelwheel.settings import document
from bazelwheel.settings import table as model

_NOT_C_API = ("_Z", "PyInit", "PyModExport")


def judge(change: Change, checkout: Checkout) -> tuple[str, list[Objection]]:
    """Starts with the head checked out. Gives the difference as Markdown, and the findings."""
    place = (checkout.folder / "pyproject.toml").as_posix()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            new = build_wheel(checkout.project(), Path(scratch, "head"))
        except BazelwheelError as error:
            return "", [
                Objection("build-failed", "The wheel does not build.", place, log=str(error))
            ]
        found = list(_size(change, new, place))
        checkout.switch(change.fork)
        try:
            old = build_wheel(checkout.project(), Path(scratch, "base"))
        except BazelwheelError as error:
            found.append(
                Objection("base-unbuilt", "The base's wheel does not build.", log=str(error))
            )
            return "", [*found, *_new_errors(None, new, checkout, place)]
        difference = diff.compare(old, new)
        found += [*_new_errors(old, new, checkout, place), *_newer_system(old, new, place)]
    if not _has_major_bump(difference):
        found += _removals(change, difference, place)
    return diff_text.markdown(difference), found


def _size(change: Change, wheel: Path, pyproject: str) -> Iterator[Objection]:
    """The head's own budget stops its build. The base's may be tighter."""
    try:
        table = document.parse(change.in_base(pyproject, document.MAX_BYTES) or b"", pyproject)
        budget = model.parse(table, Path(pyproject)).max_size
    except BazelwheelError:
        return  # The change may be what mends it.
    if budget is not None and (size := wheel.stat().st_size) > budget:
        message = f"The wheel has {size:,} bytes, and the base's max-size is {budget:,}."
        yield Objection("wheel-size", message, pyproject)


def _new_errors(old: Path | None, new: Path, checkout: Checkout, place: str) -> Iterator[Objection]:
    before, after = (
        {
            (
                each.code,
                stable_path(each.path),
                re.sub(r"\d[\w.+]*", "", each.cause),
            ): each
            for each in (checks.check(wheel, checks.Options(), checkout.progress) if wheel else ())
            if each.severity == "error"
        }
        for wheel in (old, new)
    )
    for key in sorted(after.keys() - before.keys()):
        yield Objection("wheel-check", f"{key[0]}: {after[key].as_json('')['message']}", place)


def _newer_system(old: Path, new: Path, place: str) -> Iterator[Objection]:
    before, after = _oldest_system(old), _oldest_system(new)
    if before and after and before < after:
        was, now = (".".join(map(str, version)) for _, version in (before, after))
        message = f"The wheel needs {after[0]} {now}, and the base's only {was}."
        yield Objection("wheel-glibc", message, place)


def _oldest_system(wheel: Path) -> tuple[str, tuple[int, ...]] | None:
    systems = registry.systems(wheel.stem.rpartition("-")[2].split("."))
    return min((system.minimum for system in systems if system.minimum), default=None)


def _has_major_bump(difference: Comparison) -> bool:
    old, new = Version(difference.old.version), Version(difference.new.version)
    return (new.epoch, new.major) > (old.epoch, old.major)


def _removals(change: Change, difference: Comparison, place: str) -> Iterator[Objection]:
    for name in difference.api.removed:
        where = _last_seen(change, name.rpartition(".")[2]) or (place, None)
        yield Objection("api-removed", f"{name} is gone.", *where)
    for binary, names in difference.symbols.items():
        gone = [name for name in names.removed if not name.startswith(_NOT_C_API)]
        if gone and not binary.endswith("-*.so"):  # A grafted library is no part of the API.
            where = _last_seen(change, gone[0]) or (place, None)
            yield Objection("symbol-removed", f"{binary} no longer exports {some(gone)}.", *where)


def _last_seen(change: Change, name: str) -> tuple[str, None] | None:
    """The changed file that lost the word."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    for file in change.files:
        old, new = (len(word.findall(text or "")) for text in change.texts(file))
        if old > new or (not file.new_path and Path(file.path).stem == name):
            return file.path, None
    return None
