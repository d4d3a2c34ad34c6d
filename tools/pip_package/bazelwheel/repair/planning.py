"""Decides what to graft and how to patch and tag, with the same resolver and audit as the rule."""

import contextlib
import dataclasses
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from bazelwheel.errors import BazelwheelError, ManyErrors, UsageError, raise_all
from bazelwheel.native import library_names, registry
from bazelwheel.native.model import Arrangement, LinkSettings, NativeFile
from bazelwheel.native.platform import Platform, System
from bazelwheel.native.required import RequiredLibraries
from bazelwheel.native.resolve import Resolver
from bazelwheel.repair.input_wheel import InputWheel
from bazelwheel.repair.machine import Machine
from bazelwheel.repair.options import Options
from bazelwheel.wheel.manifest import Entry
from bazelwheel.wheel.tags import Tags

# The audit's remedies speak of the rule, which this command's users do not have.
_ADVICE_FOR_THE_RULE = re.compile(r"\n  .*(bazelwheel|build_pip_package|`graft`|`files`).*")


@dataclasses.dataclass(frozen=True)
class Plan:
    """What becomes of a wheel's binaries."""

    platform: Platform
    own: Mapping[str, NativeFile]
    """The wheel's binaries, by their paths in the archive that was given."""
    grafted: Sequence[NativeFile]
    arrangement: Arrangement
    platform_tags: tuple[str, ...]
    warnings: Sequence[str]


def plan(wheel: InputWheel, tags: Tags, options: Options) -> Plan | None:
    """Plans the repair, or raises every reason against it. Returns None if there is no binary."""
    platform, wanted = _platform_and_wanted_system(wheel, tags, options)
    own = dict(_binaries(wheel, platform, platform.systems(tags.platforms)))
    if not own:
        return None
    name = wheel.name_and_version.partition("-")[0]
    limit = "_".join(map(str, wanted.minimum[1])) if wanted and wanted.minimum else None
    # Another library of the process may define any symbol, and only the wheel's author knows.
    settings = LinkSettings(name, limit, dict.fromkeys(options.excluded, ""), ["*"])
    try:
        system = platform.newest_system([file.binary for file in own.values()], limit)
    except BazelwheelError as error:
        cause = "is older than any tag for that processor"
        raise UsageError(f"--plat {options.platform_tag}", cause, "Choose a newer one.") from error

    files, folder = list(own.values()), name + options.libraries_suffix
    machine = Machine(platform, system, options, files)
    none_required = RequiredLibraries(platform, ())
    resolver = Resolver(files, folder, settings, platform, system, none_required, machine.find)
    raise_all(resolver.resolve_all())
    grafted = [file for file in machine.found if file.path]
    files += grafted
    try:
        fatal = platform.fatal_faults(files, system)
        is_waived = options.allows_newer_processor
        raise_all([each.error for each in fatal if not (is_waived and each.is_about_processor)])
        arrangement = platform.arrange(files, name, _packages(wheel))
        audit = platform.audit(files, [], _python_tags(tags), settings, system)
    except ManyErrors as error:
        cause = f"cannot be repaired\nerror: {_ADVICE_FOR_THE_RULE.sub('', str(error))}"
        remedy = "Mend those binaries, and build the wheel again. For a newer glibc, change --plat."
        raise BazelwheelError(wheel.path, cause, remedy) from error

    before, after = (
        {one.architecture for one in platform.systems(each)}
        for each in (tags.platforms, audit.platform_tags)
    )
    if lost := sorted(before - after):
        cause = f"is tagged for {lost[0]}, and not all of its binaries have code for that"
        raise BazelwheelError(wheel.path, cause, "Build them for it too, or correct the tag.")

    possible = () if wanted and options.only_that_tag else audit.platform_tags
    warnings = (f"warning: {each.error}" for each in [*arrangement.warnings, *audit.warnings])
    return Plan(
        platform,
        own,
        grafted,
        arrangement,
        platform_tags=tuple(sorted({*possible, *(wanted.tags if wanted else ())})),
        warnings=[_ADVICE_FOR_THE_RULE.sub("", each) for each in dict.fromkeys(warnings)],
    )


