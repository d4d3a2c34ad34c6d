"""Finds where a library was loaded, which gdb's backtrace does not say.

From addresses to functions and lines, by GNU addr2line.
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

_PAGE = 4096


def load_addresses(code: Code, frames: Sequence[Frame], listed: int | None) -> list[int]:
    """Every page boundary that suits all frames. The true one does, so a lone one is certain.

    `listed` is from a table of mappings: the start of the file, or in older gdb that of its code.
    """
    first = frames[0].address
    if listed is not None:
        bases = [listed, listed - code.text_address]
    else:
        bases = [
            first - address
            for span in code.ranges
            for address in span[(first - span.start) % _PAGE :: _PAGE]
        ]
    distinct = {(frame.address, frame.symbol, frame.is_return) for frame in frames}
    return [
        base
        for base in dict.fromkeys(bases)
        if base % _PAGE == 0
        and all(_suits(code, at - base, symbol, is_return) for at, symbol, is_return in distinct)
    ]


def _suits(code: Code, address: int, symbol: str, is_return: bool) -> bool:
    if not (code.follows_call(address) if is_return else code.holds(address)):
        return False
    span = code.exported.get(symbol)
    return not span or address - is_return in span


_LOCATION = re.compile(r"(?:\./)*(.*?)(?: \(discriminator \d+\))?")


class Call(NamedTuple):
    function: str
    location: str | None


def look_up(addr2line: Path, binary: Path, addresses: Collection[int]) -> dict[int, list[Call]]:
    """For each address, the inlined functions from the innermost out, then the real one."""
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
    _, *answers = re.split(r"(?m)^0x([0-9a-f]+)\n", result.stdout)
    return {
        int(address, 16): _calls(text.splitlines())
        for address, text in zip(answers[::2], answers[1::2], strict=True)
    }


def _calls(lines: list[str]) -> list[Call]:
    calls = map(Call, lines[::2], map(_location, lines[1::2]))
    return [call for call in calls if call != ("??", None)]


def _location(text: str) -> str | None:
    match = _LOCATION.fullmatch(text.removeprefix(f"{bundle_format.SOURCE_ROOT}/"))
    return match[1] if match and not match[1].endswith((":?", ":0")) else None
