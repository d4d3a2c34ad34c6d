"""From the build graph's account and the files that ship, to the components of a wheel."""

import dataclasses
import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel.manifest import Entry


@dataclasses.dataclass
class Component:
    name: str = ""
    version: str = ""
    purl: str = ""
    url: str = ""
    license: str = ""
    files: list[str] = dataclasses.field(default_factory=list)
    """Its licence files."""
    keys: list[str] = dataclasses.field(default_factory=list)
    locations: list[str] = dataclasses.field(default_factory=list)
    """The binaries of the wheel that hold its code."""

    def absorb(self, other: "Component") -> None:
        for field, value in vars(other).items():
            mine = getattr(self, field)
            setattr(self, field, sorted({*mine, *value}) if type(value) is list else mine or value)


@dataclasses.dataclass(frozen=True)
class Graph:
    """What sbom.bzl writes. provenance.bzl explains the keys."""

    declarations: Mapping[str, Component]
    declared: Mapping[str, Sequence[str]]
    """A target, or a prebuilt library's path → the keys of its declarations."""
    given_licenses: Mapping[str, str]
    linked: Mapping[str, Sequence[str]]
    """A binary's path → the keys of what is linked into it."""
    placed: Sequence[str]


def collect(graph: Graph, shipped: Iterable[Entry]) -> list[Component]:
    uses = [(key, None) for target in graph.placed for key in _of_target(graph, target)]
    located = [(key, entry.path) for entry in shipped for key in _of_entry(graph, entry)]
    components: dict[tuple[str, ...], Component] = {}
    for used, location in [*uses, *located]:
        for key in _declared_in_repository(graph, used) or [used]:
            found = graph.declarations.get(key, Component())
            # A licence and a package_info in one BUILD file tell of the same package.
            name = found.name or _sibling_name(graph, key) or _default_name(graph, key)
            component = components.setdefault((name, _repository(key)), Component(name))
            component.absorb(found)
            component.absorb(Component(keys=[key], locations=[location] if location else []))
    ordered = [components[identity] for identity in sorted(components)]
    for file, subject in graph.given_licenses.items():
        for component in _covered(graph, ordered, subject):
            component.absorb(Component(files=[file]))
    return ordered


def is_external(component: Component) -> bool:
    return any(map(_repository, component.keys))


def _repository(label: str) -> str:
    return label.partition("//")[0] if label.startswith("@") else ""


def _of_target(graph: Graph, target: str) -> Sequence[str]:
    return graph.declared.get(target) or list(filter(None, [_repository(target)]))


def _of_entry(graph: Graph, entry: Entry) -> Iterator[str]:
    yield from graph.linked.get(entry.source, ())
    if entry.relink:
        own = graph.declared.get(entry.source) or _of_target(graph, entry.target)
        is_prebuilt_dependency = entry.role != "placed" and entry.source not in graph.linked
        yield from own or ([entry.target] if is_prebuilt_dependency else [])


def _declared_in_repository(graph: Graph, key: str) -> list[str]:
    """For a bare repository, which a source file or a target with no declaration gives."""
    return [other for other in graph.declarations if other.startswith(f"{key}//")]


def _sibling_name(graph: Graph, key: str) -> str:
    package = key.rpartition(":")[0]
    siblings = (each for at, each in graph.declarations.items() if at.rpartition(":")[0] == package)
    return (
        next((each.name for each in siblings if each.name), "") if key in graph.declarations else ""
    )


def _default_name(graph: Graph, key: str) -> str:
    package = key.rpartition(":")[0] if key in graph.declarations else ""
    return _repository(key).removeprefix("@") or package or key


def _covered(graph: Graph, components: Sequence[Component], subject: str) -> list[Component]:
    keys = {subject, *graph.declared.get(subject, ())}
    found = [c for c in components if keys & {c.name, *c.keys, *map(_repository, c.keys)}]
    if found:
        return found
    known = [key if is_external(each) else each.name for each in components for key in each.keys]
    names = sorted({_repository(name) or name for name in known})
    close = difflib.get_close_matches(subject, names, n=1)
    raise BazelwheelError(
        "third_party_licenses",
        f'names "{subject}", of which the wheel holds no code',
        f'Did you mean "{close[0]}"?' if close else f"It holds: {', '.join(names) or 'nothing'}.",
    )