def true_tags(wheel: InputWheel, tags: Tags) -> Tags:
    """Returns the wheel's tags, or those for Linux if it is pure in name only.

    A build tool does not know of a library that is packaged as data and opened with ctypes.
    """
    linux = registry.named("linux")
    for copy in wheel.unpacked.values() if tags.is_pure else ():
        with contextlib.suppress(BazelwheelError):
            if (binary := linux.read(copy)) and binary.is_linked:
                return dataclasses.replace(tags, platforms=(f"linux_{binary.architecture}",))
    return tags


def installed_path(path: str) -> str:
    """Turns a path in an archive into the form that planning uses, which `paths` describes."""
    top, _, rest = path.partition("/")
    if not top.endswith(".data"):
        return path
    scheme, _, below = rest.partition("/")
    return below if scheme in ("platlib", "purelib") else f".data/{rest}"


def _platform_and_wanted_system(
    wheel: InputWheel, tags: Tags, options: Options
) -> tuple[Platform, System | None]:
    platform = registry.of_tag(tags.platforms[0])
    if not (platform and (given := platform.systems(tags.platforms))):
        cause = f"is tagged for {tags.platforms[0]}, which is none of Linux, macOS and Windows"
        raise BazelwheelError(wheel.path, cause, "Use that system's own tool.")
    wanted = None
    if tag := options.platform_tag:
        # auditwheel lets the processor be left out.
        systems = platform.systems([tag, f"{tag}_{given[0].architecture}"])
        wanted = next(
            (each for each in systems if each.architecture == given[0].architecture), None
        )
        is_untagged = not given[0].minimum and given[0].tag.startswith("linux")
        if (
            platform.name != "linux"
            or not wanted
            or not (is_untagged or wanted.family == given[0].family)
        ):
            cause = f"is not a tag for Linux that {wheel.path.name} can have"
            remedy = "Name one for its processor and C library, such as manylinux_2_28_x86_64."
            raise UsageError(f"--plat {tag}", cause, remedy)
    is_musl = (wanted or given[0]).family == "musllinux"
    return registry.named("musl") if is_musl else platform, wanted


def _binaries(
    wheel: InputWheel, platform: Platform, systems: Sequence[System]
) -> Iterator[tuple[str, NativeFile]]:
    """Yields the binaries for the wheel's own processor. Any others are only data to it."""
    for path, copy in wheel.unpacked.items():
        try:
            binary = platform.read(copy)
        except BazelwheelError as error:
            # Test data may start like a binary, and nothing loads a file of such a name.
            if not library_names.is_loadable_name(path):
                continue
            cause = f"{path!a} is a damaged binary ({error.__cause__})"
            raise BazelwheelError(wheel.path, cause, "Build the wheel again.") from error
        # Windows runs programs for other processors too, but they cannot share the wheel's DLLs.
        as_library = binary and binary.is_linked and dataclasses.replace(binary, is_program=False)
        if binary and as_library and any(each.accepts(as_library) for each in systems):
            entry = Entry(str(copy), wheel.path.name, installed_path(path))
            yield path, NativeFile.of(entry, binary)


def _packages(wheel: InputWheel) -> set[str]:
    parts = (posixpath.split(installed_path(member.path)) for member in wheel.members)
    return {folder for folder, name in parts if name == "__init__.py"}


def _python_tags(tags: Tags) -> Tags:
    """Returns the tags as the audit knows them. It knows nothing of Pythons other than CPython."""
    is_known = re.fullmatch(r"cp3\d+", tags.python) and re.fullmatch(r"abi3|cp3\d+t?", tags.abi)
    return Tags(tags.python, tags.abi) if is_known else Tags()
