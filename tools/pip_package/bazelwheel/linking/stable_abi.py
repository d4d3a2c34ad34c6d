"""The rule that `build` and `check` both hold an abi3 wheel to."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence

from bazelwheel.linking import host_symbols
from bazelwheel.linking.faults import Fault, listed
from bazelwheel.linking.graph import Graph
from bazelwheel.linking.symbol_tables import SymbolTables, is_allowed
from bazelwheel.wheel import modules
from bazelwheel.wheel.tags import Tags


def outside(path: str, names: Collection[str], minor: int) -> dict[str, str]:
    """Those of a binary's `names` that the stable ABI of 3.`minor` lacks, and how to show each."""
    if not names or modules.is_for_one_python(path):
        return {}
    added = _stable_since()
    return {
        name: f"{name} (stable since 3.{added[name]})" if name in added else name
        for name in sorted(names)
        if name not in added or added[name] > minor
    }


def faults(
    graph: Graph, symbols: SymbolTables, tags: Tags, allowed: Sequence[str]
) -> Iterator[Fault]:
    if tags.abi != "abi3":
        return
    minor = int(tags.python.removeprefix("cp3"))
    for binary, imports in symbols.imports.items():
        used = {each.name: each for each in imports if host_symbols.PYTHON_NAME.match(each.name)}
        shown = outside(binary.name, used, minor)
        if not shown:
            continue
        # Other libraries may define such names, as Qt's bindings do for what the ABI lacks.
        scope, wanted = graph.scope(binary), [used[name] for name in shown]
        for symbol in symbols.exporters({*graph.installed, *scope.binaries}, wanted):
            del shown[symbol.name]
        if shown:
            yield Fault(
                binary,
                f"uses {listed(list(shown.values()))}, outside the stable ABI of Python 3.{minor}",
                f"Compile all its code with -DPy_LIMITED_API=0x03{minor:02X}0000, raise"
                " `limited_api`, or build a wheel for each Python.",
                is_fatal=not (
                    scope.has_unknown or all(is_allowed(each, allowed) for each in shown)
                ),
            )


@functools.cache
def _stable_since() -> Mapping[str, int]:
    import abi3info  # It is slow to import, and only abi3 wheels need it.

    functions = {symbol.name: each.added.minor for symbol, each in abi3info.FUNCTIONS.items()}
    return functions | {symbol.name: each.added.minor for symbol, each in abi3info.DATAS.items()}
