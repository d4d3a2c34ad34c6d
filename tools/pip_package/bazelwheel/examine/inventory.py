"""Lists what is in a wheel, how large it is and why it is there, for `bazelwheel inspect`.

The field names of the dataclasses here are the keys of `inspect --json`, and assets/report.js reads
them too, so they must not change.
"""

import base64
import collections
import dataclasses
import difflib
import hashlib
import html
import json
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.errors import UsageError
from bazelwheel.examine.loader import Loader
from bazelwheel.examine.opened_wheel import Wheel

_ROWS_SHOWN = 12
_FOLDER_DEPTH = 2
_ASSETS = Path(__file__).with_name("assets")


@dataclasses.dataclass(frozen=True)
class File:
    """One file of the wheel, with its installed and its compressed size in bytes."""

    path: str
    size: int
    compressed: int
    target: str | None
    """The Bazel target that it came from, or None if bazelwheel did not build the wheel."""


@dataclasses.dataclass(frozen=True)
class Inventory:
    """Everything that `inspect` reports about one wheel."""

    wheel: str
    size: int
    files: Sequence[File]
    dependency_paths: Mapping[str, Sequence[str]]
    """Maps each target to the chain of dependencies that leads to it from the wheel's rule."""
    libraries: Mapping[str, Mapping[str, str | None]]
    """For each binary, maps each library that it needs to a path in the wheel, or else to None."""
    damaged: Mapping[str, str]
    """Maps the path of each damaged or absent file to what is wrong with it."""
    gpu_code: Mapping[str, Mapping[str, int]]
    """For each binary with CUDA code, the installed bytes of each architecture."""


def take(wheel: Wheel) -> Inventory:
    """Returns the inventory of an open wheel."""
    origins = wheel.origins
    targets = origins.targets() if origins else {}
    files = [
        File(
            member.path,
            member.size,
            member.entry.compress_size,
            targets.get(member.path, origins.rule) if origins else None,
        )
        for member in wheel.members
    ]
    libraries: dict[str, dict[str, str | None]] = {path: {} for path in wheel.binaries}
    for load in Loader(wheel).loads():
        for binary, name, provider in load.needs:
            libraries[binary][name] = libraries[binary].get(name) or provider
    owners = sorted({file.target for file in files if file.target})
    paths = {target: origins.chain(target) for target in owners} if origins else {}
    name, size = wheel.path.name, wheel.archive.size
    return Inventory(name, size, files, paths, libraries, wheel.damage, wheel.gpu_code)


def summary_lines(inventory: Inventory) -> Iterator[str]:
    """Yields the default report: sizes by folder, file and target, and what each binary loads."""
    files = inventory.files
    sizes = f"{markup.size(inventory.size)}, {markup.size(sum(file.size for file in files))}"
    yield f"{inventory.wheel}: {len(files):,} files, {sizes} installed"
    if inventory.damaged:
        yield from ("", "Damaged")
        yield from (f"  {line}" for line in damage_lines(inventory))
    yield from _table("Folder", files, _folder)
    yield from _table("File", files, lambda file: file.path)
    if inventory.dependency_paths:
        yield from _table("Bazel target", files, lambda file: str(file.target))
    else:
        yield from ("", "Only a wheel from bazelwheel says which target each file came from.")
    if inventory.libraries:
        yield from ("", "Libraries")
    for binary, needs in inventory.libraries.items():
        yield f"  {binary}"
        yield from (f"    -> {provider}" for provider in needs.values() if provider)
        if outside := [name for name, provider in needs.items() if not provider]:
            yield f"    from outside: {', '.join(outside)}"
    if inventory.gpu_code:
        yield from ("", "GPU code (sm is SASS, compute is PTX)")
    for binary, sizes_by_architecture in inventory.gpu_code.items():
        yield f"  {binary}"
        yield from (f"{markup.size(n):>14}  {name}" for name, n in sizes_by_architecture.items())


def damage_lines(inventory: Inventory) -> Iterator[str]:
    """Yields a line for each of the first damaged files, and one that counts the rest."""
    yield from [f"{path} {cause}" for path, cause in inventory.damaged.items()][:_ROWS_SHOWN]
    if len(inventory.damaged) > _ROWS_SHOWN:
        yield f"and {len(inventory.damaged) - _ROWS_SHOWN:,} more, which `bazelwheel check` lists"


def why_lines(inventory: Inventory, name: str) -> Iterator[str]:
    """Yields the report of `--why`, for each file whose path is `name` or ends with `/name`."""
    matches = [file for file in inventory.files if f"/{file.path}".endswith(f"/{name}")]
    if not matches:
        close = difflib.get_close_matches(name, [file.path for file in inventory.files], n=1)
        remedy = f"Did you mean {markup.plain(close[0])}?" if close else "List them with --json."
        raise UsageError(name, f"is not a file in {inventory.wheel}", remedy)
    for file in matches:
        yield file.path
        chain = inventory.dependency_paths.get(file.target or "", ())
        yield from (f"  {'-> ' if depth else ''}{target}" for depth, target in enumerate(chain))
        if not chain:
            yield "  Only a wheel from bazelwheel records its targets."
        for binary, needs in inventory.libraries.items():
            if file.path in needs.values():
                yield f"  needed by {binary}"


def is_html_report(file: Path) -> bool:
    """Returns whether `render_html` wrote this file, in which case it is safe to overwrite."""
    with file.open("rb") as stream:
        return b'content="bazelwheel inspect"' in stream.read(256)


def render_html(inventory: Inventory) -> bytes:
    """Returns the inventory as a single HTML page, which loads no other file."""
    template, style, script = (
        (_ASSETS / f"report.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    page = string.Template(template).substitute(
        title=html.escape(inventory.wheel),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # The data goes inside a script element, which a name containing "</script>" would end.
        data=json.dumps(dataclasses.asdict(inventory)).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def _folder(file: File) -> str:
    return "/".join(file.path.split("/")[:-1][:_FOLDER_DEPTH]) + "/"


def _table(title: str, files: Iterable[File], key: Callable[[File], str]) -> Iterator[str]:
    """Yields a table of sizes with a row for each value of `key`, largest first."""
    groups = collections.defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    rows = sorted(groups.items(), key=lambda row: -sum(file.compressed for file in row[1]))
    if rest := rows[_ROWS_SHOWN:]:
        rows[_ROWS_SHOWN:] = [
            (f"({len(rest):,} more)", [file for _, group in rest for file in group])
        ]
    yield from ("", f"{'In wheel':>10} {'Installed':>10}  {title}")
    for name, group in rows:
        compressed, size = sum(file.compressed for file in group), sum(file.size for file in group)
        yield f"{markup.size(compressed):>10} {markup.size(size):>10}  {name}"
