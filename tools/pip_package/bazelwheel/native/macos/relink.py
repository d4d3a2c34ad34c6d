"""Works out a binary's install names for site-packages, writes them, and signs the result."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from bazelwheel.errors import BazelwheelError
from bazelwheel.native import editing
from bazelwheel.native.editing import aligned
from bazelwheel.native.macos import signature, slices
from bazelwheel.native.macos.slices import Command, Slice
from bazelwheel.native.model import NativeFile, Patches
from bazelwheel.native.unix_layout import BUILD_TREE, folder_at, leading_to
from bazelwheel.wheel.manifest import Relink

ORIGIN = "@loader_path"
RPATH = "@rpath/"

_RELATIVE = re.compile(r"@(?:loader|executable)_path(?:/(.*))?")
_DYLIB_FIELDS_END, _RPATH_FIELDS_END = 24, 12
_SIGNATURE_COMMAND = struct.Struct("<IIII")
_PAGE_SIZES = {"arm64": 1 << 14, "x86_64": 1 << 12}
_SLICE_ALIGNMENT_BITS = 14
_COPY_SIZE = 1 << 20


def resolved_entries(entries: Iterable[str], folder: str) -> dict[str, str]:
    """Maps each path that is relative to the binary to where it leads for one in `folder`."""
    matches = map(_RELATIVE.fullmatch, entries)
    return {match[0]: folder_at(folder, match[1] or "") for match in matches if match}


def kept_entries(entries: Iterable[str], folder: str) -> dict[str, str]:
    """Maps the paths that still work after installation to where they lead."""
    return resolved_entries((entry for entry in entries if not BUILD_TREE.search(entry)), folder)


def changes(file: NativeFile) -> Relink:
    """Returns the names with which the file loads each library from its place in the wheel."""
    needed: dict[str, str | None] = {
        name: leading_to(str(library.path), file.folder, ORIGIN)
        for name, library in file.providers.items()
    }
    # Another wheel's library is searched for, so that a copy which is already loaded serves too.
    borrowed = {name: folder for name, folder in file.excluded.items() if folder}
    needed |= {name: RPATH + name.rpartition("/")[2] for name in borrowed}
    kept = kept_entries(file.binary.search_path, file.folder)
    missing = sorted({*borrowed.values()} - {*kept.values()})
    added = [leading_to(folder, file.folder, ORIGIN) for folder in missing]
    return Relink([*kept, *added], RPATH + file.name, needed)


def patch(source: Path, changes: Relink, strip: str | None, scratch: Path) -> tuple[Path, Patches]:
    """Strips a binary if `strip` names the tool, gives it its new names, and signs it.

    A prebuilt binary that needs no change keeps its signature, which may be a developer's.
    """
    subject = source
    if strip:
        source = editing.stripped(source, [strip, "-x", "-S"], scratch)
    identifier = (changes.library_name or subject.name).removeprefix(RPATH).encode()
    with slices.opened(source) as parts:
        edited = [list(_edited_commands(part, changes)) for part in parts]
        if not strip and all(map(_is_fine_as_it_is, parts, edited)):
            return source, {}
        with (scratch / "relinked").open("w+b") as output:
            spans = []
            # A fat file starts with the table of its slices.
            output.write(bytes(8 + 20 * len(parts) if len(parts) > 1 else 0))
            for part, commands in zip(parts, edited, strict=True):
                start = output.seek(aligned(output.tell(), 1 << _SLICE_ALIGNMENT_BITS))
                _write_signed(output, part, commands, identifier, subject)
                spans.append((start, output.tell() - start))
            if len(parts) > 1:
                _write_fat_header(output, parts, spans)
    return scratch / "relinked", {}


def _is_fine_as_it_is(part: Slice, commands: Sequence[bytes]) -> bool:
    is_signed = bool(part.find(slices.CODE_SIGNATURE)) and not signature.is_broken(part)
    kept = [each.raw for each in part.commands if each.kind != slices.CODE_SIGNATURE]
    return is_signed and kept == list(commands)


def _edited_commands(part: Slice, changes: Relink) -> Iterator[bytes]:
    """Yields the slice's new load commands, except the one for its signature."""
    missing = dict.fromkeys(changes.search_path)
    for command in part.commands:
        if command.kind == slices.RPATH:
            # dyld refuses a binary that has the same entry twice.
            if command.text in missing:
                del missing[command.text]
                yield command.raw
        elif command.kind == slices.ID_DYLIB:
            yield _with_name(command, changes.library_name)
        elif command.kind in (*slices.NEEDED_DYLIBS, slices.WEAK_DYLIB):
            yield _with_name(command, changes.needed.get(command.text))
        elif command.kind != slices.CODE_SIGNATURE:
            yield command.raw
    for entry in missing:
        yield _command(slices.RPATH, struct.pack("<I", _RPATH_FIELDS_END), entry)


