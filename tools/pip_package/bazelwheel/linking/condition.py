"""Signs that a binary is unfit to publish, even though the loader would take it."""

import re
import struct
from pathlib import Path
from typing import NamedTuple

from bazelwheel.elf import reader

_STB_GLOBAL = 1
# Instrumented code calls these, whether their run-time library is shared or linked in.
_SANITIZER_HOOK = re.compile(rb"__(?:(asan|hwasan|msan|tsan)_init\0|(ubsan)_handle_)")


class Condition(NamedTuple):
    sanitizers: frozenset[str] = frozenset()
    """Those that it was compiled with, by their short names, such as "asan"."""
    is_cut_short: bool = False
    """Whether the file ends before its table of sections does."""


def read(file: Path) -> Condition:
    with reader.open_elf(file) as elf:
        return Condition(_sanitizers(elf), _is_cut_short(elf))


def _sanitizers(elf: reader.Elf) -> frozenset[str]:
    end = elf.strings_at + max(elf.values(reader.Tag.STRSZ), default=0)
    # One search of all the names spares nearly every binary a walk through its symbols.
    if not _SANITIZER_HOOK.search(elf.data, elf.strings_at, end):
        return frozenset()
    # A weak reference only asks whether a sanitizer happens to be in the process.
    hooks = [
        _SANITIZER_HOOK.match(elf.data, elf.strings_at + offset)
        for offset, info, _ in elf.dynamic_symbols()
        if info >> 4 == _STB_GLOBAL
    ]
    return frozenset((hook[1] or hook[2]).decode() for hook in hooks if hook)


def _is_cut_short(elf: reader.Elf) -> bool:
    try:
        _ = elf.sections
    except (struct.error, ValueError):
        return True
    return False
