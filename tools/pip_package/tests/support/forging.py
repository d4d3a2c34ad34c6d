"""Writes wheels and sdists directly, with whatever faults a test wants, and checks them."""

import base64
import functools
import hashlib
import io
import tarfile
import tempfile
import warnings
import zipfile
from pathlib import Path

from bazelwheel.examine import checks
from support.commands import compile_c

NATIVE = "cp311-cp311-manylinux_2_28_x86_64"
INFO = "demo-1.0.dist-info"


def forge(folder, files=(), tag="py3-none-any", metadata="", version="1.0", after=(), name=None):
    """Writes a valid wheel of the project `demo` into `folder`, and returns its path.

    `files` maps paths to contents, and None removes a default file. `after` does the same once
    RECORD has been written, so that RECORD is wrong. `metadata` is appended to METADATA.
    """
    info = f"demo-{version}.dist-info"
    contents = {
        "demo/__init__.py": "",
        f"{info}/METADATA": f"Metadata-Version: 2.4\nName: demo\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
        **dict(files),
    }
    contents = {path: _bytes(data) for path, data in contents.items() if data is not None}
    rows = [f'"{path}",sha256={_hash(data)},{len(data)}\n' for path, data in contents.items()]
    contents[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"])
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / (name or f"demo-{version}-{tag}.whl")
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in (contents | dict(after)).items():
            if data is not None:
                archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return wheel


def forge_sdist(folder, files=(), metadata="", name="demo-1.0.tar.gz", entries=()):
    """Writes a valid sdist as `forge` writes a wheel, and returns its path.

    `entries` are further tar headers of any kind, which are written with no data after them.
    """
    contents = {
        "demo-1.0/PKG-INFO": f"Metadata-Version: 2.4\nName: Demo\nVersion: 1.0\n{metadata}",
        "demo-1.0/pyproject.toml": "",
        **dict(files),
    }
    with tarfile.open(folder / name, "w:gz") as archive:
        for path, data in contents.items():
            if data is not None:
                info = tarfile.TarInfo(path)
                info.size = len(_bytes(data))
                archive.addfile(info, io.BytesIO(_bytes(data)))
        for entry in entries:
            archive.fileobj.write(entry.tobuf())
    return folder / name


def append(wheel, entry, data="", **options):
    """Adds an entry to a wheel without updating RECORD, and returns the wheel."""
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr(entry, data, **options)
    return wheel


def findings(wheel, **options):
    """Checks a wheel or sdist, with the fields of `checks.Options` as keywords."""
    return checks.check(wheel, checks.Options(**options))


def verdicts(wheel, **options):
    """Returns the severity and code of each finding, as in "error tag-any"."""
    return {f"{finding.severity} {finding.code}" for finding in findings(wheel, **options)}


@functools.cache
def library(source="int f() { return 1; }", *flags, soname="libx.so", needs=()):
    """Returns the bytes of a shared library, compiled from C, that links to those in `needs`."""
    with tempfile.TemporaryDirectory() as scratch:
        stand_ins = [Path(scratch, name) for name in needs]
        for file in stand_ins:
            file.write_bytes(library("", soname=file.name))
        options = ["-shared", f"-Wl,-soname,{soname}", "-Wl,--no-as-needed", *stand_ins, *flags]
        return compile_c(Path(scratch, "out"), source, *options).read_bytes()


def extension(*flags, source="", **options):
    """Returns the bytes of an extension module `_core` that Python can really import."""
    definition = """
        void *PyModuleDef_Init(void *);
        static struct { long head[5]; const char *name, *rest[7]; } module = {{1}, "_core"};
        void *PyInit__core(void) { return PyModuleDef_Init(&module); }
    """
    return library(definition + source, *flags, soname="_core.so", **options)


def _bytes(data):
    return data.encode() if isinstance(data, str) else data


def _hash(data):
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
