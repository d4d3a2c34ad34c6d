"""Formats a comparison as text or as Markdown, starting with the changes that can break users.

Long lists are cut short here. Only the JSON has every item.
"""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bazelwheel import markup
from bazelwheel.examine import diff_files, diff_rows, diff_symbols
from bazelwheel.examine.diff import Comparison
from bazelwheel.examine.diff_files import NameChanges
from bazelwheel.examine.diff_rows import Row

_SIGNS_IN_WORDS = {"+": "Added", "-": "Removed", "~": "Changed", ">": "Moved", "?": "Not compared:"}
_IN_TESTS = re.compile(r"(^|\.)tests\.")
_MAX_NAME_LENGTH = 240
# If more names than this end in the same word, they share one row.
_MAX_NAMESAKES = 3


class _Section(NamedTuple):
    title: str
    rows: Sequence[Row]
    subject: str = ""
    """A path from the wheel that follows the title, and so must be escaped."""


def text(comparison: Comparison) -> str:
    """Returns the comparison as plain text for a terminal."""
    lines = [f"{comparison.old.wheel} -> {comparison.new.wheel}", _sizes(comparison)]
    for title, rows, subject in _sections(comparison):
        lines += ["", f"{title} {subject}".rstrip()]
        for sign, name, remark in rows:
            lines.append(f"  {sign} {_shortened(name)}{remark}" if sign else f"  {remark}")
    return "".join(f"{markup.plain(line)}\n" for line in lines)


def markdown(comparison: Comparison) -> str:
    """Returns the comparison as Markdown, for a comment on a pull request."""
    names = f"{markup.code(comparison.old.wheel)} → {markup.code(comparison.new.wheel)}"
    lines = [names, "", _sizes(comparison)]
    for title, rows, subject in _sections(comparison):
        lines += ["", f"#### {title} {markup.code(subject) if subject else ''}".rstrip(), ""]
        for sign, name, remark in rows:
            start = f"{_SIGNS_IN_WORDS[sign]} {markup.code(_shortened(name))}" if sign else ""
            lines.append(f"- {start}{remark}")
    return "".join(f"{line}\n" for line in lines)


def _shortened(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[:_MAX_NAME_LENGTH]}..."


def _sizes(comparison: Comparison) -> str:
    old, new = comparison.old, comparison.new
    installed = diff_rows.size_change(old.installed_size, new.installed_size)
    same = "" if comparison.files else " No file differs."
    return f"Size: {diff_rows.size_change(old.size, new.size)}. Installed: {installed}.{same}"


def _sections(comparison: Comparison) -> list[_Section]:
    sections = [
        _Section("Damaged", _damage(comparison)),
        _Section("Modules", diff_rows.name_rows(comparison.modules)),
        _Section("Python API", _api(comparison)),
        _Section("Entry points", _entry_points(comparison.entry_points)),
        _Section("Requirements", diff_rows.name_rows(comparison.requirements)),
        _Section("Tags", diff_rows.name_rows(comparison.tags)),
        _Section("GPU code", diff_rows.gpu_rows(comparison)),
        _Section(
            "Libraries needed from outside", diff_rows.name_rows(comparison.outside_libraries)
        ),
        _Section("METADATA", _fields(comparison.metadata)),
        _Section("WHEEL", _fields(comparison.wheel_file)),
        _Section("Files", diff_rows.file_rows(comparison)),
        _Section("Moved files", diff_rows.move_rows(comparison)),
        *_symbols(comparison),
    ]
    return [section for section in sections if section.rows]


def _damage(comparison: Comparison) -> list[Row]:
    """Lists the damaged files, except for those that are the same in both wheels."""
    differing = {diff_files.stable_path(file.path) for file in comparison.files}
    return diff_rows.truncated(
        [
            Row("?", f"{path} {cause}", f", in the {which} wheel")
            for which, side in (("old", comparison.old), ("new", comparison.new))
            for path, cause in side.damaged.items()
            if diff_files.stable_path(path) in differing
        ]
    )


