"""Where a binary has code, for the systems whose stack traces give offsets into each file.

Such a trace does not have to be fitted to the instructions, so this reads none.
"""

from collections.abc import Mapping, Sequence


class CodeMap:
    """Implements `Code`. All addresses but `base_address` count from the start of the file."""

    def __init__(self, ranges: Sequence[range], base_address: int, starts: Mapping[str, int]):
        """`starts` has the address of each function that a trace may name."""
        self.ranges, self.base_address = ranges, base_address
        self.text_address = min((each.start for each in ranges), default=0)
        end = max((each.stop for each in ranges), default=0)
        self.exported = {name: range(start, end) for name, start in starts.items()}

    def holds(self, address: int) -> bool:
        return any(address in each for each in self.ranges)

    def follows_call(self, address: int) -> bool:
        return self.holds(address - 1)
