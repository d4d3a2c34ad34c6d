"""The steps that look at all of a wheel's binaries together."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from bazelwheel.native import registry
from bazelwheel.native.model import LinkSettings, RequiredLibrary
from bazelwheel.native.plan import plan
from bazelwheel.native.python_abi import TargetPython
from bazelwheel.pipeline import handoff
from bazelwheel.wheel.manifest import expanded


@dataclasses.dataclass(frozen=True)
class StaticLibrary:
    """A library that several shared objects of the wheel link statically."""

    target: str
    objects: Sequence[Path]
    """The files that hold its compiled code."""
    users: Mapping[str, Path]
    """The file of each of those shared objects, by its label."""


def link(
    system: str,
    plans: Mapping[Path, Path],
    base_plans: Sequence[Path],
    settings: Path,
    abi: str,
    python: TargetPython,
    packages: Sequence[str],
    required: Sequence[RequiredLibrary],
    audit: Path,
) -> None:
    """Plans and audits the whole wheel's linking, and writes the wheel's tags to `audit`.

    `plans` maps each group's manifest to the file for its part of the plan. Bazel compresses a
    group again only if that part or the group's files have changed.
    """
    groups = {output: expanded(handoff.read_manifest(source)) for source, output in plans.items()}
    entries = [entry for group in groups.values() for entry in group]
    base = [entry for file in base_plans for entry in handoff.read_manifest(file) if entry.relink]
    chosen = handoff.read(settings, LinkSettings)
    result = plan(registry.named(system), entries, base, chosen, abi, python, packages, required)
    for output, group in groups.items():
        shipped = (final for each in group for final in result.entries.get(each, ()))
        handoff.write_manifest(output, shipped)
    handoff.write(audit, result.linking)


def find_copied_state(system: str, libraries: Sequence[StaticLibrary], report: Path) -> None:
    """Warns of static libraries whose variables exist once in each of several shared objects."""
    variables_of = functools.cache(registry.named(system).global_variables)
    notes = [note for library in libraries for note in _copied_state(library, variables_of)]
    handoff.write(report, handoff.Report(notes))


def _copied_state(
    library: StaticLibrary, variables_of: Callable[[Path], frozenset[str]]
) -> Iterator[str]:
    """Yields a warning if one of the library's variables ends up in several of its users."""
    variables = set().union(*map(variables_of, library.objects))
    if not variables:
        return
    holders = collections.defaultdict(list)
    for user, file in library.users.items():
        # The linker drops what a binary does not use, so each one has to be looked at.
        for variable in variables & variables_of(file):
            holders[variable].append(user)
    if copied := sorted(variable for variable, found in holders.items() if len(found) > 1):
        users = " and ".join(sorted(holders[copied[0]]))
        yield (
            f"warning: {library.target} is linked statically into {users},"
            f" so each has its own copy of its global state (such as {copied[0]})\n"
            "  Put it in a cc_shared_library, and name that in their `dynamic_deps`."
            ' If the copies are meant, give it the tag "bazelwheel-private-state".'
        )
