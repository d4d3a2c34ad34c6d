"""Works out a binary's search path for site-packages, and writes it and new library names.

The binary is changed as little as possible. A search path that fits in the place of the old one is
patched in while the file is compressed. Any other change needs a copy and patchelf.
"""

import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bazelwheel.native import editing
from bazelwheel.native.linux.elf import PT_DYNAMIC, Elf, Tag, open_elf
from bazelwheel.native.model import Patches
from bazelwheel.native.unix_layout import BUILD_TREE, folder_at, leading_to
from bazelwheel.wheel.manifest import Relink

_SEARCH_TAGS = (Tag.RPATH, Tag.RUNPATH)
_ORIGIN = re.compile(r"\$(?:ORIGIN|\{ORIGIN\})(?:/(.*))?")


def kept_entries(entries: Iterable[str], folder: str) -> dict[str, str]:
    """Maps the entries that still work after installation to the folders that they lead to."""
    return resolved_entries((entry for entry in entries if not BUILD_TREE.search(entry)), folder)


def resolved_entries(entries: Iterable[str], folder: str) -> dict[str, str]:
    """Maps each entry that starts with $ORIGIN to where it leads for a binary in `folder`."""
    matches = map(_ORIGIN.fullmatch, entries)
    return {match[0]: folder_at(folder, match[1] or "") for match in matches if match}


def rewrite_search_path(entries: Iterable[str], folder: str, needed: Iterable[str]) -> list[str]:
    """Returns the user's own $ORIGIN entries, plus one for each `needed` folder that they miss."""
    kept = kept_entries(entries, folder)
    missing = [target for target in dict.fromkeys(needed) if target not in kept.values()]
    return [*kept, *(leading_to(target, folder, "$ORIGIN") for target in missing)]


def patch(source: Path, changes: Relink, strip: str | None, scratch: Path) -> tuple[Path, Patches]:
    """Strips a binary if `strip` names the tool, and gives it its new names and search path."""
    if strip:
        source = editing.stripped(source, [strip, "--strip-all"], scratch)
    return relink(
        source, scratch / "relinked", changes.search_path, changes.library_name, changes.needed
    )


def relink(
    source: Path,
    scratch: Path,
    search_path: Sequence[str],
    soname: str | None,
    needed: Mapping[str, str | None],
) -> tuple[Path, Patches]:
    """Returns a file, and the patches that turn it into the relinked binary.

    `needed` maps old library names to new ones, or to None to drop them. Only when a table has to
    grow is the binary copied, to `scratch`, for patchelf.
    """
    wanted = ":".join(search_path)
    with open_elf(source) as elf:
        patches = _search_path_patches(elf, wanted)
        is_runpath = bool(elf.values(Tag.RUNPATH))
    edits = [["--set-soname", soname]] if soname else []
    edits += [
        ["--replace-needed", old, new] if new else ["--remove-needed", old]
        for old, new in needed.items()
    ]
    if patches is not None and not edits:
        return source, patches

    shutil.copyfile(source, scratch)
    if patches is None:
        # A new RUNPATH would cut the binary off from the RPATH of whatever loads it.
        keep_kind = [] if is_runpath else ["--force-rpath"]
        edits.append([*keep_kind, "--set-rpath", wanted] if wanted else ["--remove-rpath"])
    else:
        editing.apply(patches, scratch)
    editing.run(source, ["patchelf", *(word for edit in edits for word in edit), str(scratch)])
    return scratch, {}


def _search_path_patches(elf: Elf, wanted: str) -> Patches | None:
    """Returns the patches that overwrite the search path, or None if `wanted` does not fit."""
    current = [elf.name(offset) for tag, offset in elf.dynamic if tag in _SEARCH_TAGS]
    if set(current) == ({wanted} if wanted else set()):
        return {}
    offsets = {offset for tag, offset in elf.dynamic if tag in _SEARCH_TAGS}
    if len(offsets) != 1:
        return None
    (offset,) = offsets
    room = _overwritable_bytes(elf, offset)
    encoded = wanted.encode(errors="surrogateescape")
    if wanted and len(encoded) >= room:
        return None
    patches = {elf.strings_at + offset: encoded.ljust(room, b"\0")}
    return patches if wanted else patches | _without_search_entries(elf)


def _overwritable_bytes(elf: Elf, offset: int) -> int:
    """Returns how many bytes of the string at `offset`, with its NUL, nothing else uses.

    Linkers merge a string into any that ends with it, so the symbol `lib` may be the tail of the
    search path `/opt/lib`.
    """
    if elf.data[elf.strings_at + offset - 1] != 0:
        return 0
    end = elf.data.find(b"\0", elf.strings_at + offset) - elf.strings_at + 1
    references = (
        *(symbol.name for symbol in elf.dynamic_symbols()),
        *(name for need in elf.version_needs() for name in (need.library, need.name)),
        *elf.version_name_offsets(),
        *elf.values(Tag.NEEDED),
        *elf.values(Tag.SONAME),
    )
    return min((name for name in references if offset <= name < end), default=end) - offset


def _without_search_entries(elf: Elf) -> Patches:
    """Returns the patch that removes RPATH and RUNPATH from the dynamic section."""
    segment, entry = elf.segment(PT_DYNAMIC), elf.layout("WW")
    assert segment
    kept = b"".join(entry.pack(tag, value) for tag, value in elf.dynamic if tag not in _SEARCH_TAGS)
    return {segment.offset: kept.ljust(entry.size * len(elf.dynamic), b"\0")}
