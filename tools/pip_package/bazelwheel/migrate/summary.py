"""Formats the result of a migration as steps for the maintainer to follow."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.migrate import folders
from bazelwheel.migrate.carry_over import Migration

_WIDTH = 100


def text(migration: Migration, like: Path | None) -> str:
    """Returns what `bazelwheel migrate` prints. `like` is the published wheel, if one was given."""
    paragraphs = (each.rstrip() for each in _paragraphs(migration, like))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _paragraphs(migration: Migration, like: Path | None) -> Iterator[str]:
    pyproject = _display_path(migration.folder / "pyproject.toml")
    yield "\n".join(f"wrote {_display_path(file)}" for file in migration.outcome.written)
    for change in migration.changes:
        if change.removed:
            keys = markup.plain(", ".join(change.removed))
            yield f"Remove from [{change.table}] of {pyproject}: {keys}"
        if change.text:
            yield (
                f"Set in [{change.table}] of {pyproject}:"
                if change.table
                else f"Add to {pyproject}:"
            )
            yield change.text
    for file, lines in migration.outcome.to_add.items():
        yield from (f"Add to {_display_path(file)}:", lines)
    yield from _bullet_list("Not carried over:", migration.left_out)
    yield from _bullet_list("Worth knowing:", migration.remarks)

    yield "Then build the wheel, and see what still differs:"
    yield _diff_command(migration.folder, like)
    if migration.backend:
        yield _wrapped(
            "pip, `python -m build` and cibuildwheel still use the old backend. Keep it for as long"
            " as you build for macOS, Windows or musl, which bazelwheel cannot do. To switch all of"
            f" them over, make this the [build-system] of {pyproject}:"
        )
        yield migration.backend


def _diff_command(folder: Path, like: Path | None) -> str:
    build = ["bazelwheel", "build", _display_path(folder)]
    if like and like.resolve().parent == folder / "dist":
        # Build elsewhere, because the new wheel could overwrite the published one in dist/.
        build += ["-o", _display_path(folder / "dist-new")]
    published = shlex.quote(markup.plain(str(like or "PUBLISHED.whl")))
    return f'bazelwheel diff {published} "$({shlex.join(build)})"'


def _bullet_list(title: str, notes: Sequence[str]) -> Iterator[str]:
    if notes:
        yield title
        yield "\n".join(_wrapped(note, "- ") for note in notes)


def _wrapped(note: str, bullet: str = "") -> str:
    return textwrap.fill(
        markup.plain(note),
        _WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _display_path(path: Path) -> str:
    """Returns the shorter of the relative and the absolute path, made safe for a terminal."""
    return markup.plain(min(folders.relative(path, Path.cwd()), str(path), key=len))
