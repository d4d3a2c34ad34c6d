"""Finds where a library was loaded, which gdb's backtrace does not say."""

from collections.abc import Sequence

from bazelwheel.linking.machine_code import Code
from bazelwheel.symbols.traces import Frame

_PAGE = 4096


def candidates(code: Code, frames: Sequence[Frame], listed: int | None) -> list[int]:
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
