"""The aspect that records the dependency graph, so that `bazelwheel inspect` can say why a file ships."""

load(":edges.bzl", "EDGES", "shipped_targets", "targets_in")
load(":paths.bzl", "is_shared_library", "origin")
load(":tools.bzl", "write_json")

visibility("private")

_DependenciesInfo = provider(
    "The dependency graph of a rule.",
    fields = {
        "edges": "A depset of pairs, each with a label and a tuple of the labels that it depends on.",
        "label": "The label of the rule.",
    },
)

def _edges(label, targets):
    """Returns the edges from `label` to `targets`, and all the edges below those.

    Source files get no edge, because there may be thousands: the rule that lists them stands for
    them. Prebuilt shared libraries are the exception.
    """
    rules = [target for target in targets if _DependenciesInfo in target]
    libraries = [target for target in targets if _DependenciesInfo not in target and is_shared_library(struct(basename = target.label.name))]

    # A generated file carries the provider of the rule that makes it, and gets an edge to that rule.
    generated = [target for target in rules if target[_DependenciesInfo].label != target.label]
    return depset(
        [(label, tuple([target.label for target in rules + libraries]))] +
        [(target.label, (target[_DependenciesInfo].label,)) for target in generated],
        transitive = [target[_DependenciesInfo].edges for target in rules],
    )

def _dependencies_impl(_target, ctx):
    return _DependenciesInfo(edges = _edges(ctx.label, targets_in(ctx, *EDGES)), label = ctx.label)

dependencies = aspect(
    implementation = _dependencies_impl,
    apply_to_generating_rules = True,
    attr_aspects = EDGES,
)

def write_dependencies(ctx):
    """Writes the dependency graph of a build_pip_package rule as JSON, and returns that file."""
    edges = _edges(ctx.label, shipped_targets(ctx)).to_list()
    return write_json(ctx, "dependencies.json", {
        "edges": {origin(label): [origin(each) for each in below] for label, below in edges if below},
        "rule": origin(ctx.label),
    })
