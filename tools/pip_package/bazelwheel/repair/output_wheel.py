"""Writes the repaired wheel and its symbol bundle, with the same writers as the rule."""

import dataclasses
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.errors import BazelwheelError
from bazelwheel.native.model import NativeFile
from bazelwheel.repair.input_wheel import InputWheel
from bazelwheel.repair.options import Options
from bazelwheel.repair.planning import Plan, installed_path
from bazelwheel.symbols import bundle_format
from bazelwheel.wheel import assembly, fragment, package_init, paths, scripts
from bazelwheel.wheel.tags import Tags
from bazelwheel.wheel.zip_writer import Archive, Member


@dataclasses.dataclass(frozen=True)
class Writer:
    """Carries out one plan."""

    wheel: InputWheel
    plan: Plan
    options: Options
    scratch: Path

    def write(self, output: Path, tags: Tags) -> None:
        """Writes the wheel to `output`, after its symbols if those were asked for."""
        with_symbols = self._with_debug_info() if self.options.symbols else {}
        changed_file = self.scratch / "changed"
        sources = self._changed_binaries(with_symbols)
        fragment.create_fragment(changed_file, sources, self.options.preset)
        changed = {member.path: member for member in fragment.read_members(changed_file)}
        members = [
            (changed.pop(each.path), changed_file)
            if each.path in changed
            else (each, self.wheel.path)
            for each in self.wheel.members
            if installed_path(each.path) not in self.plan.arrangement.launchers
        ]
        members += [(member, changed_file) for member in changed.values()]
        dist_info = f"{self.wheel.name_and_version}.dist-info"
        members.sort(key=lambda pair: pair[0].path.startswith(f"{dist_info}/"))

        by_installed_path = package_init.edits(self.plan.arrangement.searching_packages, {})
        edits = {
            member.path: edit
            for member in self.wheel.members
            if (edit := by_installed_path.get(installed_path(member.path)))
        }
        texts = {
            self._in_archive(path): scripts.launcher(program)
            for path, program in self.plan.arrangement.launchers.items()
        }
        texts[f"{dist_info}/WHEEL"] = _retagged(self.wheel.wheel_file, tags)
        with atomic.replacing(output) as stream:
            archive = Archive(stream, self.options.timestamp)
            written = assembly.add_members(archive, members, edits)
            written += [assembly.add_text(archive, path, text) for path, text in texts.items()]
            assembly.finish_wheel(archive, written, dist_info)
            if with_symbols:
                self._write_symbols(output, with_symbols)

    def _changed_binaries(
        self, with_symbols: Mapping[NativeFile, str]
    ) -> Iterator[fragment.Source]:
        """Yields each binary that is new, moves or is patched, and keeps it open until the next."""
        in_wheel = {member.path: member for member in self.wheel.members}
        files: list[tuple[Member | None, NativeFile]]
        files = [(in_wheel[path], file) for path, file in self.plan.own.items()]
        files += [(None, file) for file in self.plan.grafted]
        for member, file in files:
            has_moved = not member or installed_path(member.path) != file.path
            strips = file in with_symbols or (
                self.options.strips and bool(not member or file.binary.entry_points)
            )
            if not (has_moved or strips or self._needs_patching(file)):
                continue
            places = [member.path if member and not has_moved else self._new_path(str(file.path))]
            places += map(self._new_path, self.plan.arrangement.copies.get(file, ()))
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                changes, strip = self.plan.platform.changes(file), self._strip() if strips else None
                result, patches = self.plan.platform.patch(
                    file.source, changes, strip, Path(folder)
                )
                for place in places:
                    with result.open("rb") as content:
                        is_executable = member.executable if member else True
                        yield fragment.Source(place, str(file), content, is_executable, patches)

    def _needs_patching(self, file: NativeFile) -> bool:
        """Returns whether the binary would miss one of its libraries if it stayed as it is."""
        platform = self.plan.platform
        searched = platform.search_folders(file.binary.search_path, file.folder)
        return None in file.renamed.values() or not all(
            library.path in platform.places_to_look(needed, file.folder, searched)
            for needed, library in file.providers.items()
        )

    def _in_archive(self, path: str) -> str:
        return paths.in_wheel(path, self.wheel.name_and_version)

    def _new_path(self, path: str) -> str:
        if any(installed_path(member.path) == path for member in self.wheel.members):
            cause = f"already has a file at {path!a}, where a library has to go"
            raise BazelwheelError(self.wheel.path, cause, "Choose another folder with --lib-sdir.")
        return self._in_archive(path)

    def _strip(self) -> str:
        names = (
            ["llvm-strip", "strip"] if self.plan.platform.needs_llvm else ["strip", "llvm-strip"]
        )
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            remedy = "Install binutils or LLVM, or leave out --strip and --symbols."
            raise BazelwheelError(names[0], "is not on PATH", remedy)
        return program

    def _with_debug_info(self) -> dict[NativeFile, str]:
        """Returns the build id of each binary whose debug info can go into a bundle."""
        platform = self.plan.platform
        return {
            file: build_id
            for file in (*self.plan.own.values(), *self.plan.grafted)
            if platform.debug_section_sizes(file.source)
            and (build_id := platform.build_id(file.source))
        }

    def _write_symbols(self, wheel: Path, build_ids: Mapping[NativeFile, str]) -> None:
        assert self.options.symbols
        files = {bundle_format.debug_file(each): file.source for file, each in build_ids.items()}
        packed = self.scratch / "symbols"
        fragment.create_fragment(packed, fragment.on_disk(files), self.options.preset)
        index = bundle_format.Index(wheel.name, {str(f.path): it for f, it in build_ids.items()})
        with atomic.replacing(self.options.symbols / (wheel.stem + bundle_format.SUFFIX)) as stream:
            archive = Archive(stream, self.options.timestamp)
            assembly.add_text(archive, bundle_format.INDEX, index.text())
            assembly.add_members(
                archive, ((each, packed) for each in fragment.read_members(packed))
            )
            archive.finish()


def _retagged(wheel_file: bytes, tags: Tags) -> str:
    """Returns the text of WHEEL with these tags, in which a dot stands between alternatives."""
    lines = wheel_file.decode("utf-8-sig", "replace").splitlines()
    kept = [line for line in lines if line.strip() and not re.match(r"(?i)tag:", line)]
    if not tags.is_pure:
        kept = [re.sub(r"(?i)^(Root-Is-Purelib:).*", r"\1 false", line) for line in kept]
    kept += [
        f"Tag: {tag}"
        for python in tags.python.split(".")
        for abi in tags.abi.split(".")
        for tag in Tags(python, abi, tags.platforms).expanded()
    ]
    return "".join(f"{line}\n" for line in kept)
