"""From addresses to functions and lines, by GNU addr2line."""

import re
import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from bazelwheel.errors import BazelwheelError
from bazelwheel.symbols import layout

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
    match = _LOCATION.fullmatch(text.removeprefix(f"{layout.SOURCE_ROOT}/"))
    return match[1] if match and not match[1].endswith((":?", ":0")) else None
