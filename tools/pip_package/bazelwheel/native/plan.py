"""Plans a wheel's compiled code: which files ship, how each is patched, and the wheel's tags.

This reads only headers and symbol tables. The packing step carries the plan out.
"""

import dataclasses
import itertools
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.native import library_names, nvidia, python_abi, registry
from bazelwheel.native.model import Fault, LinkSettings, NativeFile, RequiredLibrary
from bazelwheel.native.platform import Platform, System
from bazelwheel.native.python_abi import TargetPython
from bazelwheel.native.required import RequiredLibraries, libraries_by_pin
from bazelwheel.native.resolve import Resolver
from bazelwheel.wheel import module_names
from bazelwheel.wheel.manifest import Entry
from bazelwheel.wheel.tags import Tags, python_and_abi


@dataclasses.dataclass(frozen=True)
class Linking:
    """What a plan means for the wheel as a whole."""

    tags: Tags
    notes: list[str]
    """The warnings, and a line for each grafted library."""
    borrowed_folders: list[str]
    """The folders of site-packages in which other wheels supply libraries."""
    outside_libraries: list[str]
    """The needed libraries that a base wheel has, or that are kept out."""
    launchers: dict[str, str]
    """For each script that only starts a program, the path of that program."""
    preloading_files: dict[str, str]
    """The text files, by path, that load a sanitizer before Python starts."""
    searching_packages: dict[str, list[str]]
    """For each __init__.py that has to tell the loader of some folders, those folders."""
    loading_packages: dict[str, list[str]]
    """For each __init__.py that has to load libraries of required wheels, their paths."""
    required: dict[str, list[str]]
    """For each wheel that it has to require, as NAME==VERSION, the libraries that it needs."""


@dataclasses.dataclass(frozen=True)
class Plan:
    """The decisions about each input, and about the wheel as a whole."""

    entries: dict[Entry, list[Entry]]
    """For each input that ships, the same entry with its patches, once for each of its paths."""
    linking: Linking


def plan(
    platform: Platform,
    entries: Sequence[Entry],
    base: Sequence[Entry],
    settings: LinkSettings,
    abi: str,
    python: TargetPython,
    packages: Collection[str] = (),
    required_libraries: Iterable[RequiredLibrary] = (),
) -> Plan:
    """Plans the wheel, or raises every reason why it would not load.

    `entries` are the inputs that may be binaries, `base` the planned binaries of the wheels that
    this one is a plugin of, and `abi` the rule's attribute of that name. `packages` are the
    folders in which the wheel has an __init__.py that is not among `entries`.
    """
    libraries_folder = f"{settings.name}.libs"
    located = {entry: _with_default_folder(entry, libraries_folder) for entry in entries}
    by_entry = {
        entry: NativeFile.of(located[entry], binary)
        for entry in located
        if (binary := platform.read(Path(entry.source)))
    }
    data = {entry: at for entry, at in located.items() if at.path and entry not in by_entry}
    files, in_base = list(by_entry.values()), list(_base_files(platform, base))
    _refuse_other_systems(platform, data.values(), has_binaries=bool(_shipped(files)))
    # A library that a base wheel already installs does not ship again.
    for entry, file in by_entry.items():
        if not entry.path and any(map(file.equals, in_base)):
            file.path = None

    faults = platform.drop_aliases(_shipped(files))
    required = RequiredLibraries(platform, required_libraries)
    system = _resolve(platform, files, in_base, libraries_folder, settings, required)
    shipped = _shipped(files)
    packages = {*packages, *_packages(data.values())}
    arrangement = platform.arrange(shipped, settings.name, packages)
    loading_packages, loading_warnings = required.loading_packages(shipped, packages)
    faults += [*arrangement.warnings, *loading_warnings]
    tags = _python_tags(shipped, data.values(), abi, python)
    if system:
        audit = platform.audit(files, in_base, tags, settings, system)
        tags = dataclasses.replace(tags, platforms=audit.platform_tags)
        faults += [*audit.warnings, *_import_faults(platform, shipped, tags)]
    faults += _files_mistaken_for_binaries(platform, shipped, data.values())

    folders = {folder for file in shipped for folder in file.folders}
    sanitizer = next((file.path for file in shipped if platform.must_load_first(file.name)), None)
    warnings = dict.fromkeys(f"warning: {fault.error}" for fault in faults)
    linking = Linking(
        tags=tags,
        notes=[*_graft_notes(files, in_base), *warnings],
        borrowed_folders=sorted(folders - {file.folder for file in shipped}),
        outside_libraries=sorted(
            {name for file in shipped for name in (*file.excluded, *file.from_base)}
        ),
        launchers=arrangement.launchers,
        preloading_files=platform.preloading_files(settings.name, sanitizer) if sanitizer else {},
        searching_packages=arrangement.searching_packages,
        loading_packages=loading_packages,
        required=libraries_by_pin(shipped),
    )
    planned = {
        entry: _final_entries(platform, file, arrangement.copies.get(file, ()))
        for entry, file in by_entry.items()
        if file.path
    }
    return Plan({entry: [at] for entry, at in data.items()} | planned, linking)


