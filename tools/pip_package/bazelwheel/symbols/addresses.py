"""Translates the addresses in stack frames: first to addresses in a binary, then to source lines.

The second step is done by addr2line, which is GNU's or LLVM's.
"""

import re
import subprocess
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.native.platform import Code
from bazelwheel.symbols import bundle_format
from bazelwheel.symbols.traces import Frame

# A binary is loaded at the start of a memory page, and every page size is a multiple of this.
_PAGE_SIZE = 4096
# This matches addr2line's "FILE:LINE", and leaves out the noise that may surround it.
_LOCATION = re.compile(r"(?:\./)*(.*?)(?: \(discriminator \d+\))?")


class Call(NamedTuple):
    """A function that was running at an address."""

    function: str
    location: str | None
    """The source line as "FILE:LINE", or None if the debug info does not have it."""


def possible_load_addresses(code: Code, frames: Sequence[Frame], listed: int | None) -> list[int]:
    """Returns each address at which the binary could have been loaded, given its frames.

    gdb's backtrace has absolute addresses, and does not say where a library was loaded. The true
    address is always in the result, so a result with one address is certain.

    `listed` is the address that the trace's table of libraries gives, if it has one. That is the
    start of the file or, in older versions of gdb, the start of its code.
    """
    if listed is not None:
        candidates = [listed, listed - code.text_address]
    else:
        # The first frame must lie in the code, and loading keeps its offset within a page.
        first = frames[0].address
        candidates = [
            first - address
            for span in code.ranges
            for address in span[(first - span.start) % _PAGE_SIZE :: _PAGE_SIZE]
        ]
    distinct = {(frame.address, frame.symbol, frame.is_return) for frame in frames}
    return [
        candidate
        for candidate in dict.fromkeys(candidates)
        if candidate % _PAGE_SIZE == 0
        and all(
            _could_be_frame(code, address - candidate, symbol, is_return)
            for address, symbol, is_return in distinct
        )
    ]


def _could_be_frame(code: Code, address: int, symbol: str, is_return: bool) -> bool:
    if not (code.follows_call(address) if is_return else code.holds(address)):
        return False
    function = code.exported.get(symbol)
    # If a function ends with a call, the return address lies just past its end.
    instruction = address - 1 if is_return else address
    return not function or instruction in function


def look_up(addr2line: Path, binary: Path, addresses: Collection[int]) -> dict[int, list[Call]]:
    """Returns the functions that were running at each address of the binary.

    Each list starts with the innermost inlined function, and ends with the one that is not inlined.
    """
    options = ["--addresses", "--functions", "--inlines", "--demangle", f"--exe={binary}"]
    result = subprocess.run(
        [addr2line, *options],
        input="".join(f"{address:#x}\n" for address in addresses),
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
    )
    if result.returncode:
        cause = f"addr2line failed: {result.stderr.strip()}"
        raise BazelwheelError(binary.name, cause, "Fetch or build the symbol bundle again.")
    # addr2line prints each address on a line of its own, followed by the answer for that address.
    _, *pieces = re.split(r"(?m)^0x([0-9a-f]+)\n", result.stdout)
    return {
        int(address, 16): _parse_calls(answer.splitlines())
        for address, answer in zip(pieces[::2], pieces[1::2], strict=True)
    }


def _parse_calls(lines: list[str]) -> list[Call]:
    """Parses pairs of lines, each with a function and its location. "??" stands for unknown."""
    calls = map(Call, lines[::2], map(_parse_location, lines[1::2]))
    return [call for call in calls if call != Call("??", None)]


def _parse_location(text: str) -> str | None:
    match = _LOCATION.fullmatch(text.removeprefix(f"{bundle_format.SOURCE_ROOT}/"))
    return match[1] if match and not match[1].endswith((":?", ":0")) else None
