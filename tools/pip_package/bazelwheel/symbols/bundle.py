"""Opens symbol bundles, and unpacks the files that are needed into a temporary folder."""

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
# Reading a damaged or incomplete zip file can raise any of these.
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    KeyError,
    RuntimeError,
    ValueError,
)


class Bundle:
    """One open symbol bundle, which unpacks into the folder `scratch`."""

    def __init__(self, file: Path, archive: zipfile.ZipFile, scratch: Path) -> None:
        self.file, self.archive, self._scratch = file, archive, scratch
        with _reporting_damage(file):
            if archive.getinfo(bundle_format.INDEX).file_size > MAX_INDEX_BYTES:
                raise ValueError(f"its {bundle_format.INDEX} is larger than 16 MiB")
            self.index = bundle_format.Index.parse(archive.read(bundle_format.INDEX))

    def debug_file(self, build_id: str) -> Path:
        """Unpacks the unstripped binary with that build id, and returns its path."""
        name = bundle_format.debug_file(build_id)
        with _reporting_damage(self.file):
            if not (self._scratch / name).exists():
                self.unpack([self.archive.getinfo(name)])
            if registry.build_id(self._scratch / name) != build_id:
                raise ValueError(f"{name} does not have the build id that its name says")
        return self._scratch / name

    def unpack(self, members: Sequence[zipfile.ZipInfo]) -> None:
        """Unpacks these files, after checking that the disk has room for them."""
        size = sum(member.file_size for member in members)
        if size > shutil.disk_usage(self._scratch).free:
            cause = f"unpacks to {size:,} bytes, more than {self._scratch.parent} has free"
            raise BazelwheelError(self.file, cause, "Set TMPDIR to a folder on a larger disk.")
        with _reporting_damage(self.file):
            for member in members:
                # All files get one old time, because gdb warns of a source newer than its binary.
                os.utime(self.archive.extract(member, self._scratch), (1, 1))


class BundledBinary(NamedTuple):
    """A binary of a wheel, for which a bundle has the symbols."""

    bundle: Bundle
    path: str
    """Its path in the wheel."""
    build_id: str

    def could_be_at(self, path: str) -> bool:
        """Returns whether a path from a stack trace could be this binary once it is installed."""
        in_wheel = f"/{self.path}"
        in_trace = posixpath.normpath(f"/{path}").replace("//", "/")
        # A relative path may start inside the package, and then is shorter than the wheel's.
        is_relative = not path.startswith("/")
        return in_trace.endswith(in_wheel) or (is_relative and in_wheel.endswith(in_trace))

    def mismatch_error(self, subject: object, build_id: str | None) -> BazelwheelError:
        """Returns the error for a file that has this binary's path, but another build id."""
        return BazelwheelError(
            subject,
            f"has the build id {build_id or 'none'}, and {self.bundle.file} is of another build"
            f" ({self.build_id})",
            "Use the symbol bundle that was built together with the installed wheel.",
        )


class OpenBundles(NamedTuple):
    """All the bundles that the user named."""

    bundles: Sequence[Bundle]
    folder: Path
    """The temporary folder that they all unpack into."""

    def binaries(self) -> list[BundledBinary]:
        """Returns every binary that one of the bundles has symbols for."""
        return [
            BundledBinary(bundle, path, build_id)
            for bundle in self.bundles
            for path, build_id in bundle.index.binaries.items()
        ]

    def unpack_all(self) -> None:
        """Unpacks every bundle. Raises if two of them have different files at the same path."""
        seen: dict[str, tuple[int, Bundle]] = {}
        for bundle in self.bundles:
            members = [
                each for each in bundle.archive.infolist() if each.filename != bundle_format.INDEX
            ]
            for member in members:
                checksum, first = seen.setdefault(member.filename, (member.CRC, bundle))
                if checksum != member.CRC:
                    cause = f"has a different version of {member.filename} than {first.file}"
                    remedy = "Name only bundles that were built from the same sources."
                    raise BazelwheelError(bundle.file, cause, remedy)
            bundle.unpack(members)


@contextlib.contextmanager
def opened(files: Sequence[Path]) -> Iterator[OpenBundles]:
    """Opens the bundles. Whatever was unpacked from them is deleted when the block ends."""
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="symbols-")))
        bundles = []
        for file in files:
            with _reporting_damage(file):
                bundles.append(Bundle(file, stack.enter_context(zipfile.ZipFile(file)), scratch))
        yield OpenBundles(bundles, scratch)


@contextlib.contextmanager
def _reporting_damage(file: Path) -> Iterator[None]:
    """Turns a failure to read a bundle into an error that names the bundle."""
    try:
        yield
    except bundle_format.NewerFormatError as error:
        cause = f"has format {error}, and this bazelwheel reads up to format {bundle_format.FORMAT}"
        raise BazelwheelError(file, cause, "Upgrade bazelwheel.") from error
    except _DAMAGE_ERRORS as error:
        cause = f"is not a whole symbol bundle ({error.args[0] if error.args else 'it ends early'})"
        remedy = (
            f"Name the *{bundle_format.SUFFIX} that `bazelwheel build` wrote beside the wheel's"
            " folder."
        )
        raise BazelwheelError(file, cause, remedy) from error