def _packages(data: Iterable[Entry]) -> Iterator[str]:
    parts = (posixpath.split(str(entry.path)) for entry in data)
    return (folder for folder, name in parts if name == "__init__.py")


def _shipped(files: Iterable[NativeFile]) -> list[NativeFile]:
    return [file for file in files if file.path]


def _with_default_folder(entry: Entry, libraries_folder: str) -> Entry:
    if entry.role != "placed" or entry.path:
        return entry
    return dataclasses.replace(
        entry, path=f"{libraries_folder}/{posixpath.basename(entry.original)}"
    )


def _base_files(platform: Platform, entries: Sequence[Entry]) -> Iterator[NativeFile]:
    for entry in entries:
        if binary := platform.read(Path(entry.source)):
            file = NativeFile.of(dataclasses.replace(entry, role="base"), binary)
            file.names.add(posixpath.basename(entry.original))
            yield file


def _refuse_other_systems(platform: Platform, data: Iterable[Entry], has_binaries: bool) -> None:
    """Raises if a file was built for another system and is evidently meant to be loaded.

    An extension module always is. A library may be only data if the wheel has binaries for the
    right system too, and a program may always be.
    """
    for entry in data:
        path, source = str(entry.path), Path(entry.source)
        is_module = path.endswith(module_names.EXTENSIONS)
        if not (is_module or (not has_binaries and library_names.is_loadable_name(path))):
            continue
        other = registry.of_file(source)
        if other and other.name != platform.name and other.read(source):
            cause = f"is built for {other.title}, and the build is for {platform.title}"
            remedy = "Choose the file with a select(), or build for its system with --platform."
            raise BazelwheelError(f"{path} ({entry.target})", cause, remedy)


def _resolve(
    platform: Platform,
    files: Sequence[NativeFile],
    in_base: Sequence[NativeFile],
    libraries_folder: str,
    settings: LinkSettings,
    required: RequiredLibraries,
) -> System | None:
    """Finds every needed library. Returns the newest system for the wheel, if it has binaries."""
    if not (placed := _shipped(files)):
        return None
    system = platform.newest_system([file.binary for file in placed], settings.newest_system)
    errors = Resolver(
        [*files, *in_base], libraries_folder, settings, platform, system, required
    ).resolve_all()
    shipped = _shipped(files)
    first = next(file for file in placed if system.accepts(file.binary))
    for file in shipped:
        if not system.accepts(file.binary):
            cause = (
                f"is for {file.binary.architecture}, and {first} for {first.binary.architecture}"
            )
            errors.append(Fault(file, cause, "Build one wheel for each architecture.").error)
    raise_all([*(fault.error for fault in platform.fatal_faults(shipped, system)), *errors])
    return system


