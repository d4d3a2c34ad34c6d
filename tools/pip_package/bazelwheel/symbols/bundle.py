"""Reads symbol bundles, and unpacks what is needed of them into a scratch folder."""

import contextlib
import lzma
import os
import posixpath
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import registry
from bazelwheel.symbols import bundle_format

MAX_INDEX_BYTES = 16 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
_REMEDY = (
    f"Name the *{bundle_format.SUFFIX} that `bazelwheel build` wrote beside the wheel's folder."
)


class Bundle:
    def __init__(self, file: Path, archive: zipfile.ZipFile, scratch: Path) -> None:
        self.file, self.archive, self._scratch = file, archive, scratch
        with _blaming(file):
            if archive.getinfo(bundle_format.INDEX).file_size > MAX_INDEX_BYTES:
                raise ValueError(f"its {bundle_format.INDEX} is larger than 16 MiB")
            self.index = bundle_format.Index.parse(archive.read(bundle_format.INDEX))

    def debug_file(self, build_id: str) -> Path:
        name = bundle_format.debug_file(build_id)
        with _blaming(self.file):
            if not (self._scratch / name).exists():
                self.unpack([self.archive.getinfo(name)])
            if registry.build_id(self._scratch / name) != build_id:
                raise ValueError(f"{name} is of another build")
        return self._scratch / name

    def unpack(self, members: Sequence[zipfile.ZipInfo]) -> None:
        size = sum(member.file_size for member in members)
        if size > shutil.disk_usage(self._scratch).free:
            cause = f"unpacks to {size:,} bytes, more than {self._scratch.parent} has free"
            raise BazelwheelError(self.file, cause, "Set TMPDIR to a larger disk.")
        with _blaming(self.file):
            for member in members:  # gdb warns of a source that is newer than its binary.
                os.utime(self.archive.extract(member, self._scratch), (1, 1))


class Described(NamedTuple):
    """A binary that a bundle has the symbols of."""

    bundle: Bundle
    path: str
    build_id: str

    def is_at(self, path: str) -> bool:
        """Whether a process might have known it by that path."""
        ours, theirs = f"/{self.path}", posixpath.normpath(f"/{path}").replace("//", "/")
        return theirs.endswith(ours) or (not path.startswith("/") and ours.endswith(theirs))

    def mismatch(self, subject: object, build_id: str | None) -> BazelwheelError:
        return BazelwheelError(
            subject,
            f"has the build id {build_id or 'none'}, and {self.bundle.file} is of another build"
            f" ({self.build_id})",
            "Use the symbols that were built with that very wheel.",
        )


class Bundles(NamedTuple):
    each: Sequence[Bundle]
    folder: Path
    """Where they unpack."""

    def binaries(self) -> list[Described]:
        return [Described(one, *item) for one in self.each for item in one.index.binaries.items()]

    def unpack_all(self) -> None:
        seen: dict[str, tuple[int, Bundle]] = {}
        for bundle in self.each:
            members = [
                one for one in bundle.archive.infolist() if one.filename != bundle_format.INDEX
            ]
            for member in members:
                checksum, first = seen.setdefault(member.filename, (member.CRC, bundle))
                if checksum != member.CRC:
                    cause = f"has another {member.filename} than {first.file}"
                    raise BazelwheelError(bundle.file, cause, "Name the bundles of one build.")
            bundle.unpack(members)


@contextlib.contextmanager
def opened(files: Sequence[Path]) -> Iterator[Bundles]:
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="symbols-")))
        bundles = []
        for file in files:
            with _blaming(file):
                bundles.append(Bundle(file, stack.enter_context(zipfile.ZipFile(file)), scratch))
        yield Bundles(bundles, scratch)


@contextlib.contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except bundle_format.NewerFormatError as error:
        cause = f"has format {error}, and this release reads up to {bundle_format.FORMAT}"
        raise BazelwheelError(file, cause, "Upgrade bazelwheel.") from error
    except (*_DAMAGE, KeyError) as error:
        cause = f"is not a whole symbol bundle ({error.args[0] if error.args else 'it ends early'})"
        raise BazelwheelError(file, cause, _REMEDY) from error
