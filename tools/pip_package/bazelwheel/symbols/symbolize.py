"""Decides which binary of a bundle a frame is in, and that it is of the very same build.

Adds functions, files and lines below the frames of a trace.
"""

import collections
import functools
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel import markup
from bazelwheel.errors import BazelwheelError
from bazelwheel.native import registry
from bazelwheel.native.platform import Code
from bazelwheel.provision import environments
from bazelwheel.provision.cache import Progress
from bazelwheel.symbols import addresses, traces
from bazelwheel.symbols import addresses as source_lines
from bazelwheel.symbols.addresses import Call
from bazelwheel.symbols.bundle import Described
from bazelwheel.symbols.traces import Frame


class Identifier:
    def __init__(self, known: Sequence[Described], written: float | None, assume: bool) -> None:
        """`written` is the time of the trace, if known. A newer file cannot vouch for it."""
        self._known, self._written, self.assumes = known, written, assume
        self.witnesses: set[str] = set()
        """The files on this machine that gave a build id which the trace lacks."""
        self._names = tuple({posixpath.basename(binary.path) for binary in known})
        self._by_id = {binary.build_id: binary for binary in known}
        self._installed_id = functools.cache(self._read_id)

    def binary(self, frame: Frame) -> Described | None:
        if frame.build_id in self._by_id:
            return self._by_id[frame.build_id]
        if not frame.place.endswith(self._names):
            return None
        paths = frame.paths()
        path = next((each for each in paths if each.startswith("/")), paths[-1])
        build_id = frame.build_id or next(filter(None, map(self._installed_id, paths)), None)
        if build_id in self._by_id:
            return self._by_id[build_id]
        namesakes = [binary for binary in self._known if binary.is_at(path)]
        if not namesakes:
            return None
        if self.assumes and not frame.build_id and len({one.build_id for one in namesakes}) == 1:
            return namesakes[0]
        if build_id:
            raise namesakes[0].mismatch(path, build_id)
        raise BazelwheelError(
            path,
            "could be of any build: the trace has no build id for it, and the file is"
            " not on this machine or is newer than the trace",
            f"If you know that it came from {namesakes[0].bundle.index.wheel},"
            " name that one bundle and add --assume-same-build.",
        )

    def _read_id(self, path: str) -> str | None:
        if not os.path.isfile(path) or (self._written and os.stat(path).st_mtime > self._written):
            return None
        if (build_id := registry.build_id(Path(path))) in self._by_id:
            self.witnesses.add(path)
        return build_id


def symbolize(lines: Sequence[str], identifier: Identifier, progress: Progress) -> list[str]:
    by_binary: dict[Described, list[Frame]] = collections.defaultdict(list)
    for frame in traces.frames(lines):
        if binary := identifier.binary(frame):
            by_binary[binary].append(frame)
    if not by_binary:
        progress("warning: no frame of the trace is in a binary that the symbols describe")
    if identifier.witnesses and not identifier.assumes:
        progress(
            "note: the trace has no build ids, so they come from the files that are installed now."
            " If those were replaced after the crash, these lines are wrong."
        )
    calls: dict[int, list[Call]] = {}
    mappings = traces.mappings(lines) if by_binary else {}
    for binary, frames in by_binary.items():
        file = binary.bundle.debug_file(binary.build_id)
        addresses, misfits = _addresses(binary, file, frames, mappings, progress)
        # A smashed stack has a few such frames, and the trace of another build has many.
        if misfits and (identifier.assumes or len(misfits) > len(addresses)):
            raise _contradiction(binary, misfits[0])
        for reason in misfits:
            progress(markup.plain(f"warning: a frame in {binary.path} is left as it is: {reason}"))
        found = source_lines.look_up(environments.addr2line(progress), file, {*addresses.values()})
        calls |= {line: found[address] for line, address in addresses.items()}
    return [
        text for number, line in enumerate(lines) for text in _annotated(line, calls.get(number))
    ]


def _addresses(
    binary: Described,
    file: Path,
    frames: Sequence[Frame],
    mappings: Mapping[str, int],
    progress: Progress,
) -> tuple[dict[int, int], list[str]]:
    """For each line, an address within the frame's instruction; and why other frames have none."""
    addresses, misfits = {}, []
    platform = registry.of_file(file)
    assert platform, "The bundle has already read this file's build id."
    with platform.open_code(file) as code:
        absolute = [frame for frame in frames if frame.base == "process"]
        base = _load_address(binary, code, absolute, mappings, progress) if absolute else None
        for frame in frames:
            if frame.base == "process" and base is None:
                continue
            if frame.base == "symbol" and frame.symbol not in code.exported:
                misfits.append(f"it has no function {frame.symbol}")
                continue
            address = frame.address
            address += code.exported[frame.symbol].start if frame.base == "symbol" else 0
            address -= base if base and frame.base == "process" else 0
            # The line after a call may be another, or in another function.
            address -= frame.is_return and code.follows_call(address)
            if code.holds(address):
                addresses[frame.line] = address
            else:
                misfits.append(f"it has no code at {address:#x}")
    return addresses, misfits


def _load_address(
    binary: Described,
    code: Code,
    frames: Sequence[Frame],
    mappings: Mapping[str, int],
    progress: Progress,
) -> int | None:
    listed = next((start for path, start in mappings.items() if binary.is_at(path)), None)
    bases = addresses.load_addresses(code, frames, listed)
    if len(bases) == 1:
        return bases[0]
    if not bases:
        raise _contradiction(binary, "no one load address puts all frames behind calls")
    progress(
        f"warning: {binary.path} has too few frames to tell where it was loaded\n"
        "  Add the output of gdb's `info sharedlibrary` to the trace."
    )
    return None


def _contradiction(binary: Described, reason: str) -> BazelwheelError:
    return BazelwheelError(
        f"{binary.path} in {binary.bundle.file}",
        f"does not fit the trace: {reason}",
        "Use the symbols that were built with that very wheel, and the trace of one process.",
    )


def _annotated(line: str, calls: Sequence[Call] | None) -> Iterator[str]:
    if not calls:
        yield line
        return
    text = line.rstrip("\r\n")
    ending = line[len(text) :] or "\n"
    indent = text[: len(text) - len(text.lstrip())] + "    "
    yield text + ending
    for depth, (function, location) in enumerate(calls, 1):
        inlined = " (inlined)" if depth < len(calls) else ""
        yield f"{indent}{function}{f' at {location}' if location else ''}{inlined}{ending}"
