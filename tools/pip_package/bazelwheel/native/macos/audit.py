"""Finds why macOS would not load a binary, and the oldest tag that a build's binaries allow."""

import re
from collections.abc import Iterator, Sequence

from bazelwheel.errors import raise_all
from bazelwheel.markup import some
from bazelwheel.native import python_abi
from bazelwheel.native.macos import describe, relink, systems
from bazelwheel.native.macos.describe import UNIVERSAL, as_mach
from bazelwheel.native.model import Binary, Defect, Fault, LinkSettings, NativeFile, listed
from bazelwheel.native.platform import Audit, System
from bazelwheel.native.unix_layout import BUILD_TREE
from bazelwheel.wheel.tags import Tags

PYTHON_LIBRARY = re.compile(r"(.*/)?(libpython3[\w.]*\.dylib|Python(3|T)?)")


def fatal_faults(shipped: Sequence[NativeFile], system: System) -> Iterator[Fault]:
    """Finds the binaries that no wheel for macOS may hold."""
    for file in shipped:
        if as_mach(file.binary).is_cut_short:
            yield Fault(file, "is cut short", "Build or fetch it again.")
        # Symbols name their library by its position in the list, so it cannot be taken out.
        if dropped := [name for name, new in file.renamed.items() if new is None]:
            cause = f"links to {dropped[0]}, which would put a second Python in the process"
            yield Fault(file, cause, "Link it with -Wl,-undefined,dynamic_lookup instead.")


def audit(
    files: Sequence[NativeFile],
    base: Sequence[NativeFile],
    tags: Tags,
    settings: LinkSettings,
    newest: System,
) -> Audit:
    """Checks that the wheel will load, and tags it for the newest macOS that a binary needs."""
    shipped = [file for file in files if file.path]
    faults = list(_undefined_symbols(shipped, base, settings))
    if tags.abi == "abi3":
        symbols = {file: describe.read_symbols(file.source, False) for file in shipped}
        faults += python_abi.stable_abi_faults(symbols, tags, settings)
    raise_all([fault.error for fault in faults if fault.is_fatal])

    is_universal = all(file.binary.architecture == UNIVERSAL for file in shipped)
    processors = list(systems.OLDEST) if is_universal else [newest.architecture]
    needs = [
        (version, file)
        for file in shipped
        for processor, version in as_mach(file.binary).minimum.items()
        # Every Mac with arm64 has macOS 11, so that does not raise the tag of a universal wheel.
        if processor in processors and version > systems.OLDEST[processor]
    ]
    oldest = min(systems.OLDEST[processor] for processor in processors)
    needed, file = max(needs, key=lambda pair: pair[0], default=(oldest, shipped[0]))
    major, minor = systems.as_tagged(needed)
    if (major, minor) != needed:
        cause = f"is built for macOS {systems.dotted(needed)}, and a tag can only say {major}.0"
        faults.append(Fault(file, cause, f"Build it for {major}.0 or {major + 1}.0."))
    return Audit(
        (f"macosx_{major}_{minor}_{UNIVERSAL if is_universal else processors[0]}",), faults
    )


def defects(path: str, binary: Binary) -> Iterator[Defect]:
    """Finds the loader's objections to one binary of a finished wheel, whichever tool built it."""
    mach = as_mach(binary)
    entries = {
        each for each in mach.search_path if not f"{each}/".startswith(systems.SYSTEM_FOLDERS)
    }
    if stray := entries - relink.kept_entries(entries, "").keys():
        yield Defect("search-path", f"searches {some(stray)}", stops_loading=False)
    if fixed := set(filter(_is_path_of_builder, (*mach.needed, *mach.optional))):
        yield Defect("search-path", f"loads {some(fixed)} by that path", stops_loading=False)
    # Only macOS on arm64 insists on a signature.
    if broken := mach.symbols.broken_signatures:
        cause = f"has code for {some(broken)} that was changed after it was signed"
        yield Defect("signature", cause, stops_loading="arm64" in broken)
    if "arm64" in mach.unsigned:
        yield Defect("signature", "has code for arm64 with no signature")


def _is_path_of_builder(library: str) -> bool:
    is_absolute = library.startswith("/") and not library.startswith(systems.SYSTEM_FOLDERS)
    return is_absolute or bool(BUILD_TREE.search(library))


def _undefined_symbols(
    shipped: Sequence[NativeFile], base: Sequence[NativeFile], settings: LinkSettings
) -> Iterator[Fault]:
    """Finds what -undefined dynamic_lookup has let through, other than CPython's own symbols."""
    unbound = {
        file: names
        for file in shipped
        if (
            names := {
                name
                for name in describe.unbound_imports(file.source)
                if not (python_abi.PYTHON_NAME.match(name) or settings.allows_undefined(name))
            }
        )
    }
    if not unbound:
        return
    defined = set().union(*(describe.exports(file.source) for file in (*shipped, *base)))
    has_excluded = any(file.excluded for file in shipped)
    for file, names in unbound.items():
        if missing := sorted(names - defined):
            yield Fault(
                file,
                f"uses {listed(missing)}, which no library that it links to defines",
                "Add the library that defines it to `deps`. If something else supplies it, list it"
                " in `allow-undefined` of [tool.bazelwheel].",
                is_fatal=file.is_importable and not has_excluded,
            )
