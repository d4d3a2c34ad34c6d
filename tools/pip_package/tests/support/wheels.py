import contextlib
import dataclasses
import email
import importlib.metadata
import io
import json
import shutil
import struct
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from elftools.elf.elffile import ELFFile
from installer.sources import WheelFile
from packaging.metadata import Metadata
from packaging.utils import parse_wheel_filename

from bazelwheel.examine import checks
from support.commands import PROVISIONER, module, run

_SBOM_SCHEMA = JsonStrictValidator(SchemaVersion.V1_6)


@dataclasses.dataclass
class Wheel:
    path: Path
    log: str = ""

    @property
    def names(self):
        with zipfile.ZipFile(self.path) as archive:
            return archive.namelist()

    @property
    def payload(self):
        return [name for name in self.names if ".dist-info/" not in name]

    @property
    def symbols(self):
        return Path(f"{self.path.parent}-symbols", f"{self.path.stem}.symbols.zip")

    @property
    def tags(self):
        return self.path.stem.split("-", 2)[2]

    def read(self, name):
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(name)

    def dist_info(self, name):
        return self.read("{}-{}.dist-info/".format(*self.path.name.split("-")) + name).decode()

    def headers(self, name):
        return email.message_from_string(self.dist_info(name))

    def elf(self, name):
        return ELFFile(io.BytesIO(self.read(name)))

    def search_path(self, name):
        return search_path(self.elf(name))

    def binaries(self):
        with zipfile.ZipFile(self.path) as archive:
            return [name for name in self.payload if archive.open(name).read(4) == b"\x7fELF"]


def dynamic(elf, kind):
    segments = elf.iter_segments("PT_DYNAMIC")
    tags = (tag for segment in segments for tag in segment.iter_tags(f"DT_{kind.upper()}"))
    return [getattr(tag, kind) for tag in tags]


def search_path(elf):
    paths = dynamic(elf, "rpath") + dynamic(elf, "runpath")
    return [entry for path in paths for entry in path.split(":")]


def check_zip_layout(path):
    """PyPI's demands: local headers that match the directory, and nothing between entries."""
    with zipfile.ZipFile(path) as archive, open(path, "rb") as file:
        assert not archive.comment
        for info in archive.infolist():
            assert file.tell() == info.header_offset
            magic, flags, method, crc, *sizes, name_size, extra_size = struct.unpack(
                "<4s2x2H4x3I2H", file.read(30)
            )
            assert file.read(name_size).decode() == info.filename
            if extra := file.read(extra_size):
                assert sizes == [0xFFFFFFFF] * 2
                sizes = reversed(struct.unpack("<4x2Q", extra))
            assert (magic, flags, method) == (b"PK\3\4", info.flag_bits, info.compress_type)
            assert (crc, *sizes) == (info.CRC, info.compress_size, info.file_size)
            assert not flags & 8, "a data descriptor"
            assert not info.comment
            file.seek(info.compress_size, io.SEEK_CUR)
        assert file.tell() == archive.start_dir


def _run_here(program, *arguments):
    """Runs a tool in this process and returns its output. Importing it takes most of its time."""
    (script,) = importlib.metadata.entry_points(group="console_scripts", name=program)
    with (
        mock.patch.object(sys, "argv", [program, *map(str, arguments)]),
        contextlib.redirect_stdout(io.StringIO()) as output,
    ):
        status = script.load()()
    assert not status, output.getvalue()
    return output.getvalue()


def judge(wheel, excludes_libraries=False, has_readme=True):
    """What holds for every wheel, in the opinion of other people's tools and of `check`."""
    check_zip_layout(wheel.path)
    with WheelFile.open(wheel.path) as source:
        source.validate_record()
    with tempfile.TemporaryDirectory() as folder:
        _run_here("wheel", "unpack", "--dest", folder, wheel.path)
    _run_here("twine", "check", *(["--strict"] if has_readme else []), wheel.path)
    assert not _SBOM_SCHEMA.validate_str(wheel.dist_info("sboms/bazelwheel.cdx.json"))
    Metadata.from_email(wheel.dist_info("METADATA"))
    tags = parse_wheel_filename(wheel.path.name)[3]
    assert wheel.headers("WHEEL").get_all("Tag") == sorted(map(str, tags))
    faults = [
        finding
        for finding in checks.check(wheel.path, checks.Options())
        if finding.severity == "error" or finding.code in ("library-missing", "search-path")
    ]
    assert {finding.code for finding in faults} <= {"requirement-url", "version-local"}, faults

    binaries = wheel.binaries()
    for name in binaries:
        for entry in wheel.search_path(name):
            assert entry.startswith("$ORIGIN"), name
            assert "_solib" not in entry, name
            assert ".runfiles" not in entry, name
    if binaries and not excludes_libraries:
        # auditwheel remembers what it found at a path, and tests write many wheels to one.
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copy(wheel.path, folder)
            printed = _run_here("auditwheel", "show", "--json", copy)
        # twine has sent all logging to stdout, so a warning may come first.
        verdict = json.loads(printed[printed.index("{") :])
        assert verdict["overall_tag"] in {tag.platform for tag in tags}


def built(result, **expectations):
    """The wheels that `bazelwheel build` printed, each judged."""
    wheels = [Wheel(Path(line), result.stderr) for line in result.stdout.splitlines()]
    for wheel in wheels:
        judge(wheel, **expectations)
    return wheels


def provisioned_python(version):
    return PROVISIONER.host_python(version) / "bin" / f"python{version}"


class Environment:
    """A new virtual environment, far from any build tree."""

    def __init__(self, folder, python=sys.executable):
        run(python, "-m", "venv", "--without-pip", folder)
        self.folder = folder
        self.python = folder / "bin" / "python"

    @property
    def site_packages(self):
        return next(self.folder.glob("lib/python3*/site-packages"))

    def pip(self, *arguments, **options):
        return module("pip", "--python", self.python, *arguments, **options)

    def uv_install(self, *arguments):
        module("uv", "pip", "install", "--python", self.python, *arguments)

    def install(self, *wheels):
        self.uv_install("--no-index", "--no-deps", "--no-cache", *(each.path for each in wheels))
        return self

    def output(self, code, env=None):
        return run(self.python, "-I", "-c", code, cwd=self.folder, env=env).stdout.strip()