def _api(comparison: Comparison) -> list[Row]:
    """Lists the changes to public names.

    Whole modules are left out, because they have their own section. Names in shipped tests are
    only counted, because they would crowd out the names that users call.
    """
    api, modules = comparison.api, comparison.modules
    removed, added = set(api.removed) - set(modules.removed), set(api.added) - set(modules.added)
    in_tests = set(filter(_IN_TESTS.search, [*removed, *api.changed, *added]))
    edited = {re.sub(r"(/__init__)?\.pyi?$", "", file.path) for file in comparison.files}
    unread = ", which this Python cannot parse, or which is too large or too deeply nested"
    rows = [
        *_api_name_rows("-", removed - in_tests, edited),
        *diff_rows.truncated(
            [Row("~", change) for change in api.changed if change not in in_tests]
        ),
        *_api_name_rows("+", added - in_tests, edited),
    ]
    if in_tests:
        rows.append(Row("", "", f"in packages of tests, not listed: {len(in_tests):,}"))
    return rows + diff_rows.truncated([Row("?", path, unread) for path in api.unread])


def _api_name_rows(sign: str, names: set[str], edited: set[str]) -> list[Row]:
    """Returns a row for each dotted name, but only one for many that end in the same word.

    One new method appears in every subclass, and in every module that re-exports those classes.
    The row shows the name in one of the `edited` modules, since the definition is likely there.
    """

    def rank(name: str) -> tuple[bool, int, str]:
        module_path = name.rsplit(".", 2)[0].replace(".", "/")
        return module_path not in edited, name.count("."), name

    by_last_part = collections.defaultdict(list)
    for name in sorted(names, key=rank):
        by_last_part[name.rpartition(".")[2]].append(name)
    found = []
    for first, *others in by_last_part.values():
        if len(others) < _MAX_NAMESAKES:
            found += [Row(sign, name) for name in (first, *others)]
        else:
            found.append(Row(sign, first, f", and that name in {len(others):,} more places"))
    return diff_rows.truncated(sorted(found))


def _entry_points(groups: Mapping[str, NameChanges]) -> list[Row]:
    return [
        row for group, names in groups.items() for row in diff_rows.name_rows(names, f"[{group}] ")
    ]


def _fields(fields: Mapping[str, NameChanges]) -> list[Row]:
    return diff_rows.truncated(
        [row for name, values in fields.items() for row in _field(name, values)]
    )


def _field(name: str, values: NameChanges) -> list[Row]:
    """Lists the changes to one field. A long text, such as the readme, gets a count of lines."""
    if name == "Keywords":
        sides = (("-", values.removed), ("+", values.added))
        return [Row(sign, f"{name}: {', '.join(words)}") for sign, words in sides if words]
    if not any("\n" in value for value in [*values.removed, *values.added]):
        return diff_rows.name_rows(values, f"{name}: ")
    old, new = (
        collections.Counter("\n".join(each).splitlines()) for each in (values.removed, values.added)
    )
    sign = "~" if old and new else "+" if new else "-"
    removed, added = (old - new).total(), (new - old).total()
    return [Row(sign, name, f", lines: {removed:,} removed, {added:,} added")]


def _symbols(comparison: Comparison) -> Iterator[_Section]:
    """Yields a section for each binary that is in both wheels and whose exports changed.

    An added or removed binary is listed under Files, and its symbols would add nothing to that.
    """
    changed = [file.path for file in comparison.files if None not in (file.old_size, file.new_size)]
    moved = [move.new_path for move in comparison.moves]
    in_both = set(map(diff_files.stable_path, [*changed, *moved]))
    project = comparison.new.wheel.partition("-")[0]
    for path, symbols in comparison.symbols.items():
        if path in in_both:
            # The words in the project's name and in the binary's path suggest its own namespaces.
            own_names = re.findall(r"[A-Za-z0-9]{3,}", f"{project}/{path.replace('.libs/', '/')}")
            yield _Section("Symbols of", diff_symbols.symbol_rows(symbols, own_names), path)
