"""Runs every check on one wheel or sdist. The command and the Python call both start here."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.utils import canonicalize_name

from bazelwheel.errors import UsageError
from bazelwheel.examine import (
    check_archive,
    check_binaries,
    check_cuda,
    check_libraries,
    check_metadata,
    check_sdist,
    check_tags,
    check_zip,
    opened_sdist,
    opened_wheel,
)
from bazelwheel.examine.findings import RawFinding, error, warning
from bazelwheel.examine.importance import Importance
from bazelwheel.examine.loader import Loader
from bazelwheel.examine.opened_wheel import Wheel
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.wheel.zip_reader import UnreadableError

MAX_FINDINGS_OF_A_KIND = 1000
# A signature is stored next to the file that it signs, so `dist/*` matches it too.
_SIGNATURE_SUFFIXES = (".asc", ".attestation", ".sigstore.json")
# A wheel that gets one of these codes is never handed to pip.
_UNSAFE_TO_INSTALL = ("path-unsafe", "archive-damaged", "archive-method", "over-limit")


@dataclasses.dataclass(frozen=True)
class Install:
    """What `check --install` needs."""

    companions: Sequence[Path]
    """The files whose folders pip searches for requirements, beside its index."""
    provisioner: Provisioner
    """It supplies a Python if the running one does not suit the wheel."""


@dataclasses.dataclass(frozen=True)
class Options:
    """The options of `bazelwheel check`."""

    max_size: int | None = None
    """The largest size that a wheel may have, in bytes."""
    max_size_by_project: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """The same limit for the wheels of each named project. It applies if `max_size` is None."""
    install: Install | None = None
    """If this is given, the wheel is also installed and imported."""


def select_files(paths: Sequence[Path]) -> list[Path]:
    """Returns the paths without the signatures among them.

    Raises `UsageError` if a path is not a file, or if there is nothing but signatures.
    """
    for path in paths:
        opened_wheel.require_file(path)
    files = [path for path in paths if not path.name.endswith(_SIGNATURE_SUFFIXES)]
    if not files:
        raise UsageError(paths[0], "is only a signature", "Name a wheel or an sdist.")
    return files


def check(path: Path, options: Options) -> list[RawFinding]:
    """Returns the findings for one wheel or sdist, with the errors first."""
    # The list grows as the checks run, so what was found is kept if a later part is unreadable.
    found: list[RawFinding] = []
    try:
        if path.name.endswith(opened_sdist.SUFFIXES):
            found.extend(_limit_each_kind(check_sdist.check(path)))
            if options.install:
                cause = "is an sdist, which `check` does not build"
                found.append(warning("install-skipped", "", cause))
        else:
            with opened_wheel.opened(path) as wheel:
                found.extend(_limit_each_kind(_check_wheel(wheel, options, found)))
    except UnreadableError as problem:
        found.append(error(problem.code, "", problem.cause))
    return sorted(dict.fromkeys(found), key=lambda each: each.severity)


def _check_wheel(
    wheel: Wheel, options: Options, so_far: Sequence[RawFinding]
) -> Iterator[RawFinding]:
    """Yields a wheel's findings. The caller adds each to `so_far` as it is yielded."""
    yield from check_zip.check(wheel.archive)
    yield from check_archive.check_files(wheel, _max_size(wheel, options))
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
    yield from check_cuda.check(wheel)
    is_safe = not any(each.code in _UNSAFE_TO_INSTALL for each in so_far)
    if (install := options.install) and is_safe:
        # This module is slow to import, and only --install needs it.
        from bazelwheel.examine import check_install

        yield from check_install.check(wheel, importance, install.companions, install.provisioner)


def _max_size(wheel: Wheel, options: Options) -> int | None:
    if options.max_size is not None:
        return options.max_size
    limits = {canonicalize_name(name): size for name, size in options.max_size_by_project.items()}
    return limits.get(canonicalize_name(wheel.path.name.partition("-")[0]))


def _limit_each_kind(findings: Iterable[RawFinding]) -> Iterator[RawFinding]:
    """Passes on the first findings of each code and severity, and then says that more exist."""
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    for each in findings:
        kind = (each.code, each.severity)
        counts[kind] += 1
        if counts[kind] <= MAX_FINDINGS_OF_A_KIND:
            yield each
        elif counts[kind] == MAX_FINDINGS_OF_A_KIND + 1:
            cause = "has more findings with this code than are shown"
            yield dataclasses.replace(each, path="", cause=cause)
