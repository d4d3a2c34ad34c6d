"""Finds the frames of native stack traces in a text, such as a log that holds other output too."""

import bisect
import codecs
import collections
import dataclasses
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO, Literal

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import library_names

MAX_BYTES = 64 << 20
MAX_FRAME_CHARACTERS = 16_384

_HEX = "0x(?P<address>[0-9a-fA-F]{1,16})"
# gdb prints: #3  0x00007f0000001234 in work () from /site/lib.so
_GDB = re.compile(rf"#(?P<number>\d+) +{_HEX} in (?P<symbol>[^ (]*)")
# A sanitizer prints: #4 0x7f0000001234 in work (/site/lib.so+0x1234) (BuildId: abcd)
_SANITIZER = re.compile(rf"\+{_HEX}\)(?: \(BuildId: (?P<build_id>[0-9a-f]+)\))?")
# backtrace_symbols prints: /site/lib.so(work+0x34) [0x7f0000001234]
_BACKTRACE = re.compile(rf"\((?P<symbol>[^()+ ]*)\+(?:{_HEX}|0)\) ?\[0x[0-9a-fA-F]+\]")
# For a program that is loaded at a fixed address, it prints: /site/program() [0x401234]
_BACKTRACE_OF_PROGRAM = re.compile(rf"(?:\(\) ?)?\[{_HEX}\]")
# Python's faulthandler prints: Binary file "/site/lib.so", at work+0x34 [0x7f0000001234]
_FAULTHANDLER = re.compile(rf'Binary file "(?P<path>[^"]+)", at (?P<symbol>[^+ ]*)\+{_HEX}')
# macOS prints: 3   lib.dylib   0x0000000104f3a1c4 0x104f38000 + 8644
# or, where it knows a name: 3   lib.dylib   0x0000000104f3a1c4 work + 52
_MACOS = re.compile(
    rf"(?<![^\s\]])(?P<number>\d{{1,6}}) ++(?P<image>\S[^\t]{{0,255}}?)[ \t]++{_HEX} "
)
_MACOS_OFFSET = re.compile(r"(?P<symbol>\S.*?) \+ (?P<offset>\d{1,12})\b")
# Its crash report lists: 0x104f38000 - 0x104f3bfff +lib.dylib (0) <UUID> /site/lib.dylib
_MACOS_IMAGE = re.compile(
    r"\s*0x([0-9a-f]{1,16}) - +0x[0-9a-f]+ +\+?(\S.{0,255}?) +\([^<]{0,99}<([0-9a-fA-F-]{36})>"
)
# Wine prints: =>0 0x00000002e9e21388 in library (+0x1388) (0x000000000021f8e0)
_WINE = re.compile(rf" in (?P<module>[^()]{{1,255}}) \(\+{_HEX}\)")
# Debuggers and crash handlers for Windows print: library+0x1388, or library!work+0x34
_WINDOWS = re.compile(
    rf"(?<![\w.+-])(?P<module>\w[\w.+-]{{0,255}})(?:!(?P<symbol>\w+))? ?\+ ?{_HEX}"
)
_WINE_NAME_LENGTH = 31
# A row in a table of loaded files starts with two addresses and ends with a path.
_MAPPING = re.compile(r"\s*(?:0x)?([0-9a-f]{8,16})(?:-|\s+0x)[0-9a-f]{8,16}\s[^/]*(/.*)")
# A path can start at the beginning of the text, or after a space, bracket, quote, colon or "=".
_PATH_START = re.compile(r"(?<![^\s(\[\"':=])\S")


@dataclasses.dataclass(frozen=True)
class Frame:
    """One frame of a stack trace."""

    line_index: int
    """The line of the text that it is on, counted from 0."""
    path_text: str
    """Text that ends with the binary's path, and may start with something like a log prefix."""
    address: int
    relative_to: Literal["file", "symbol", "process"]
    """Whether `address` counts from the start of the binary or of `symbol`, or is absolute."""
    symbol: str = ""
    is_return: bool = False
    """Whether `address` is a return address, which is that of the instruction after a call."""
    build_id: str | None = None
    is_module_name: bool = False
    """Whether `path_text` is only the name that Windows knows the binary by. See `names_module`."""

    def possible_paths(self) -> list[str]:
        """Returns each ending of `path_text` that could be the binary's path, the longest first."""
        return [self.path_text[start.start() :] for start in _PATH_START.finditer(self.path_text)]


def read(stream: BinaryIO, name: object) -> list[str]:
    """Reads the lines of a trace in UTF-8 or UTF-16. Errors call it `name`.

    Line endings and bytes that are not UTF-8 are kept, so the lines can be written back unchanged.
    """
    data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        remedy = "Copy only the stack trace into a file, and name that file."
        raise BazelwheelError(name, "is larger than 64 MiB", remedy)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    return [line.decode(errors="surrogateescape") for line in lines]


