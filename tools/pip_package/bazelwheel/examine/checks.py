"""Runs every check on one wheel or sdist."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from bazelwheel.examine import (
    check_archive,
    check_binaries,
    check_libraries,
    check_metadata,
    check_sdist,
    check_tags,
    opened_sdist,
    opened_wheel,
)
from bazelwheel.examine.findings import Finding, error, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.loader import Loader
from bazelwheel.provision.cache import Progress
from bazelwheel.wheel.zip_reader import UnreadableError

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
        if path.name.endswith(opened_sdist.SUFFIXES):
            found.extend(_capped(_sdist_findings(path, options)))
        else:
            with opened_wheel.opened(path) as wheel:
                found.extend(_capped(_findings(wheel, options, progress, found)))
    except UnreadableError as problem:
        found.append(error(problem.code, "", problem.cause))
    return sorted(dict.fromkeys(found), key=lambda each: each.severity)


def _sdist_findings(path: Path, options: Options) -> Iterator[Finding]:
    yield from check_sdist.check(path)
    if options.install_with is not None:
        yield warning("install-skipped", "", "is an sdist, which `check` does not build")


def _findings(
    wheel: opened_wheel.Wheel, options: Options, progress: Progress, so_far: Sequence[Finding]
) -> Iterator[Finding]:
    budgets = {canonicalize_name(name): size for name, size in options.budgets.items()}
    budget = budgets.get(canonicalize_name(wheel.path.name.partition("-")[0]))
    yield from check_archive.check_zip_layout(wheel.archive)
    yield from check_archive.check_files(
        wheel, budget if options.max_size is None else options.max_size
    )
    yield from check_metadata.check_naming(wheel)
    yield from check_archive.check_record(wheel)
    yield from check_metadata.check_core_metadata(wheel)
    loader = Loader(wheel)
    loads = list(loader.loads())
    importance = Importance(wheel, loads)
    yield from check_tags.check(wheel, importance)
    yield from check_libraries.check(wheel, loader, loads, importance)
    yield from check_binaries.check_loading(wheel, loads, importance)
    yield from check_binaries.check_sanitizers(wheel, importance)
    is_safe = not any(each.code in _UNSAFE_TO_INSTALL for each in so_far)
    if options.install_with is not None and is_safe:
        from bazelwheel.examine import check_install  # Slow to import.

        yield from check_install.check(wheel, importance, options.install_with, progress)


def _capped(findings: Iterable[Finding]) -> Iterator[Finding]:
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    for each in findings:
        counts[each.code, each.severity] += 1
        if counts[each.code, each.severity] <= MAX_FINDINGS_OF_A_KIND:
            yield each
        elif counts[each.code, each.severity] == MAX_FINDINGS_OF_A_KIND + 1:
            yield dataclasses.replace(each, path="", cause="has more of these than are shown")
