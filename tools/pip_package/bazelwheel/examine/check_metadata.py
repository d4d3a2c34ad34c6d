"""Checks a wheel's file name and its dist-info folder against the rules of PyPI and of pip."""

import email.parser
import re
from collections.abc import Container, Iterable, Iterator

from packaging import utils
from packaging.metadata import RawMetadata
from packaging.version import InvalidVersion, Version

from bazelwheel.examine.findings import RawFinding, error, finding, warning
from bazelwheel.examine.opened_wheel import MAX_METADATA_BYTES, Wheel
from bazelwheel.markup import some
from bazelwheel.wheel import upload_rules

# PyPI also stores a file whose name is the wheel's with ".metadata" added, and that must fit too.
_MAX_FILE_NAME = 255 - len(".metadata")
_LINUX_PROCESSORS = "x86_64|i686|aarch64|armv7l|ppc64le|s390x"
_MACOS_PROCESSORS = "ppc|ppc64|i386|x86_64|arm64|intel|fat|fat3|fat64|universal|universal2"
# These are the platform tags that PyPI accepts in an upload.
_PYPI_PLATFORMS = re.compile(
    "|".join(
        [
            "any|win32|win_(amd64|arm64|ia64)|linux_armv[67]l",
            f"manylinux(1|2010)_(x86_64|i686)|manylinux2014_({_LINUX_PROCESSORS}|ppc64)",
            rf"(many|musl)linux_\d+_\d+_({_LINUX_PROCESSORS}|riscv64)|manylinux_\d+_\d+_ppc64",
            rf"macosx_(10_\d+|(1[1-5]|2[6-9])_0)_({_MACOS_PROCESSORS})",
            r"ios_\d+_\d+_(arm64|x86_64)_iphone(os|simulator)",
            r"android_\d+_(armeabi_v7a|arm64_v8a|x86|x86_64)|pyemscripten_\d+_\d+_wasm32",
        ]
    )
)


def check_naming(wheel: Wheel) -> Iterator[RawFinding]:
    """Checks the wheel's file name and platform tags, its dist-info folder's name, and WHEEL."""
    yield from _file_name(wheel)
    for platform in sorted({tag.platform for tag in wheel.tags}):
        # This catches a name such as "...-any (1).whl", which a browser gives a second download.
        if not re.fullmatch(r"\w+", platform):
            yield error("filename", "", f"has the malformed platform tag {platform!r} in its name")
        elif not _PYPI_PLATFORMS.fullmatch(platform):
            yield error("platform-refused", "", f"has the tag {platform}, which PyPI refuses")
    if wheel.dist_info_folders != [wheel.expected_dist_info]:
        found = some(wheel.dist_info_folders) or "no dist-info folder"
        yield error("dist-info", "", f"has {found}, but must have only {wheel.expected_dist_info}")
    yield from _wheel_file(wheel)


def check_core_metadata(wheel: Wheel) -> Iterator[RawFinding]:
    """Checks METADATA, the licence files that it names, and entry_points.txt."""
    path = f"{wheel.dist_info}/METADATA"
    if wheel.metadata_text is None:
        yield error("metadata-invalid", path, "is absent, damaged or larger than 2 MiB")
    else:
        yield from as_findings(path, upload_rules.faults(wheel.metadata_text))
    yield from check_license_files(
        path, wheel.metadata, f"{wheel.dist_info}/licenses", wheel.by_path
    )
    yield from _entry_points(wheel)


def check_license_files(
    path: str, raw: RawMetadata, folder: str, files: Container[str]
) -> Iterator[RawFinding]:
    """Finds each License-File that the metadata at `path` names and that `folder` lacks."""
    for name in upload_rules.license_files(raw):
        if f"{folder}/{name}" not in files:
            cause = f"names the License-File {name}, which is absent"
            yield error("license-file-missing", path, cause)


def as_findings(path: str, faults: Iterable[upload_rules.Fault]) -> Iterator[RawFinding]:
    """Turns the faults that `upload_rules` found in the file at `path` into findings."""
    return (finding(fault.code, path, fault.cause, fault.breaks) for fault in faults)


def _file_name(wheel: Wheel) -> Iterator[RawFinding]:
    try:
        _, version, _, _ = utils.parse_wheel_filename(wheel.path.name)
    except ValueError as problem:
        yield error("filename", "", f"has a malformed name ({problem})")
        return
    if len(wheel.path.name.encode(errors="replace")) > _MAX_FILE_NAME:
        yield error("filename", "", f"has a name of more than {_MAX_FILE_NAME} bytes")
    written = wheel.path.name.partition("-")[0]
    normal = utils.canonicalize_name(wheel.metadata.get("name", written)).replace("-", "_")
    if written != normal:
        yield error("filename", "", f"has a name that begins with {written} instead of {normal}")
    try:
        declared = Version(wheel.metadata.get("version", str(version)))
    except (InvalidVersion, ValueError):
        return  # `check_core_metadata` reports a malformed version.
    if declared != version:
        cause = f"has version {version} in its name, but {declared} in its metadata"
        yield error("filename", "", cause)


def _wheel_file(wheel: Wheel) -> Iterator[RawFinding]:
    path = f"{wheel.dist_info}/WHEEL"
    if (data := wheel.read(path, MAX_METADATA_BYTES)) is None:
        yield error("wheel-file", path, "is absent, damaged or larger than 2 MiB")
        return
    headers = email.parser.HeaderParser().parsestr(data.decode(errors="replace"))
    version = str(headers.get("Wheel-Version", "none")).strip()
    if not re.fullmatch(r"1\.\d+", version):
        yield error("wheel-file", path, f"has Wheel-Version {version}, and pip takes only 1.x")
    listed = {str(tag).strip() for tag in headers.get_all("Tag", ())}
    if wheel.tags and listed != set(map(str, wheel.tags)):
        cause = (
            f"has the tags {some(listed) or 'none'}, which differ from those in the wheel's name"
        )
        yield warning("wheel-file", path, cause)


def _entry_points(wheel: Wheel) -> Iterator[RawFinding]:
    path = f"{wheel.dist_info}/entry_points.txt"
    if (data := wheel.read(path, MAX_METADATA_BYTES)) is not None:
        yield from as_findings(path, upload_rules.entry_point_faults(data))
    elif path in wheel.by_path and not wheel.by_path[path].fault:
        yield error("over-limit", path, "is larger than 2 MiB")
