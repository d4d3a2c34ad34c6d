"""A comparison for people to read, with what can break a user first. The JSON has every item."""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bazelwheel import markup
from bazelwheel.examine import diff_files, diff_rows
from bazelwheel.examine.diff import Comparison
from bazelwheel.examine.diff_files import Names
from bazelwheel.examine.diff_rows import Row

_WORDS = {"+": "Added", "-": "Removed", "~": "Changed", ">": "Moved", "?": "Not compared:"}
_IN_TESTS = re.compile(r"(^|\.)tests\.")
_MAX_NAME = 240
_MAX_NAMESAKES = 3


class _Section(NamedTuple):
    title: str
    rows: Sequence[Row]
    subject: str = ""


def text(comparison: Comparison) -> str:
    lines = [f"{comparison.old.wheel} -> {comparison.new.wheel}", _sizes(comparison)]
    for title, listed, subject in _sections(comparison):
        lines += ["", f"{title} {subject}".rstrip()]
        for sign, name, remark in listed:
            lines.append(f"  {sign} {_shortened(name)}{remark}" if sign else f"  {remark}")
    return "".join(f"{markup.plain(line)}\n" for line in lines)


def markdown(comparison: Comparison) -> str:
    names = f"{markup.code(comparison.old.wheel)} → {markup.code(comparison.new.wheel)}"
    lines = [names, "", _sizes(comparison)]
    for title, listed, subject in _sections(comparison):
        lines += ["", f"#### {title} {markup.code(subject) if subject else ''}".rstrip(), ""]
        for sign, name, remark in listed:
            start = f"{_WORDS[sign]} {markup.code(_shortened(name))}" if sign else ""
            lines.append(f"- {start}{remark}")
    return "".join(f"{line}\n" for line in lines)


def _shortened(name: str) -> str:
    return name if len(name) <= _MAX_NAME else f"{name[:_MAX_NAME]}..."


def _sizes(comparison: Comparison) -> str:
    old, new = comparison.old, comparison.new
    installed = diff_rows.size_change(old.installed_size, new.installed_size)
    same = "" if comparison.files else " No file differs."
    return f"Size: {diff_rows.size_change(old.size, new.size)}. Installed: {installed}.{same}"


def _sections(comparison: Comparison) -> list[_Section]:
    sections = [
        _Section("Damaged", _damage(comparison)),
        _Section("Modules", diff_rows.rows_of(comparison.modules)),
        _Section("Python API", _api(comparison)),
        _Section("Entry points", _entry_points(comparison.entry_points)),
        _Section("Requirements", diff_rows.rows_of(comparison.requirements)),
        _Section("Tags", diff_rows.rows_of(comparison.tags)),
        _Section("Libraries needed from outside", diff_rows.rows_of(comparison.outside_libraries)),
        _Section("METADATA", _fields(comparison.metadata)),
        _Section("WHEEL", _fields(comparison.wheel_file)),
        _Section("Files", diff_rows.file_rows(comparison)),
        _Section("Moved files", diff_rows.move_rows(comparison)),
        *_symbols(comparison),
    ]
    return [section for section in sections if section.rows]


def _damage(comparison: Comparison) -> list[Row]:
    """Damage that both wheels share is no difference."""
    differing = {diff_files.stable_path(file.path) for file in comparison.files}
    return diff_rows.first(
        [
            Row("?", f"{path} {cause}", f", in the {which} wheel")
            for which, side in (("old", comparison.old), ("new", comparison.new))
            for path, cause in side.damaged.items()
            if diff_files.stable_path(path) in differing
        ]
    )


def _api(comparison: Comparison) -> list[Row]:
    """Whole modules have their own section, and shipped tests would crowd out what users call."""
    api, modules = comparison.api, comparison.modules
    removed, added = set(api.removed) - set(modules.removed), set(api.added) - set(modules.added)
    in_tests = set(filter(_IN_TESTS.search, [*removed, *api.changed, *added]))
    edited = {re.sub(r"(/__init__)?\.pyi?$", "", file.path) for file in comparison.files}
    unread = ", which this Python cannot parse, or which is too large or too deeply nested"
    return [
        *_without_namesakes("-", removed - in_tests, edited),
        *diff_rows.first([Row("~", change) for change in api.changed if change not in in_tests]),
        *_without_namesakes("+", added - in_tests, edited),
        *(
            [Row("", "", f"in packages of tests, not listed: {len(in_tests):,}")]
            if in_tests
            else []
        ),
        *diff_rows.first([Row("?", path, unread) for path in api.unread]),
    ]


def _without_namesakes(sign: str, names: set[str], edited: set[str]) -> list[Row]:
    """One new method shows in every subclass, and under every name that those are offered by.

    The name that stands for them all is that of the definition, in one of the `edited` modules.
    """

    def rank(name: str) -> tuple[bool, int, str]:
        return name.rsplit(".", 2)[0].replace(".", "/") not in edited, name.count("."), name

    by_last_part = collections.defaultdict(list)
    for name in sorted(names, key=rank):
        by_last_part[name.rpartition(".")[2]].append(name)
    found = []
    for first, *others in by_last_part.values():
        if len(others) < _MAX_NAMESAKES:
            found += [Row(sign, name) for name in (first, *others)]
        else:
            found.append(Row(sign, first, f", and that name in {len(others):,} more places"))
    return diff_rows.first(sorted(found))


def _entry_points(groups: Mapping[str, Names]) -> list[Row]:
    return [
        row for group, names in groups.items() for row in diff_rows.rows_of(names, f"[{group}] ")
    ]


def _fields(fields: Mapping[str, Names]) -> list[Row]:
    return diff_rows.first([row for name, values in fields.items() for row in _field(name, values)])


def _field(name: str, values: Names) -> list[Row]:
    """A text of many lines, such as the readme, gets only a count of those that differ."""
    if name == "Keywords":
        sides = (("-", values.removed), ("+", values.added))
        return [Row(sign, f"{name}: {', '.join(words)}") for sign, words in sides if words]
    if not any("\n" in value for value in [*values.removed, *values.added]):
        return diff_rows.rows_of(values, f"{name}: ")
    old, new = (
        collections.Counter("\n".join(each).splitlines()) for each in (values.removed, values.added)
    )
    sign = "~" if old and new else "+" if new else "-"
    return [
        Row(sign, name, f", lines: {(old - new).total():,} removed, {(new - old).total():,} added")
    ]


def _symbols(comparison: Comparison) -> Iterator[_Section]:
    """A binary that came or went is among the files, and its every symbol would say no more."""
    changed = [file.path for file in comparison.files if None not in (file.old_size, file.new_size)]
    kept = set(map(diff_files.stable_path, [*changed, *(m.new_path for m in comparison.moves)]))
    project = comparison.new.wheel.partition("-")[0]
    for path, symbols in comparison.symbols.items():
        if path in kept:
            own_names = re.findall(r"[A-Za-z0-9]{3,}", f"{project}/{path.replace('.libs/', '/')}")
            yield _Section("Symbols of", diff_rows.symbol_rows(symbols, own_names), path)
