"""Warns of static libraries whose variables exist once in each of several shared objects."""

import collections
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bazelwheel.elf import reader, symbols


def warnings(libraries: Sequence[Mapping[str, Any]]) -> list[str]:
    read = functools.cache(_variables)
    return [note for library in libraries for note in _warnings(read, **library)]


def _warnings(
    read: Callable[[str], frozenset[str]],
    target: str,
    objects: Sequence[str],
    users: Mapping[str, str],
) -> Iterator[str]:
    variables = set().union(*map(read, objects))
    holders = collections.defaultdict(list)
    for user, binary in users.items():
        # The linker drops what a binary does not use.
        for variable in variables and variables & read(binary):
            holders[variable].append(user)
    if copied := sorted(variable for variable, found in holders.items() if len(found) > 1):
        binaries = " and ".join(sorted(holders[copied[0]]))
        yield (
            f"warning: {target} is linked statically into {binaries},"
            f" so each has its own copy of its global state (such as {copied[0]})\n"
            "  Put it in a cc_shared_library, and name that in their `dynamic_deps`."
            ' If the copies are meant, give it the tag "bazelwheel-private-state".'
        )


def _variables(file: str) -> frozenset[str]:
    with reader.mapped(Path(file)) as data:
        return frozenset().union(*map(symbols.mutable_variables, symbols.objects(data)))
