"""One interface for immediate execution and for tracing."""

import pytest

import axletree as ax
from axletree import tracing
from axletree.errors import (
    AlreadyExistsError,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    UnimplementedError,
)
from axletree.tracing import Operation


def call(op_type, *inputs):
    return Operation().set_type(op_type).set_name("op").add_inputs(*inputs).execute()


@pytest.mark.parametrize("traced", [False, True])
def test_a_model_gives_the_same_values_and_gradients_and_absent_outputs_stay_absent(traced):
    def model(x, unused):
        with ax.GradientTape() as tape:
            tape.watch([x, unused])
            (y,) = call("multiply", *call("add", x, x), x)
        return [*tape.gradient(y, [unused, x]), None, y]

    context = ax.Context()
    outputs = tracing.run_model(context, model, [ax.asarray(3.0), ax.ones(2)], traced=traced)
    assert [None if y is None else float(y) for y in outputs] == [None, 12, None, 18]
    assert context.functions == []


def test_back_ends_register_under_names():
    made = []

    def logging_backend(name):
        made.append(name)
        return tracing.Trace(name)

    tracing.register_backend("logging", logging_backend)
    with pytest.raises(AlreadyExistsError):
        tracing.register_backend("graph", logging_backend)
    with pytest.raises(NotFoundError, match="'mlir'"):
        tracing.set_default_backend("mlir")
    tracing.set_default_backend("logging")
    try:
        assert float(ax.function(ax.exp)(ax.zeros(()))) == 1
    finally:
        tracing.set_default_backend("graph")
    assert made == ["exp"]


def test_the_inlining_back_end_copies_the_nodes_of_calls():
    with tracing.new_trace("outer", backend="inline") as trace:
        y = ax.function(ax.exp)(ax.function(lambda x: -x)(trace.parameter((), ax.float64)))
    function = trace.finish([y])
    assert "in <lambda>" in function.stack("negative")
    assert float(function(0.0)[0]) == 1


@pytest.mark.parametrize("shape", [(), (2, 4), (2, None), None])
def test_a_parameter_reports_its_shape(shape):
    parameter = tracing.new_trace("f").parameter(shape, ax.int32)
    assert (parameter.partial_shape, parameter.dtype) == (ax.PartialShape(shape), ax.int32)


def test_finishing_uses_a_trace_up():
    trace = tracing.new_trace("nothing")
    assert trace.finish([])() == ()
    for use in (lambda: trace.finish([]), lambda: trace.parameter((), ax.bool)):
        with pytest.raises(FailedPreconditionError, match="finished"):
            use()
    with pytest.raises(InvalidArgumentError, match="not a trace"):
        ax.Context().finish([])


def test_a_function_is_registered_called_by_name_and_removed():
    with tracing.new_trace("double") as trace:
        x = trace.parameter((), ax.float64)
        y = x + x
    with ax.Context() as context:
        context.add_function(trace.finish([y]))
        assert float(call("double", ax.asarray(2.0))[0]) == 4
        context.remove_function("double")
        with pytest.raises(NotFoundError, match="'double'"):
            call("double", ax.asarray(2.0))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda op: op.set_name("a"),
        lambda op: op.set_type("abs").set_attr("T", ax.float32),
        lambda op: op.set_type("abs").set_name("a").set_type("exp"),
        lambda op: op.set_type("abs").set_name("a").set_name("b"),
    ],
)
def test_a_traced_op_gets_its_type_then_its_name_then_attributes(misuse):
    with tracing.new_trace("f"), pytest.raises(FailedPreconditionError):
        misuse(Operation())


def test_an_incomplete_op_is_refused_and_names_are_made_unique():
    with tracing.new_trace("f") as trace:
        x = trace.parameter((), ax.float64)
        for op in (Operation(), Operation().set_type("abs")):
            with pytest.raises(InvalidArgumentError, match="needs a type"):
                op.add_inputs(x).execute()
        outputs = call("abs", x) + call("abs", x)
    assert trace.finish(outputs).output_names == ("op", "op_1")


def test_traced_and_immediate_tensors_do_not_mix():
    eager = ax.ones(2)
    with tracing.new_trace("f") as trace:
        traced = trace.parameter((2,), ax.float64)
        with pytest.raises(InvalidArgumentError, match="only traced tensors"):
            traced + eager
    for use in (lambda: traced + eager, traced.tolist):
        with pytest.raises(InvalidArgumentError, match="traced tensor"):
            use()
    with pytest.raises(UnimplementedError, match="not traced"):
        trace.finish([eager])
