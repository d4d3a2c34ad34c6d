"""Turning a graph into a function."""

import pytest

import axletree as ax
from axletree.errors import InvalidArgumentError
from axletree.tracing import Operation, Symbol


@pytest.fixture
def graph():
    with ax.Graph() as graph:
        yield graph


def scalars(graph, *names):
    return [graph.placeholder((), ax.float64, name) for name in names]


def evaluate(function, *inputs, **attrs):
    with ax.Context():
        return [y.tolist() for y in function(*inputs, **attrs)]


def test_choices_of_body(graph):
    a, b = scalars(graph, "a", "b")
    total = a + b
    negated = -total
    assert evaluate(graph.to_function("f", [a, b], [negated, negated]), 1, 2) == [-3, -3]
    assert evaluate(graph.to_function("f", [total], [negated], body=[negated]), 5) == [-5]
    assert evaluate(graph.to_function("f", [a, b], [b, a], body=[]), 1, 2) == [2, 1]
    assert evaluate(graph.to_function("f", [a, b], []), 1, 2) == []
    seven = ax.asarray(7)
    assert evaluate(graph.to_function("f", [], [seven], body=[seven])) == [7]


def test_an_input_from_a_node_with_two_outputs_needs_a_body(graph):
    pair = Operation().set_type("identity_n").set_name("pair").set_attr("T", [ax.float64] * 2)
    first, _ = pair.add_inputs(*scalars(graph, "a", "b")).execute()
    negated = -first
    with pytest.raises(InvalidArgumentError, match="'pair' supplies an input but has 2 outputs"):
        graph.to_function("f", [first], [negated])
    assert evaluate(graph.to_function("f", [first], [negated], body=[negated]), 1) == [-1]


def test_argument_names(graph):
    inputs = scalars(graph, "My Input/1", "my-input 1")
    function = graph.to_function("f", inputs, inputs, output_names=["p", "q"])
    assert repr(function) == "<Function f(my_input_1, my_input_1_1) -> (p, q)>"
    for names, message in [(["p", "p"], "two outputs are named 'p'"), (["p"], "one name for each")]:
        with pytest.raises(InvalidArgumentError, match=message):
            graph.to_function("f", inputs, inputs, output_names=names)


def test_the_culprit_is_named(graph):
    a, b = scalars(graph, "a", "b")
    total = a + b
    for inputs, outputs, body, message in [
        ([a, a], [], [], "'a:0' is given twice"),
        ([a, None], [], [], "entry 1 is None"),
        ([a], [], [total], "node 'add': input 'b:0' is neither"),
        ([a], [total], [], "output 'add:0' is neither"),
    ]:
        with pytest.raises(InvalidArgumentError, match=message):
            graph.to_function("f", inputs, outputs, body=body)


def test_control_edges_effects_and_state(graph):
    (a,) = scalars(graph, "a")
    assert not graph.to_function("f", [a], [-a]).is_stateful
    counter = ax.Variable(0.0)
    bump, read = counter.assign_add(1.0), counter.read()
    with graph.after(bump, a):
        ordered = -counter
    for output, effects, expected in [(read, [], 0), (read, [bump], 1), (ordered, [], -1)]:
        function = graph.to_function("f", [a], [output], effects=effects)
        assert (function.is_stateful, evaluate(function, 0)) == (True, [expected])
    with graph.after(bump):
        late = -a
    with pytest.raises(InvalidArgumentError, match="control input 'assign_add_variable'"):
        graph.to_function("f", [a], [late], body=[late])


def make_function(name, compute, arity=1, **options):
    with ax.Graph() as graph:
        inputs = scalars(graph, *"xg"[:arity])
        with graph.named("result"):
            output = compute(*inputs)
    return graph.to_function(name, inputs, [output], **options)


def test_a_function_is_copied_into_a_graph_with_its_stacks(graph):
    gradient = make_function("slope", lambda x, g: -g, arity=2)
    for _ in range(2):
        graph.add_function(make_function("flip", ax.negative), gradient)
    assert [function.name for function in graph.functions] == ["flip", "slope"]
    flip, slope = graph.functions
    assert flip.stack("x").endswith("in <listcomp>") or flip.stack("x").endswith("in scalars")
    assert flip.stack("result").endswith("in make_function")
    assert slope.stack("result").splitlines()[-1].startswith(f'  File "{__file__}", line ')
    (a,) = scalars(graph, "a")
    outputs = Operation().set_type("flip").set_name("call").add_inputs(a).execute()
    assert evaluate(graph.to_function("f", [a], outputs), 2) == [-2]
    with pytest.raises(InvalidArgumentError, match="expected a Function"):
        graph.add_function(None)


def test_a_gradient_is_attached_at_once_or_later_but_only_one(graph):
    first, second = make_function("first", ax.exp), make_function("second", ax.sin)
    gradient = make_function("slope", lambda x, g: g * 5, arity=2)
    graph.add_function(first, gradient)
    graph.add_function(second)
    graph.add_function(second, gradient)
    with pytest.raises(InvalidArgumentError, match="already has the gradient 'slope'"):
        graph.add_function(first, make_function("other", ax.add, arity=2))
    (a,) = scalars(graph, "a")
    with ax.GradientTape() as tape:
        tape.watch(a)
        (y,) = second(*first(a))
    assert evaluate(graph.to_function("f", [a], [tape.gradient(y, a)]), 1) == [25]


def test_a_function_survives_serialisation():
    options = {"output_names": ["y"], "attributes": {"author": "é"}, "description": "Flips."}
    function = ax.Function.from_bytes(make_function("f", ax.negative, **options).to_bytes())
    assert (evaluate(function, 2), function.output_names) == ([-2], ("y",))
    assert (function.attribute("author"), function.description) == ("é", "Flips.")
    assert function.stack("result").endswith("in make_function")
    with pytest.raises(InvalidArgumentError, match="'year'"):
        function.attribute("year")


def test_the_hash_depends_on_the_definition_alone():
    name = make_function("f", ax.exp, append_hash=True).name
    assert name.startswith("f_")
    assert make_function("f", ax.exp, append_hash=True).name == name
    assert make_function("f", ax.sin, append_hash=True).name != name


def test_symbolic_attributes_become_the_functions(graph):
    x = graph.placeholder((2, 2), ax.float64)
    outputs = [
        Operation().set_type(op).set_name(op).set_attr("axes", Symbol("over")).add_inputs(x)
        for op in ("sum", "max")
    ]
    function = graph.to_function("f", [x], [op.execute()[0] for op in outputs])
    function = ax.Function.from_bytes(function.to_bytes())
    assert evaluate(function, [[1, 2], [3, 4]], over=(0,)) == [[4, 6], [3, 4]]
    with ax.GradientTape():
        assert evaluate(function, [[1, 2], [3, 4]], over=(1,)) == [[3, 7], [2, 4]]
    with pytest.raises(InvalidArgumentError, match="'over'"):
        evaluate(function, [[1, 2], [3, 4]])
