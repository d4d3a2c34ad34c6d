"""A wheel's METADATA and entry_points.txt, by the rules of PyPI's upload handler."""

from collections.abc import Container, Iterable, Iterator

from packaging.metadata import RawMetadata

from bazelwheel.checks.findings import Finding, error, finding
from bazelwheel.reading.wheel import MAX_METADATA_BYTES, Wheel
from bazelwheel.wheel import upload_rules


def check(wheel: Wheel) -> Iterator[Finding]:
    path = f"{wheel.dist_info}/METADATA"
    if wheel.metadata_text is None:
        yield error("metadata-invalid", path, "is absent, damaged or larger than 2 MiB")
    else:
        yield from as_findings(path, upload_rules.faults(wheel.metadata_text))
    yield from absent_licenses(path, wheel.metadata, f"{wheel.dist_info}/licenses", wheel.by_path)
    yield from _entry_points(wheel)


def absent_licenses(
    path: str, raw: RawMetadata, folder: str, files: Container[str]
) -> Iterator[Finding]:
    for name in upload_rules.license_files(raw):
        if f"{folder}/{name}" not in files:
            cause = f"names the License-File {name}, which is absent"
            yield error("license-file-missing", path, cause)


def as_findings(path: str, faults: Iterable[upload_rules.Fault]) -> Iterator[Finding]:
    return (finding(fault.code, path, fault.cause, fault.breaks) for fault in faults)


def _entry_points(wheel: Wheel) -> Iterator[Finding]:
    path = f"{wheel.dist_info}/entry_points.txt"
    if (data := wheel.read(path, MAX_METADATA_BYTES)) is not None:
        yield from as_findings(path, upload_rules.entry_point_faults(data))
    elif path in wheel.by_path and not wheel.by_path[path].fault:
        yield error("over-limit", path, "is larger than 2 MiB")
