"""A line of a comparison, before it is written as text or as Markdown."""

from typing import NamedTuple

from bazelwheel.reports.names import Names

_SHOWN = 40


class Row(NamedTuple):
    sign: str
    """One of - + ~ > ?, or empty for a row that is only a remark."""
    name: str
    """Text from the wheel, which must not act as markup."""
    remark: str = ""
    """Text of ours."""


def of(names: Names, prefix: str = "") -> list[Row]:
    """What was lost comes first, since that is what breaks a user."""
    removed = [Row("-", prefix + name) for name in names.removed]
    return first(removed) + first([Row("+", prefix + name) for name in names.added])


def first(rows: list[Row]) -> list[Row]:
    if len(rows) <= _SHOWN:
        return rows
    return [*rows[:_SHOWN], Row("", "", f"and {len(rows) - _SHOWN:,} more")]
