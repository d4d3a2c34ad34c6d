"""The steps that deal with debug info: they write the symbol bundle, and warn when it is too large.

Like the wheel, the bundle is made from fragments that are compressed separately and then joined.
"""

import dataclasses
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel import atomic
from bazelwheel.native import registry
from bazelwheel.native.plan import Linking
from bazelwheel.pipeline import handoff
from bazelwheel.pipeline.handoff import ProjectSummary, Report, SymbolsReport
from bazelwheel.symbols import bundle_format
from bazelwheel.wheel import assembly
from bazelwheel.wheel.fragment import create_fragment, on_disk, read_members
from bazelwheel.wheel.manifest import Entry, expanded
from bazelwheel.wheel.zip_writer import Archive

_LINE_DIRECTIVE = re.compile(r'(?m)^[ \t]*#[ \t]*(?:line[ \t]+)?\d+[ \t]+"([^"\n]+)"')
_DWARF_LIMIT = 1 << 32
_WARNING_SIZE = _DWARF_LIMIT * 3 // 4
_CONTRIBUTORS_SHOWN = 5


@dataclasses.dataclass(frozen=True)
class LinkedBinary:
    """A binary that this build links."""

    target: str
    binary: Path
    objects: Mapping[str, Sequence[Path]]
    """The object files that went into it, by the label of the target that compiled them."""


def pack_symbols(plan: Path, compression: Path, fragment: Path, report: Path) -> None:
    """Compresses one group's binaries as they were linked, before any stripping."""
    build_ids, files, notes = {}, {}, []
    for entry in handoff.read_manifest(plan):
        if not (entry.built and entry.relink):
            continue
        source = Path(entry.debug_info or entry.source)
        subject = f"warning: {entry.path} ({entry.target})"
        platform = registry.of_file(source)
        assert platform  # Only a binary has `relink` set.
        if not (build_id := platform.build_id(source)):
            notes.append(f"{subject} has no build id, so its symbols are not kept")
            notes.append(f"  Link it with --linkopt={platform.build_id_option}.")
            continue
        if entry.strip and ".debug_line" not in _section_sizes(source):
            notes.append(f"{subject} has no line tables, so traces will name only functions")
            notes.append("  Compile it with --copt=-g1, and do not strip it while linking.")
        build_ids[str(entry.path)] = build_id
        files[bundle_format.debug_file(build_id)] = source
    create_fragment(fragment, on_disk(files), handoff.read_preset(compression))
    handoff.write(report, SymbolsReport(notes, build_ids))


def pack_sources(
    sources: Sequence[str],
    split_dwarf: Sequence[str],
    templates: Sequence[str],
    compression: Path,
    fragment: Path,
) -> None:
    """Compresses the workspace's sources, the templates of generated ones, and split DWARF."""
    compiled = _files_below(sources)
    named = dict(_named_by_directives(compiled, _files_below(templates)))
    named |= {path: path for path in compiled}
    files = {bundle_format.source_file(name): Path(path) for name, path in named.items()}
    files |= {path: Path(path) for path in _files_below(split_dwarf)}
    create_fragment(fragment, on_disk(files), handoff.read_preset(compression))


def write_bundle(
    project: Path,
    audit: Path,
    fragments: Sequence[Path],
    reports: Sequence[Path],
    epoch: Path,
    directory: Path,
    notes: Path,
) -> Sequence[str]:
    """Joins the fragments into a bundle in `directory`, unless no binary has a build id."""
    groups = [handoff.read(report, SymbolsReport) for report in reports]
    build_ids = {path: each for group in groups for path, each in group.build_ids.items()}
    if build_ids:
        summary, linking = handoff.read(project, ProjectSummary), handoff.read(audit, Linking)
        stem = f"{summary.name_and_version}-{linking.tags}"
        index = bundle_format.Index(f"{stem}.whl", build_ids)
        members = {each.path: (each, file) for file in fragments for each in read_members(file)}
        with atomic.replacing(directory / f"{stem}{bundle_format.SUFFIX}") as output:
            archive = Archive(output, handoff.read_timestamp(epoch))
            assembly.add_text(archive, bundle_format.INDEX, index.text())
            assembly.add_members(archive, (members[path] for path in sorted(members)))
            archive.finish()
    return handoff.write_notes(notes, [line for group in groups for line in group.notes])


def measure_debug_info(links: Sequence[LinkedBinary], report: Path) -> None:
    """Warns of debug sections that come near the 4 GiB which 32-bit DWARF can address."""
    handoff.write(report, Report([note for link in links for note in _size_warnings(link)]))


def _size_warnings(link: LinkedBinary) -> Iterator[str]:
    for section, size in _section_sizes(link.binary).items():
        if size < _WARNING_SIZE:
            continue
        shares = {
            owner: sum(_section_sizes(file).get(section, 0) for file in files)
            for owner, files in link.objects.items()
        }
        largest = sorted(filter(shares.get, shares), key=lambda owner: -shares[owner])
        listing = ", ".join(
            f"{_user_label(owner)} ({shares[owner] >> 20:,} MiB)"
            for owner in largest[:_CONTRIBUTORS_SHOWN]
        )
        yield (
            f"warning: {section} of {_user_label(link.target)} is at {size / _DWARF_LIMIT:.0%}"
            " of the 4 GiB that 32-bit DWARF can address."
            f" The largest contributors are {listing or 'prebuilt'}\n"
            "  Leave them out of `debug-info` in [tool.bazelwheel], or set `split-dwarf`."
        )


def _section_sizes(file: Path) -> Mapping[str, int]:
    platform = registry.of_file(file)
    return platform.debug_section_sizes(file) if platform else {}


def _user_label(label: str) -> str:
    """Returns the label of the user's py_extension in place of the target that it generates."""
    return label.removesuffix(".linked.so")


def _named_by_directives(
    sources: Sequence[str], templates: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yields each name that #line puts in the debug info, with the template that it stands for.

    A generator may name its input from any folder above it, so only the end of the path is matched.
    """
    generated = (Path(path) for path in sources if templates and path.startswith("bazel-out/"))
    texts = (file.read_text("utf-8", "surrogateescape") for file in generated)
    names = {posixpath.normpath(name) for text in texts for name in _LINE_DIRECTIVE.findall(text)}
    for name in sorted(names):
        if matches := [path for path in templates if f"/{path}".endswith(f"/{name}")]:
            yield name, min(matches, key=len)


def _files_below(paths: Sequence[str]) -> list[str]:
    return [entry.source for entry in expanded(Entry(path, target=path) for path in paths)]
