"""Adds the function, file and line below each frame of a stack trace.

The symbols of another build would give lines that look right and are wrong. So a frame is looked up
only if its binary is known to come from the same build as the symbols.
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
from bazelwheel.provision.cache import Progress
from bazelwheel.provision.provisioner import Provisioner
from bazelwheel.symbols import addresses, traces
from bazelwheel.symbols.addresses import Call
from bazelwheel.symbols.bundle import BundledBinary
from bazelwheel.symbols.traces import Frame


class BinaryMatcher:
    """Decides which of the bundled binaries a frame is in, by its build id.

    If the trace has no build id, it is read from the file at the frame's path. `trace_time` is when
    the trace was written, if that is known. A newer file is ignored, as it is not the one that ran.
    """

    def __init__(
        self, known: Sequence[BundledBinary], trace_time: float | None, assume_same_build: bool
    ) -> None:
        self.assume_same_build = assume_same_build
        self.has_used_installed_files = False
        """Whether a matching build id came from a file on this machine, and not from the trace."""
        self._known, self._trace_time = known, trace_time
        self._file_names = tuple({posixpath.basename(binary.path) for binary in known})
        self._by_build_id = {binary.build_id: binary for binary in known}
        self._installed_build_id = functools.cache(self._read_build_id)

    def binary_of(self, frame: Frame) -> BundledBinary | None:
        """Returns the binary that the frame is in, or None if it is not one of the bundles'.

        Raises if the frame has the path of a bundled binary, and may be of another build.
        """
        if frame.build_id in self._by_build_id:
            return self._by_build_id[frame.build_id]
        if frame.is_module_name:
            return self._by_module_name(frame.path_text)
        if not frame.path_text.endswith(self._file_names):
            return None
        paths = frame.possible_paths()
        installed_ids = filter(None, map(self._installed_build_id, paths))
        build_id = frame.build_id or next(installed_ids, None)
        if build_id in self._by_build_id:
            return self._by_build_id[build_id]
        path = next((each for each in paths if each.startswith("/")), paths[-1])
        candidates = [binary for binary in self._known if binary.could_be_at(path)]
        if not candidates:
            return None
        is_unambiguous = len({binary.build_id for binary in candidates}) == 1
        if self.assume_same_build and not frame.build_id and is_unambiguous:
            return candidates[0]
        if build_id:
            raise candidates[0].mismatch_error(path, build_id)
        reason = "the file is not on this machine or is newer than the trace"
        raise _unknown_build_error(path, reason, candidates[0])

    def _by_module_name(self, name: str) -> BundledBinary | None:
        """Finds a binary for Windows, which a trace names without its folder and its build id."""
        candidates = [binary for binary in self._known if traces.names_module(name, binary.path)]
        if len({binary.build_id for binary in candidates}) == 1 and self.assume_same_build:
            return candidates[0]
        if candidates:
            raise _unknown_build_error(name, "it does not say where the file is", candidates[0])
        return None

    def _read_build_id(self, path: str) -> str | None:
        if not os.path.isfile(path):
            return None
        if self._trace_time and os.stat(path).st_mtime > self._trace_time:
            return None
        if (build_id := registry.build_id(Path(path))) in self._by_build_id:
            self.has_used_installed_files = True
        return build_id


def _unknown_build_error(path: str, reason: str, candidate: BundledBinary) -> BazelwheelError:
    return BazelwheelError(
        path,
        f"could be of any build: the trace has no build id for it, and {reason}",
        f"If you know that it came from {candidate.bundle.index.wheel},"
        " name only that wheel's bundle and add --assume-same-build.",
    )


def symbolize(lines: Sequence[str], matcher: BinaryMatcher, provisioner: Provisioner) -> list[str]:
    """Returns the trace, with source lines added below each frame that is in a bundled binary."""
    progress = provisioner.progress
    frames_by_binary: dict[BundledBinary, list[Frame]] = collections.defaultdict(list)
    for frame in traces.frames(lines):
        if binary := matcher.binary_of(frame):
            frames_by_binary[binary].append(frame)
    if not frames_by_binary:
        progress("warning: no frame of the trace is in a binary that the symbols describe")
    if matcher.has_used_installed_files and not matcher.assume_same_build:
        progress(
            "note: the trace has no build ids, so they come from the files that are installed now."
            " If those were replaced after the crash, these lines are wrong."
        )
    calls_by_line: dict[int, list[Call]] = {}
    mappings = traces.mappings(lines) if frames_by_binary else {}
    for binary, frames in frames_by_binary.items():
        file = binary.bundle.debug_file(binary.build_id)
        platform = registry.of_file(file)
        assert platform, "The bundle has already read this file's build id."
        with platform.open_code(file) as code:
            by_line, problems = _addresses_in_file(binary, code, frames, mappings, progress)
        # A corrupted stack has a few frames that do not fit, and a trace of another build has many.
        if problems and (matcher.assume_same_build or len(problems) > len(by_line)):
            raise _does_not_fit_error(binary, problems[0])
        for reason in problems:
            progress(markup.plain(f"warning: a frame in {binary.path} is left as it is: {reason}"))
        if platform.needs_llvm:
            addr2line = provisioner.llvm_tool("llvm-addr2line")
        else:
            addr2line = provisioner.binutil("addr2line")
        calls = addresses.look_up(addr2line, file, set(by_line.values()))
        calls_by_line |= {index: calls[address] for index, address in by_line.items()}
    output: list[str] = []
    for index, line in enumerate(lines):
        output += _line_with_calls(line, calls_by_line.get(index))
    return output


def _addresses_in_file(
    binary: BundledBinary,
    code: Code,
    frames: Sequence[Frame],
    mappings: Mapping[str, int],
    progress: Progress,
) -> tuple[dict[int, int], list[str]]:
    """Returns the address in the file to look up for each frame, by the index of its line.

    The second result has a reason for each frame that does not fit the file.
    """
    by_line, problems = {}, []
    absolute = [frame for frame in frames if frame.relative_to == "process"]
    loaded_at = _load_address(binary, code, absolute, mappings, progress) if absolute else None
    for frame in frames:
        address = frame.address
        if frame.relative_to == "process":
            if loaded_at is None:
                continue
            address -= loaded_at
        elif frame.relative_to == "symbol":
            if frame.symbol not in code.exported:
                problems.append(f"it has no function {frame.symbol}")
                continue
            address += code.exported[frame.symbol].start
        if frame.is_return and code.follows_call(address):
            # Step back into the call, because what follows may be another line or function.
            address -= 1
        if code.holds(address):
            by_line[frame.line_index] = code.base_address + address
        else:
            problems.append(f"it has no code at {address:#x}")
    return by_line, problems


def _load_address(
    binary: BundledBinary,
    code: Code,
    frames: Sequence[Frame],
    mappings: Mapping[str, int],
    progress: Progress,
) -> int | None:
    """Returns where the process had loaded the binary. Warns and returns None if it is unclear."""
    listed = next((start for path, start in mappings.items() if binary.could_be_at(path)), None)
    candidates = addresses.possible_load_addresses(code, frames, listed)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        reason = "wherever it was loaded, some frame would not follow a call instruction"
        raise _does_not_fit_error(binary, reason)
    progress(
        f"warning: {binary.path} has too few frames to tell where it was loaded\n"
        "  Add the output of gdb's `info sharedlibrary` to the trace."
    )
    return None


def _does_not_fit_error(binary: BundledBinary, reason: str) -> BazelwheelError:
    return BazelwheelError(
        f"{binary.path} in {binary.bundle.file}",
        f"does not fit the trace: {reason}",
        "Use the symbol bundle that was built together with the wheel that crashed, and give the"
        " trace of only one process.",
    )


def _line_with_calls(line: str, calls: Sequence[Call] | None) -> Iterator[str]:
    """Yields a line of the trace, and then an indented line for each of its calls."""
    if not calls:
        yield line
        return
    text = line.rstrip("\r\n")
    ending = line[len(text) :] or "\n"
    indent = text[: len(text) - len(text.lstrip())] + "    "
    yield text + ending
    for depth, call in enumerate(calls, 1):
        location = f" at {call.location}" if call.location else ""
        inlined = " (inlined)" if depth < len(calls) else ""
        yield f"{indent}{call.function}{location}{inlined}{ending}"
