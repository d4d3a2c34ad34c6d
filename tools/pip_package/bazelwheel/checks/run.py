"""Runs every check on one wheel or sdist."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from bazelwheel.checks import (
    binaries,
    files,
    libraries,
    metadata,
    naming,
    record,
    sanitizers,
    sdist,
    tags,
    zip_layout,
)
from bazelwheel.checks.findings import Finding, error, warning
from bazelwheel.checks.importance import Importance
from bazelwheel.provision.cache import Progress
from bazelwheel.reading import sdist as sdists
from bazelwheel.reading import wheel as wheels
from bazelwheel.reading.loader import Loader
from bazelwheel.reading.zip_file import UnreadableError

MAX_FINDINGS_OF_A_KIND = 1000
_UNSAFE_TO_INSTALL = ("path-unsafe", "archive-damaged", "archive-method", "over-limit")


@dataclasses.dataclass(frozen=True)
class Options:
    max_size: int | None = None
    budgets: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """By project, for when `max_size` is not given."""
    install_with: Sequence[Path] | None = None
    """If given, the wheel is installed, and these may supply its requirements."""


def check(path: Path, options: Options, progress: Progress) -> list[Finding]:
    """Errors first."""
    found: list[Finding] = []
    try:
        if path.name.endswith(sdists.SUFFIXES):
            found.extend(_capped(_sdist_findings(path, options)))
        else:
            with wheels.opened(path) as wheel:
                found.extend(_capped(_findings(wheel, options, progress, found)))
    except UnreadableError as problem:
        found.append(error(problem.code, "", problem.cause))
    return sorted(dict.fromkeys(found), key=lambda each: each.severity)


def _sdist_findings(path: Path, options: Options) -> Iterator[Finding]:
    yield from sdist.check(path)
    if options.install_with is not None:
        yield warning("install-skipped", "", "is an sdist, which `check` does not build")


def _findings(
    wheel: wheels.Wheel, options: Options, progress: Progress, so_far: Sequence[Finding]
) -> Iterator[Finding]:
    budgets = {canonicalize_name(name): size for name, size in options.budgets.items()}
    budget = budgets.get(canonicalize_name(wheel.path.name.partition("-")[0]))
    yield from zip_layout.check(wheel.archive)
    yield from files.check(wheel, budget if options.max_size is None else options.max_size)
    yield from naming.check(wheel)
    yield from record.check(wheel)
    yield from metadata.check(wheel)
    loader = Loader(wheel)
    loads = list(loader.loads())
    importance = Importance(wheel, loads)
    yield from tags.check(wheel, importance)
    yield from libraries.check(wheel, loader, loads, importance)
    yield from binaries.check(wheel, loads, importance)
    yield from sanitizers.check(wheel, importance)
    is_safe = not any(each.code in _UNSAFE_TO_INSTALL for each in so_far)
    if options.install_with is not None and is_safe:
        from bazelwheel.checks import install  # Slow to import.

        yield from install.check(wheel, importance, options.install_with, progress)


def _capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    for each in findings:
        counts[each.code, each.severity] += 1
        if counts[each.code, each.severity] <= MAX_FINDINGS_OF_A_KIND:
            yield each
        elif counts[each.code, each.severity] == MAX_FINDINGS_OF_A_KIND + 1:
            yield dataclasses.replace(each, path="", cause="has more of these than are shown")
