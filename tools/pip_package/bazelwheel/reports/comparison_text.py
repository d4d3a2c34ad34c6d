"""A comparison for people to read. The JSON has every item."""

from collections.abc import Iterator, Sequence

from bazelwheel import markup
from bazelwheel.reports.comparison import Comparison, FileChange, Names

_SHOWN = 40
_WORDS = {"+": "Added", "-": "Removed", "~": "Changed", "?": "Not compared:"}

_Row = tuple[str, str, str]
"""A sign, a name from the wheel, and a remark of ours."""


def text(comparison: Comparison) -> str:
    lines = [f"{comparison.old.wheel} -> {comparison.new.wheel}", _sizes(comparison)]
    for title, subject, rows in _sections(comparison):
        lines += ["", f"{title} {subject}".rstrip()]
        lines += [f"  {sign} {name}{remark}" for sign, name, remark in rows[:_SHOWN]]
        lines += [f"  and {len(rows) - _SHOWN:,} more"] * (len(rows) > _SHOWN)
    return "".join(f"{markup.plain(line)}\n" for line in lines)


def markdown(comparison: Comparison) -> str:
    names = f"{markup.code(comparison.old.wheel)} → {markup.code(comparison.new.wheel)}"
    lines = [names, "", _sizes(comparison)]
    for title, subject, rows in _sections(comparison):
        lines += ["", f"#### {title} {markup.code(subject) if subject else ''}".rstrip(), ""]
        for sign, name, remark in rows[:_SHOWN]:
            lines.append(f"- {_WORDS[sign]} {markup.code(name)}{remark}")
        lines += [f"- and {len(rows) - _SHOWN:,} more"] * (len(rows) > _SHOWN)
    return "".join(f"{line}\n" for line in lines)


def _sizes(comparison: Comparison) -> str:
    old, new = comparison.old, comparison.new
    installed = _change(old.installed_size, new.installed_size)
    same = "" if any(_sections(comparison)) else " No file differs."
    return f"Size: {_change(old.size, new.size)}. Installed: {installed}.{same}"


def _change(old: int, new: int) -> str:
    growth = f"{'+' if new >= old else ''}{markup.size(new - old)}"
    return f"{markup.size(old)} to {markup.size(new)} ({growth})"


def _sections(comparison: Comparison) -> Iterator[tuple[str, str, Sequence[_Row]]]:
    changed = [("~", text, "") for text in comparison.api.changed]
    unread = [("?", path, ", which this Python cannot parse") for path in comparison.api.unread]
    sections = [
        ("Tags", "", _rows(comparison.tags)),
        ("Requirements", "", _rows(comparison.requirements)),
        ("Python API", "", changed + _rows(comparison.api) + unread * bool(comparison.files)),
        *(("Symbols of", path, _rows(names)) for path, names in comparison.symbols.items()),
        ("Files", "", [_file_row(file) for file in comparison.files]),
    ]
    return (section for section in sections if section[2])


def _rows(names: Names) -> list[_Row]:
    return [("-", name, "") for name in names.removed] + [("+", name, "") for name in names.added]


def _file_row(file: FileChange) -> _Row:
    if file.old_size is None or file.new_size is None:
        return (
            "+" if file.old_size is None else "-",
            file.path,
            f", {markup.size(abs(file.growth))}",
        )
    return "~", file.path, f", {_change(file.old_size, file.new_size)}"
