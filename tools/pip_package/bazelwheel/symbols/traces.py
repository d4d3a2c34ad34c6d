"""Finds the native frames in a text, whatever else it holds."""

import codecs
import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, Literal

from bazelwheel.errors import BazelwheelError

MAX_BYTES = 64 << 20
MAX_FRAME_CHARACTERS = 16_384

_HEX = "0x(?P<address>[0-9a-fA-F]{1,16})"
_GDB = re.compile(rf"#(?P<number>\d+) +{_HEX} in (?P<symbol>[^ (]*)")
_SANITIZER = re.compile(rf"\+{_HEX}\)(?: \(BuildId: (?P<build_id>[0-9a-f]+)\))?")
_GLIBC = re.compile(rf"\((?P<symbol>[^()+ ]*)\+(?:{_HEX}|0)\) ?\[0x[0-9a-fA-F]+\]")
_GLIBC_PROGRAM = re.compile(rf"(?:\(\) ?)?\[{_HEX}\]")
_FAULTHANDLER = re.compile(rf'Binary file "(?P<path>[^"]+)", at (?P<symbol>[^+ ]*)\+{_HEX}')
_MAPPING = re.compile(r"\s*(?:0x)?([0-9a-f]{8,16})(?:-|\s+0x)[0-9a-f]{8,16}\s[^/]*(/.*)")
_C_LIBRARY = re.compile(r"(^|/)lib(c|pthread)[-.][^/]*$")


@dataclasses.dataclass(frozen=True)
class Frame:
    line: int
    place: str
    """The text that ends with the binary's path. Where the path starts is not always clear."""
    address: int
    base: Literal["file", "symbol", "process"]
    """What the address counts from."""
    symbol: str = ""
    is_return: bool = False
    """Whether the address is that of the instruction after a call."""
    build_id: str | None = None

    def paths(self) -> list[str]:
        """The longest first."""
        starts = re.finditer(r"(?<![^\s(\[\"':=])\S", self.place)
        return [self.place[start.start() :] for start in starts]


def read(stream: BinaryIO, name: object) -> list[str]:
    """Bytes that are not UTF-8 survive, and so do the line endings."""
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BazelwheelError(name, "is larger than 64 MiB", "Cut the trace out of it.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    return [line.decode(errors="surrogateescape") for line in lines]


def frames(lines: Sequence[str]) -> Iterator[Frame]:
    interrupted = False
    for number, line in enumerate(lines):
        could_be = "0x" in line and len(line) <= MAX_FRAME_CHARACTERS
        if frame := _frame(number, line.rstrip(), not interrupted) if could_be else None:
            yield frame
        interrupted = _is_signal_trampoline(line, frame)


def mappings(lines: Sequence[str]) -> dict[str, int]:
    """Each file's lowest address in gdb's tables of libraries or mappings, or /proc/PID/maps."""
    found: dict[str, int] = {}
    for line in lines:
        if match := _MAPPING.match(line[:MAX_FRAME_CHARACTERS].rstrip()):
            address = int(match[1], 16)
            found[match[2]] = min(address, found.get(match[2], address))
    return found


def _frame(number: int, line: str, is_return: bool) -> Frame | None:
    if match := _FAULTHANDLER.search(line):
        return _relative(number, match["path"], match, is_return)
    if match := _GLIBC.search(line):
        return _relative(number, line[: match.start()], match, is_return)
    if match := _SANITIZER.search(line):
        # A sanitizer has stepped back into the call already.
        address, place = int(match["address"], 16), line[: match.start()]
        return Frame(number, place, address, "file", build_id=match["build_id"])
    if (match := _GDB.search(line)) and ") from " in line:
        address, place = int(match["address"], 16), line.partition(") from ")[2]
        is_return = is_return and match["number"] != "0"
        return Frame(number, place, address, "process", match["symbol"], is_return)
    if match := _GLIBC_PROGRAM.search(line):
        return Frame(
            number, line[: match.start()], int(match["address"], 16), "file", "", is_return
        )
    return None


def _relative(number: int, place: str, match: re.Match[str], is_return: bool) -> Frame:
    address, symbol = int(match["address"] or "0", 16), match["symbol"]
    return Frame(number, place, address, "symbol" if symbol else "file", symbol, is_return)


def _is_signal_trampoline(line: str, frame: Frame | None) -> bool:
    """The frame after it was interrupted, and made no call. glibc's has no name, and is aligned."""
    if "<signal handler called>" in line or "__kernel_rt_sigreturn" in line:
        return True
    if not frame or frame.base != "file" or frame.address % 16:
        return False
    return bool(_C_LIBRARY.search(frame.place))
