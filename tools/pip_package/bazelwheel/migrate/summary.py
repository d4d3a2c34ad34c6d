"""A migration as steps for the maintainer to follow."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.migrate import folders
from bazelwheel.migrate.carry_over import Migration

_WIDTH = 100


def text(migration: Migration, like: Path | None) -> str:
    return "\n\n".join(filter(None, map(str.rstrip, _paragraphs(migration, like)))) + "\n"


def _paragraphs(migration: Migration, like: Path | None) -> Iterator[str]:
    pyproject = _shown(migration.folder / "pyproject.toml")
    yield "\n".join(f"wrote {_shown(file)}" for file in migration.outcome.written)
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
        yield from (f"Add to {_shown(file)}:", lines)
    yield from _list("Not carried over:", migration.left_out)
    yield from _list("Worth knowing:", migration.remarks)

    yield "Then build the wheel, and see what still differs:"
    yield _comparison(migration.folder, like)
    if migration.backend:
        yield _wrapped(
            "pip, `python -m build` and cibuildwheel still use the old backend. Keep it for as long"
            " as you build for macOS, Windows or musl, which bazelwheel refuses. To switch all of"
            f" them over, make this the [build-system] of {pyproject}:"
        )
        yield migration.backend


def _comparison(folder: Path, like: Path | None) -> str:
    build = ["bazelwheel", "build", _shown(folder)]
    if like and like.resolve().parent == folder / "dist":
        build += ["-o", _shown(folder / "dist-new")]  # The new wheel may have the old one's name.
    published = shlex.quote(markup.plain(str(like or "PUBLISHED.whl")))
    return f'bazelwheel diff {published} "$({shlex.join(build)})"'


def _list(title: str, notes: Sequence[str]) -> Iterator[str]:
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


def _shown(path: Path) -> str:
    """From the current folder, unless that is the longer way."""
    return markup.plain(min(folders.relative(path, Path.cwd()), str(path), key=len))
