"""A wheel's public Python names, which griffe reads from sources and stubs without importing."""

import ast
import contextlib
import importlib.util
import logging
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import griffe

from bazelwheel.errors import BazelwheelError
from bazelwheel.reading.wheel import Wheel

MAX_SOURCE_BYTES = 8 << 20
_UNRESOLVED = (griffe.AliasResolutionError, griffe.CyclicAliasError)
# A removal shows in the names, and a version string changes with every release.
_NOT_REPORTED = (griffe.BreakageKind.OBJECT_REMOVED, griffe.BreakageKind.ATTRIBUTE_CHANGED_VALUE)


class Changes(NamedTuple):
    added: list[str]
    removed: list[str]
    changed: list[str]
    """In a way that can break a caller."""
    unread: list[str]
    """Files that this Python cannot parse in one of the wheels. They count as empty in both."""


def compare(old: Wheel, new: Wheel) -> Changes:
    logging.getLogger("griffe").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            sources = _sources(old), _sources(new)
            unread = {path for each in sources for path, text in each.items() if text is None}
            before, after = (_load(each, unread) for each in sources)
            old_names = _public_names(before, set())
            new_names = _public_names(after, old_names)
            shared = sorted(before.keys() & after.keys())
            changed = {text for name in shared for text in _breaks(before[name], after[name])}
    except RecursionError as error:
        cause = "has Python code nested too deeply to compare"
        raise BazelwheelError(f"{old.path} or {new.path}", cause, "Flatten it.") from error
    added, removed = _outermost(new_names - old_names), _outermost(old_names - new_names)
    return Changes(added, removed, sorted(changed), sorted(unread))


def _sources(wheel: Wheel) -> dict[str, str | None]:
    """By installed path, of identifiers only. A module with no stub counts as an empty one."""
    modules = (name.replace(".", "/") + ".py" for name in wheel.modules.values())
    return dict.fromkeys(modules, "") | {
        member.installed: _parsable(wheel.read(member.path, MAX_SOURCE_BYTES))
        for member in wheel.members
        if member.path.endswith((".py", ".pyi"))
        and all(map(str.isidentifier, member.installed.rpartition(".")[0].split("/")))
    }


def _parsable(source: bytes | None) -> str | None:
    if source is None:
        return None
    try:
        ast.parse(source)
        return importlib.util.decode_source(source)
    except (MemoryError, SyntaxError, ValueError):
        return None


def _load(sources: Mapping[str, str | None], unread: set[str]) -> dict[str, griffe.Module]:
    packages = {}
    with tempfile.TemporaryDirectory(prefix="bazelwheel-") as scratch:
        loader = griffe.GriffeLoader(search_paths=[scratch], allow_inspection=False)
        for path, text in sources.items():
            _write(Path(scratch), path, "" if path in unread else text or "")
        for name in sorted({path.partition("/")[0].partition(".")[0] for path in sources}):
            with contextlib.suppress(griffe.GriffeError, ImportError):
                if isinstance(module := loader.load(name, try_relative_path=False), griffe.Module):
                    packages[name] = module
        loader.resolve_aliases(implicit=True, external=False)
    return packages


def _write(root: Path, path: str, text: str) -> None:
    with contextlib.suppress(OSError):  # A name that is too long, or also a folder's.
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")
        for folder in Path(path).parents[:-1]:  # griffe skips one with no __init__.py.
            (root / folder / "__init__.py").touch()


def _public_names(packages: Mapping[str, griffe.Module], earlier: set[str]) -> set[str]:
    public = {name: package for name, package in packages.items() if not name.startswith("_")}
    below = (_below(name, package, [package], earlier) for name, package in public.items())
    return set(public).union(*below)


def _below(
    path: str, holder: griffe.Object, above: list[griffe.Object], earlier: set[str]
) -> Iterator[str]:
    for name, member in holder.all_members.items() if holder.is_class else holder.members.items():
        if _is_reexport(holder, member, f"{path}.{name}" in earlier):
            member.public = True
        is_submodule = not member.is_alias and member.is_module and not name.startswith("_")
        # griffe keeps an import of * that it cannot expand as a member.
        if not (name.isidentifier() and (member.is_public or is_submodule)):
            continue
        yield f"{path}.{name}"
        with contextlib.suppress(*_UNRESOLVED):
            target = member.final_target if isinstance(member, griffe.Alias) else member
            if (is_submodule or target.is_class) and not any(target is each for each in above):
                yield from _below(f"{path}.{name}", target, [*above, target], earlier)


def _is_reexport(
    holder: griffe.Object, member: griffe.Object | griffe.Alias, was_public: bool
) -> bool:
    """`from ._core import add` in __init__.py is for users, even with no __all__ to say so.

    In another module it is if the name was public there: its definition has moved.
    """
    if not (isinstance(holder, griffe.Module) and isinstance(member, griffe.Alias)):
        return False
    source = member.target_path.partition(".")[0]
    is_own = source in holder.modules_collection.members
    is_offered = was_public or (holder.is_init_module and member.name[0] != "_")
    return is_offered and holder.exports is None and is_own


def _breaks(old: griffe.Module, new: griffe.Module) -> Iterator[str]:
    with contextlib.suppress(*_UNRESOLVED):
        for breakage in griffe.find_breaking_changes(old, new):
            if breakage.kind not in _NOT_REPORTED:
                values = (breakage.old_value, breakage.new_value)
                names = [each.name for each in values if isinstance(each, griffe.Parameter)]
                parameter = f"({names[0]})" if names else ""
                yield f"{breakage.obj.path}{parameter}: {breakage.kind.value}"


def _outermost(names: set[str]) -> list[str]:
    return sorted(name for name in names if name.rpartition(".")[0] not in names)