def frames(lines: Sequence[str]) -> Iterator[Frame]:
    """Yields a frame for each line that has one of the known formats."""
    # A function that a signal interrupted has made no call, so its address is no return address.
    was_interrupted, images = False, _macos_images(lines)
    frame = None
    for index, line in enumerate(lines):
        is_first, frame = not frame, None
        if "0x" in line and len(line) <= MAX_FRAME_CHARACTERS:
            frame = (
                _parse_frame(index, line.rstrip(), is_return=not was_interrupted)
                or _parse_macos_frame(index, line, images)
                or _parse_windows_frame(index, line, is_return=not is_first)
            )
        if frame:
            yield frame
        was_interrupted = _is_signal_trampoline(line, frame)


def names_module(name: str, path: str) -> bool:
    """Returns whether a trace from Windows may call the binary at that path by this name.

    Debuggers ignore case and leave the suffix out. WinDbg writes "_" for other characters than
    letters and digits, and Wine cuts a long name short.
    """
    file = posixpath.basename(path).lower()
    if not file.endswith((".dll", ".exe", ".pyd")):
        return False
    forms = (file, file[:-4], file[:_WINE_NAME_LENGTH], file[:-4][:_WINE_NAME_LENGTH])
    return re.sub(r"\W", "_", name.lower()) in {re.sub(r"\W", "_", each) for each in forms}


def mappings(lines: Sequence[str]) -> dict[str, int]:
    """Returns the lowest address of each file that the text lists as loaded, by the file's path.

    It reads gdb's `info sharedlibrary` and `info proc mappings`, and copies of /proc/PID/maps.
    """
    found: dict[str, int] = {}
    for line in lines:
        if match := _MAPPING.match(line[:MAX_FRAME_CHARACTERS].rstrip()):
            address, path = int(match[1], 16), match[2]
            found[path] = min(address, found.get(path, address))
    return found


def _parse_frame(index: int, line: str, is_return: bool) -> Frame | None:
    if match := _FAULTHANDLER.search(line):
        return _frame_with_offset(index, match["path"], match, is_return)
    if match := _BACKTRACE.search(line):
        return _frame_with_offset(index, line[: match.start()], match, is_return)
    if (match := _SANITIZER.search(line)) and not _WINE.search(line):
        # A sanitizer prints an address inside the call instruction, and not the return address.
        address, path_text = int(match["address"], 16), line[: match.start()]
        return Frame(index, path_text, address, "file", build_id=match["build_id"])
    if (match := _GDB.search(line)) and ") from " in line:
        address, path_text = int(match["address"], 16), line.partition(") from ")[2]
        # Frame 0 is the one that was running, so it has made no call either.
        is_return = is_return and match["number"] != "0"
        return Frame(index, path_text, address, "process", match["symbol"], is_return)
    if match := _BACKTRACE_OF_PROGRAM.search(line):
        address, path_text = int(match["address"], 16), line[: match.start()]
        return Frame(index, path_text, address, "file", is_return=is_return)
    return None


def _macos_images(lines: Sequence[str]) -> dict[str, list[tuple[int, str]]]:
    """Returns the address and build id of the binaries of each name in a crash report, in order."""
    found = collections.defaultdict(list)
    for match in filter(None, (_MACOS_IMAGE.match(line) for line in lines if "<" in line)):
        found[match[2]].append((int(match[1], 16), match[3].replace("-", "").lower()))
    return {name: sorted(images) for name, images in found.items()}


def _parse_macos_frame(
    index: int, line: str, images: Mapping[str, Sequence[tuple[int, str]]]
) -> Frame | None:
    match = _MACOS.search(line) if " + " in line else None
    if not (match and (rest := _MACOS_OFFSET.match(line, match.end()))):
        return None
    image, address, is_return = match["image"], int(match["address"], 16), match["number"] != "0"
    if below := bisect.bisect(images.get(image, ()), address, key=lambda each: each[0]):
        start, build_id = images[image][below - 1]
        return Frame(index, image, address - start, "file", "", is_return, build_id)
    if rest["symbol"].startswith("0x") or rest["symbol"] == image:
        return Frame(index, image, int(rest["offset"]), "file", is_return=is_return)
    return Frame(index, image, int(rest["offset"]), "symbol", rest["symbol"], is_return)


def _parse_windows_frame(index: int, line: str, is_return: bool) -> Frame | None:
    if not (match := _WINE.search(line) or _WINDOWS.search(line)):
        return None
    symbol = match.groupdict().get("symbol") or ""
    is_return = is_return and not line.lstrip().startswith("=>")
    start: Literal["file", "symbol"] = "symbol" if symbol else "file"
    address = int(match["address"], 16)
    return Frame(index, match["module"], address, start, symbol, is_return, is_module_name=True)


def _frame_with_offset(index: int, path_text: str, match: re.Match[str], is_return: bool) -> Frame:
    """Makes a frame from "SYMBOL+OFFSET". With no symbol, the offset is one into the binary."""
    offset, symbol = int(match["address"] or "0", 16), match["symbol"]
    return Frame(index, path_text, offset, "symbol" if symbol else "file", symbol, is_return)


def _is_signal_trampoline(line: str, frame: Frame | None) -> bool:
    """Returns whether the line is the frame between a signal handler and the interrupted code."""
    if "<signal handler called>" in line or "__kernel_rt_sigreturn" in line:
        return True
    # Otherwise that frame shows as an address in the C library that is aligned and has no name.
    if not frame or frame.relative_to != "file" or frame.address % 16:
        return False
    return library_names.is_c_library(frame.path_text)
