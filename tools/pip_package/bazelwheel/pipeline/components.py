"""Works out whose code a wheel contains, from the build graph and the files that ship.

Bazel identifies a piece of code by a key. The key is the label of a licence or package declaration
if the code has one, otherwise its external repository, and otherwise its own target. Several keys
can belong to one component.
"""

import dataclasses
import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bazelwheel.errors import BazelwheelError
from bazelwheel.wheel.manifest import Entry


@dataclasses.dataclass
class Component:
    """A package whose code is in the wheel. It becomes one entry of the SBOM."""

    name: str = ""
    version: str = ""
    purl: str = ""
    url: str = ""
    license: str = ""
    files: list[str] = dataclasses.field(default_factory=list)
    """The paths of its licence files in Bazel's execution root."""
    keys: list[str] = dataclasses.field(default_factory=list)
    """The keys that refer to it."""
    locations: list[str] = dataclasses.field(default_factory=list)
    """The binaries of the wheel that hold its code."""

    def merge(self, other: "Component") -> None:
        """Fills this component's empty fields from `other`, and unites their lists."""
        for field, theirs in vars(other).items():
            mine = getattr(self, field)
            merged = sorted({*mine, *theirs}) if type(theirs) is list else mine or theirs
            setattr(self, field, merged)


@dataclasses.dataclass(frozen=True)
class Graph:
    """What the build graph knows about the origin of the code, as sbom.bzl writes it."""

    declarations: Mapping[str, Component]
    """What each licence or package declaration says, by its key."""
    declared: Mapping[str, Sequence[str]]
    """Maps a target, or the path of a prebuilt library, to the keys of its declarations."""
    given_licenses: Mapping[str, str]
    """Maps each file in `third_party_licenses` to the name of the code that it covers."""
    linked: Mapping[str, Sequence[str]]
    """Maps the path of each binary to the keys of the code that is linked into it."""
    placed: Sequence[str]
    """The targets whose files always ship."""


def collect(graph: Graph, shipped: Iterable[Entry]) -> list[Component]:
    """Returns the components of the wheel, sorted by name."""
    uses = [(key, None) for target in graph.placed for key in _keys_of_target(graph, target)]
    located = [(key, entry.path) for entry in shipped for key in _keys_of_entry(graph, entry)]
    components: dict[tuple[str, ...], Component] = {}
    for used, location in [*uses, *located]:
        for key in _declared_in_repository(graph, used) or [used]:
            found = graph.declarations.get(key, Component())
            # A licence and a package_info in the same BUILD file describe the same package.
            name = found.name or _sibling_name(graph, key) or _default_name(graph, key)
            component = components.setdefault((name, _repository(key)), Component(name))
            component.merge(found)
            component.merge(Component(keys=[key], locations=[location] if location else []))
    ordered = [components[identity] for identity in sorted(components)]
    for file, subject in graph.given_licenses.items():
        for component in _components_named(graph, ordered, subject):
            component.merge(Component(files=[file]))
    return ordered


def is_external(component: Component) -> bool:
    """Returns whether the component comes from another repository than the main one."""
    return any(map(_repository, component.keys))


def _repository(label: str) -> str:
    return label.partition("//")[0] if label.startswith("@") else ""


def _keys_of_target(graph: Graph, target: str) -> Sequence[str]:
    return graph.declared.get(target) or list(filter(None, [_repository(target)]))


def _keys_of_entry(graph: Graph, entry: Entry) -> Iterator[str]:
    yield from graph.linked.get(entry.original, ())
    if entry.relink:
        own = graph.declared.get(entry.original) or _keys_of_target(graph, entry.target)
        is_prebuilt_dependency = entry.role != "placed" and entry.original not in graph.linked
        yield from own or ([entry.target] if is_prebuilt_dependency else [])


def _declared_in_repository(graph: Graph, key: str) -> list[str]:
    """Returns the keys of all declarations in a repository, if `key` is a repository's name.

    That is the key of a source file, and of a target that has no declaration of its own.
    """
    return [other for other in graph.declarations if other.startswith(f"{key}//")]


def _sibling_name(graph: Graph, key: str) -> str:
    """Returns the first name that a declaration in the same BUILD file gives, or ""."""
    if key not in graph.declarations:
        return ""
    package = key.rpartition(":")[0]
    for label, declaration in graph.declarations.items():
        if declaration.name and label.rpartition(":")[0] == package:
            return declaration.name
    return ""


def _default_name(graph: Graph, key: str) -> str:
    package = key.rpartition(":")[0] if key in graph.declarations else ""
    return _repository(key).removeprefix("@") or package or key


def _components_named(
    graph: Graph, components: Sequence[Component], subject: str
) -> list[Component]:
    """Returns the components that a value of `third_party_licenses` names, or raises if none."""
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