def _with_name(command: Command, name: str | None) -> bytes:
    if name is None or name == command.text:
        return command.raw
    fields_end = int.from_bytes(command.raw[8:12], "little")
    return _command(command.kind, command.raw[8 : max(fields_end, _DYLIB_FIELDS_END)], name)


def _command(kind: int, fields: bytes, text: str) -> bytes:
    body = fields + text.encode() + b"\0"
    size = aligned(8 + len(body), 8)
    return (struct.pack("<II", kind, size) + body).ljust(size, b"\0")


def _write_signed(
    output: BinaryIO, part: Slice, commands: Sequence[bytes], identifier: bytes, subject: Path
) -> None:
    """Writes the slice with these load commands, followed by its new signature."""
    if not (tables := part.segment(b"__LINKEDIT")):
        raise ValueError("it has no __LINKEDIT segment")
    old_signatures = [int(each.fields.dataoff) for each in part.find(slices.CODE_SIGNATURE)]
    content_end = min(old_signatures, default=tables.fields.fileoff + tables.fields.filesize)
    code_size = aligned(content_end, 16)
    signature_size = signature.size_for(code_size, identifier)
    grown = _resized(tables, code_size + signature_size - tables.fields.fileoff, part.processor)
    final = [grown if each == tables.raw else each for each in commands]
    final.append(_SIGNATURE_COMMAND.pack(slices.CODE_SIGNATURE, 16, code_size, signature_size))
    joined, room = b"".join(final), _first_content(part)
    if slices.HEADER_SIZE + len(joined) > room:
        cause = "has no room in its header for the new names of its libraries"
        raise BazelwheelError(subject, cause, "Link it with -Wl,-headerpad_max_install_names.")

    start, header = output.tell(), part.read(0, slices.HEADER_SIZE)
    counts = struct.pack("<II", len(final), len(joined))
    output.write((header[:16] + counts + header[24:] + joined).ljust(room, b"\0"))
    for offset in range(room, content_end, _COPY_SIZE):
        output.write(part.read(offset, min(_COPY_SIZE, content_end - offset)))
    output.write(bytes(code_size - content_end))
    output.seek(start)
    signed = signature.create(output, code_size, identifier, part)
    output.seek(start + code_size)
    output.write(signed)


def _resized(segment: Command, size: int, processor: str) -> bytes:
    """Returns a segment's command with that size in the file, and in whole pages in memory."""
    in_memory = struct.pack("<Q", aligned(size, _PAGE_SIZES[processor]))
    in_file = struct.pack("<Q", size)
    return segment.raw[:32] + in_memory + segment.raw[40:48] + in_file + segment.raw[56:]


def _first_content(part: Slice) -> int:
    """Returns the offset of the first byte after the header's padding."""
    segments = part.find(slices.SEGMENT_64)
    offsets = [section.offset for each in segments for section in each.rest if section.size]
    offsets += [each.fields.fileoff for each in segments if each.fields.filesize]
    return int(min(filter(None, offsets), default=0))


def _write_fat_header(
    output: BinaryIO, parts: Sequence[Slice], spans: Sequence[tuple[int, int]]
) -> None:
    output.seek(0)
    output.write(struct.pack(">II", 0xCAFEBABE, len(parts)))
    for part, span in zip(parts, spans, strict=True):
        processor = struct.unpack("<II", part.read(4, 8))
        output.write(struct.pack(">IIIII", *processor, *span, _SLICE_ALIGNMENT_BITS))
