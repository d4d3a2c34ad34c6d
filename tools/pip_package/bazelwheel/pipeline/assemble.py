"""The last step, which joins the compressed fragments into the wheel."""

import collections
import dataclasses
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from bazelwheel import atomic
from bazelwheel.errors import BazelwheelError, raise_all
from bazelwheel.native import gpu_code, library_names, registry
from bazelwheel.native.plan import Linking
from bazelwheel.pipeline import handoff
from bazelwheel.pipeline.handoff import ProjectSummary, Report
from bazelwheel.wheel import fragment, origins, package_init, paths, scripts
from bazelwheel.wheel.assembly import assemble
from bazelwheel.wheel.listing import ListedFile, Listing
from bazelwheel.wheel.zip_writer import Member

_LARGEST_SHOWN = 3


@dataclasses.dataclass(frozen=True)
class Dependencies:
    """The build graph below the wheel's rule, as dependencies.bzl writes it."""

    rule: str
    edges: Mapping[str, Sequence[str]]
    """The direct dependencies of each target."""


def write_wheel(
    project: Path,
    audit: Path,
    reports: Sequence[Path],
    fragments: Sequence[Path],
    dist_info: Sequence[Path],
    bases: Sequence[Path],
    dependencies: Path,
    distributions: Sequence[str],
    epoch: Path,
    directory: Path,
    notes: Path,
    listing: Path,
) -> Sequence[str]:
    """Writes the wheel into `directory`, and gathers the warnings of all steps in `notes`.

    `bases` are the listings of the wheels that this one is a plugin of, and `distributions` the
    other PyPI packages that the build graph says its code depends on.
    """
    summary, linking = handoff.read(project, ProjectSummary), handoff.read(audit, Linking)
    raise_all(list(_unrequired_wheels(linking.required, summary)))
    name = summary.name_and_version
    wheel = directory / f"{name}-{linking.tags}.whl"
    base_files = (file for base in bases for file in Listing.parse(base.read_bytes()).files)
    base_hashes = {file.path: file.sha256 for file in base_files}
    timestamp = handoff.read_timestamp(epoch)

    def generated_files(shipped: Sequence[Member]) -> dict[str, str]:
        graph = handoff.read(dependencies, Dependencies)
        owners = ((member.path, member.target) for member in shipped)
        traced = origins.Origins.trace(graph.rule, graph.edges, owners, linking.outside_libraries)
        launchers = {
            paths.in_wheel(path, name): scripts.launcher(program)
            for path, program in linking.launchers.items()
        }
        origins_file = {f"{name}.dist-info/{origins.NAME}": traced.text()}
        return linking.preloading_files | launchers | origins_file

    with atomic.replacing(wheel) as output:
        members = assemble(
            output,
            fragments,
            dist_info,
            name,
            linking.tags,
            timestamp,
            base_hashes,
            generated_files,
            package_init.edits(linking.searching_packages, linking.loading_packages),
        )
        if summary.max_size is not None and output.tell() > summary.max_size:
            raise _too_large(wheel.name, output.tell(), summary.max_size, members, fragments)

    files = [
        ListedFile(member.path, member.sha256, member.executable, member.copy_of)
        for member in members
        if not member.path.startswith(f"{name}.dist-info/")
    ]
    Listing(files, linking.borrowed_folders, summary.bases).write(listing)
    lines = [*summary.notes, *linking.notes]
    lines += [line for report in reports for line in handoff.read(report, Report).notes]
    lines += [*_likely_mistakes(members), *_missing_requirements(distributions, summary)]
    return handoff.write_notes(notes, lines)


def _likely_mistakes(members: Sequence[Member]) -> Iterator[str]:
    if ".dist-info/" in members[0].path:
        yield "warning: the wheel holds only metadata\n  List what should ship in `deps`."
    for member in members:
        if member.path == "__init__.py":
            yield (
                f"warning: {member.origin} would be installed at the top of site-packages\n"
                "  Point `imports` or `strip_prefix` at the folder above its package."
            )


def _missing_requirements(distributions: Sequence[str], summary: ProjectSummary) -> Iterator[str]:
    """Warns about PyPI packages that the build depends on but the metadata does not require.

    Their code stays out of the wheel, so pip has to install them.
    """
    names = {re.sub(r"[-_.]+", "-", name).lower() for name in distributions}
    if missing := sorted(names - {summary.name, *summary.requirements}):
        yield (
            f"warning: its code depends on {', '.join(missing)}, which the wheel does not require\n"
            "  Add that to `dependencies` in [project], or to an extra."
        )


def _unrequired_wheels(
    required: Mapping[str, Sequence[str]], summary: ProjectSummary
) -> Iterator[BazelwheelError]:
    """Yields an error for each wheel that has to supply libraries and that pip will not install."""
    for pin, libraries in required.items():
        name, _, version = pin.partition("==")
        if name in summary.requirements:
            continue
        # NVIDIA keeps its interfaces within a major version. Of other wheels that is not known.
        next_major = Version(version).major + 1
        line = f"{name}>={version},<{next_major}" if name.startswith("nvidia-") else pin
        yield BazelwheelError(
            summary.name,
            f"loads {', '.join(libraries)} from {name}, which it does not require",
            "Add this line to `dependencies` in [project], or to `requires` of build_pip_package:"
            f'\n    "{line}",',
        )


def _too_large(
    wheel: str, size: int, limit: int, members: Sequence[Member], fragments: Sequence[Path]
) -> BazelwheelError:
    largest = sorted(members, key=lambda member: -member.compressed_size)[:_LARGEST_SHOWN]
    listing = ", ".join(f"{member.path} ({member.compressed_size:,})" for member in largest)
    cause = f"has {size:,} bytes, and max-size allows {limit:,}. The largest files are {listing}"
    if costs := _gpu_costs(fragments):
        cause += f". Compressed, its GPU code takes about: {gpu_code.costs(costs)}"
    return BazelwheelError(
        wheel, cause, 'Leave files out, set compression = "small", or raise max-size.'
    )


def _gpu_costs(fragments: Sequence[Path]) -> Mapping[str, int]:
    totals: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "binary")
        for file in fragments:
            with file.open("rb") as stream:
                for member in fragment.read_members(file):
                    if not library_names.is_loadable_name(member.path) and not member.executable:
                        continue
                    copy.write_bytes(fragment.read_content(stream, member))
                    if (platform := registry.of_file(copy)) and platform.read(copy):
                        totals += gpu_code.compressed_sizes(copy, platform.gpu_images(copy))
    return totals