def _python_tags(
    shipped: Sequence[NativeFile], data: Iterable[Entry], abi: str, python: TargetPython
) -> Tags:
    abis = {
        str(file.path): python_abi.module_abi(file, abi, python)
        for file in shipped
        if file.binary.entry_points
    }
    # Byte code that ships in place of its source runs on one version of Python only.
    for entry in data:
        is_built = entry.source.startswith("bazel-out/")
        if is_built and entry.source.endswith(".pyc") and "__pycache__" not in entry.source:
            abis[str(entry.path)] = python.abi
    interpreter, narrowest = python_and_abi(abis, abi, python.abi)
    return Tags(interpreter, narrowest if shipped else "none")


def _import_faults(
    platform: Platform, shipped: Sequence[NativeFile], tags: Tags
) -> Iterator[Fault]:
    """Warns of modules that no import will find. The wheel may load them in its own way."""
    system, *_ = platform.systems(tags.platforms[:1])
    needed = {library for file in shipped for library in file.providers.values()}
    for file in shipped:
        if file.is_importable:
            suits_python = module_names.suits_python(file.name, tags.python, tags.abi)
            if not (suits_python and system.imports(file.name)):
                tag = f"{tags.python}-{tags.abi}-{system.tag}"
                remedy = "Give it the suffix of the Python and the platform that it is built for."
                yield Fault(file, f"has a suffix that not every Python of {tag} imports", remedy)
        elif file not in needed:
            fault = python_abi.missing_entry_point(str(file.path), file.binary)
            if fault:
                yield fault._replace(subject=file)
        if names := list(filter(platform.is_python_library, file.excluded)):
            yield Fault(
                file,
                f"links to {', '.join(names)}, which many Pythons do not have",
                "Take it out of `exclude-libs`. The build then drops that link from a library.",
            )


def _files_mistaken_for_binaries(
    platform: Platform, shipped: Sequence[NativeFile], data: Iterable[Entry]
) -> Iterator[Fault]:
    """Warns of files that cannot be loaded, and have the name of a module or a needed library."""
    unloadable = {str(entry.path) for entry in data}
    unloadable |= {str(file.path) for file in shipped if not file.binary.is_linked}
    remedy = "If it is a link stored as text or a Git LFS pointer, list the real file."
    for path in sorted(unloadable):
        if module_names.name_of(path) and not module_names.is_named_like_library(path):
            cause = f"is named as a module, but is not a shared library for {platform.title}"
            yield Fault(path, cause, remedy)
    for file in shipped:
        folders = platform.kept_search_folders(file.binary.search_path, file.folder) + file.folders
        for library in file.providers.values():
            for folder in itertools.takewhile(library.folder.__ne__, folders):
                if (path := posixpath.join(folder, library.name)) in unloadable:
                    cause = f"is not a library, and {file} finds it before {library.path}"
                    yield Fault(path, cause, remedy)


def _final_entries(platform: Platform, file: NativeFile, copies: Sequence[str]) -> list[Entry]:
    final = dataclasses.replace(
        file.entry,
        executable=file.entry.executable or file.binary.is_program,
        relink=platform.changes(file) if file.binary.is_linked else None,
    )
    return [dataclasses.replace(final, path=path) for path in (file.path, *copies)]


def _graft_notes(files: Sequence[NativeFile], in_base: Sequence[NativeFile]) -> Iterator[str]:
    installed = _shipped([*files, *in_base])
    for file in files:
        origin = f"{file.source.name} ({file.entry.target})"
        if file.new_library_name and file.entry.role in ("graft", "toolchain"):
            yield f"grafted {origin} as {file.path}"
        elif file.entry.role == "graft" and any(map(nvidia.is_driver, file.names)):
            yield (
                f"warning: {origin} is part of NVIDIA's driver, so it was not grafted\n"
                "  Take it out of `graft`. The user's machine supplies it."
            )
        elif file.entry.role == "graft" and not any(map(file.equals, installed)):
            yield (
                f"warning: no binary links to {origin}, so it was not grafted\n"
                "  If it is loaded by name at run time, ship it through `files`."
            )
