"""Builds the wheels of head and base, and judges the difference."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version

from bazelwheel.bazel.build import build_wheel
from bazelwheel.checks import run as checks
from bazelwheel.checks.findings import some
from bazelwheel.errors import BazelwheelError
from bazelwheel.reports import comparison, comparison_text, file_changes
from bazelwheel.reports.comparison import Comparison
from bazelwheel.review.change import Change
from bazelwheel.review.checkout import Checkout
from bazelwheel.review.findings import Finding
from bazelwheel.settings import document, model

_NOT_C_API = ("_Z", "PyInit", "PyModExport")


def judge(change: Change, checkout: Checkout) -> tuple[str, list[Finding]]:
    """Starts with the head checked out. Gives the difference as Markdown, and the findings."""
    place = (checkout.folder / "pyproject.toml").as_posix()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            new = build_wheel(checkout.project(), Path(scratch, "head"))
        except BazelwheelError as error:
            return "", [Finding("build-failed", "The wheel does not build.", place, log=str(error))]
        found = list(_size(change, new, place))
        checkout.switch(change.fork)
        try:
            old = build_wheel(checkout.project(), Path(scratch, "base"))
        except BazelwheelError as error:
            found.append(
                Finding("base-unbuilt", "The base's wheel does not build.", log=str(error))
            )
            return "", [*found, *_new_errors(None, new, checkout, place)]
        difference = comparison.compare(old, new)
        found += [*_new_errors(old, new, checkout, place), *_glibc(old, new, place)]
    if not _has_major_bump(difference):
        found += _removals(change, difference, place)
    return comparison_text.markdown(difference), found


def _size(change: Change, wheel: Path, pyproject: str) -> Iterator[Finding]:
    """The head's own budget stops its build. The base's may be tighter."""
    try:
        table = document.parse(change.in_base(pyproject, document.MAX_BYTES) or b"", pyproject)
        budget = model.parse(table, Path(pyproject)).max_size
    except BazelwheelError:
        return  # The change may be what mends it.
    if budget is not None and (size := wheel.stat().st_size) > budget:
        message = f"The wheel has {size:,} bytes, and the base's max-size is {budget:,}."
        yield Finding("wheel-size", message, pyproject)


def _new_errors(old: Path | None, new: Path, checkout: Checkout, place: str) -> Iterator[Finding]:
    before, after = (
        {
            (
                each.code,
                file_changes.stable_path(each.path),
                re.sub(r"\d[\w.+]*", "", each.cause),
            ): each
            for each in (checks.check(wheel, checks.Options(), checkout.progress) if wheel else ())
            if each.severity == "error"
        }
        for wheel in (old, new)
    )
    for key in sorted(after.keys() - before.keys()):
        yield Finding("wheel-check", f"{key[0]}: {after[key].as_json('')['message']}", place)


def _glibc(old: Path, new: Path, place: str) -> Iterator[Finding]:
    before, after = (
        min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name.rpartition("-")[2])), default=0)
        for wheel in (old, new)
    )
    if 0 < before < after:
        message = f"The wheel needs glibc 2.{after}, and the base's only 2.{before}."
        yield Finding("wheel-glibc", message, place)


def _has_major_bump(difference: Comparison) -> bool:
    old, new = Version(difference.old.version), Version(difference.new.version)
    return (new.epoch, new.major) > (old.epoch, old.major)


def _removals(change: Change, difference: Comparison, place: str) -> Iterator[Finding]:
    for name in difference.api.removed:
        where = _last_seen(change, name.rpartition(".")[2]) or (place, None)
        yield Finding("api-removed", f"{name} is gone.", *where)
    for binary, names in difference.symbols.items():
        gone = [name for name in names.removed if not name.startswith(_NOT_C_API)]
        if gone and not binary.endswith("-*.so"):  # A grafted library is no part of the API.
            where = _last_seen(change, gone[0]) or (place, None)
            yield Finding("symbol-removed", f"{binary} no longer exports {some(gone)}.", *where)


def _last_seen(change: Change, name: str) -> tuple[str, None] | None:
    """The changed file that lost the word."""
    word = re.compile(rf"\b{re.escape(name)}\b")
    for file in change.files:
        old, new = (len(word.findall(text or "")) for text in change.texts(file))
        if old > new or (not file.new_path and Path(file.path).stem == name):
            return file.path, None
    return None
