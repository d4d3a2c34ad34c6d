"""Forward mode."""

import numpy as np
import pytest
from oracle import assert_close, normal, value_reference

import axletree as ax
from axletree.errors import FailedPreconditionError, InternalError, InvalidArgumentError


@pytest.fixture
def x():
    return ax.asarray(4.0)


def test_a_watched_tensor_has_its_tangent_and_watching_again_adds(x):
    accumulator = ax.ForwardAccumulator([x], [3.0])
    assert float(accumulator.jvp(x)) == 3
    accumulator.watch(x, 10.0)
    assert float(accumulator.jvp(x)) == 13


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda x: ([x, x], [x, x]), "twice"),
        (lambda x: ([x], []), "tangents must be a list of 1"),
        (lambda x: ({"a": x}, {"b": x}), r"a dict of \['a'\]"),
        (lambda x: (x, ax.ones(2)), r"float64\[2\], expected float64\[\]"),
        (lambda x: (x, ax.astype(x, ax.float32)), "float32"),
        (lambda x: (ax.asarray(1), 1), "int64 has no tangent"),
    ],
)
def test_bad_tangents(x, arguments, message):
    with pytest.raises(InvalidArgumentError, match=message):
        ax.ForwardAccumulator(*arguments(x))


def test_tangents_are_computed_as_ops_run_with_no_history(x):
    y = ax.asarray(5.0)
    with ax.ForwardAccumulator([x, y], [2.0, 3.0]) as accumulator:
        product = x * y
        assert float(accumulator.jvp(product)) == 22
        result, product = product * 2, value_reference(product)
    assert (product(), float(accumulator.jvp(result))) == (None, 44)


def with_rule(forward):
    return ax.custom_gradient(lambda *inputs: (inputs[0] * 1, None, forward))


def test_an_untracked_float_counts_as_zeros_and_another_type_has_no_tangent(x):
    seen = []
    op = with_rule(lambda *tangents: seen.append(tangents) or tangents[0] * 7)
    with ax.ForwardAccumulator(x, 2.0) as accumulator:
        op(ax.ones(2))
        y = op(x, ax.ones(2), ax.asarray(1))
    ((first, second, third),) = seen
    assert (float(first), second.tolist(), third) == (2, [0, 0], None)
    assert float(accumulator.jvp(y)) == 14


def test_what_has_no_tangent_and_entering_again(x):
    with ax.ForwardAccumulator(x, 1.0) as accumulator:
        untracked = [ax.ones(2) * 2, ax.floor(x), ax.stop_gradient(x)]
        with pytest.raises(FailedPreconditionError, match="already active"), accumulator:
            pass
    untracked.append(x * 2)
    assert accumulator.jvp(untracked) == [None] * 4
    assert [t.tolist() for t in accumulator.jvp(untracked, zeros=True)] == [[0, 0], 0, 0, 0]
    with accumulator:
        assert float(accumulator.jvp(x * 3)) == 3


def test_without_a_forward_rule_the_backward_function_is_differentiated(x):
    op = ax.custom_gradient(lambda x: (x * 2, lambda g: g * x * 10))
    with ax.ForwardAccumulator(x, 2.0) as accumulator:
        assert float(accumulator.jvp(op(x))) == 80
        assert float(accumulator.jvp(ax.function(op)(x))) == 80


@pytest.mark.parametrize(
    ("op", "error"),
    [
        (with_rule(lambda t: {}["mine"]), KeyError),
        (with_rule(lambda t: (t, t)), InternalError),
        (ax.custom_gradient(lambda x: (x, lambda g: {}["mine"])), KeyError),
        (ax.custom_gradient(lambda x: (x, None)), InvalidArgumentError),
        (ax.custom_gradient(lambda x: (x, lambda g: ax.asarray(float(g)))), InvalidArgumentError),
        (ax.custom_gradient(lambda x: (x, ax.stop_gradient)), InvalidArgumentError),
    ],
)
def test_errors_of_either_rule_reach_the_caller(x, op, error):
    with ax.ForwardAccumulator(x, 1.0), pytest.raises(error):
        op(x)


def test_an_accumulator_ignores_its_own_work(x):
    @ax.custom_gradient
    def exp(x):
        return ax.exp(x), None, lambda tangent: tangent * exp(x)

    with ax.ForwardAccumulator(x, 1.0) as accumulator:
        tangent = accumulator.jvp(exp(x))
    assert float(tangent) == pytest.approx(np.exp(4))
    assert accumulator.jvp(tangent) is None


def test_the_outer_accumulator_sees_the_inner_ones_work():
    x = ax.asarray(1.1)
    with ax.ForwardAccumulator(x, 1.0) as outer, ax.ForwardAccumulator(x, 1.0) as inner:
        y = x**3.5
    assert float(outer.jvp(inner.jvp(y))) == pytest.approx(3.5 * 2.5 * 1.1**1.5)
    assert inner.jvp(outer.jvp(y)) is None


def test_a_tape_sees_tangents_and_variables_have_them():
    x = ax.Variable(2.0)
    with ax.GradientTape() as tape, ax.ForwardAccumulator(x, 1.0) as accumulator:
        tangent = accumulator.jvp(x**3)
    assert (float(tangent), float(tape.gradient(tangent, x))) == (12, 12)


def test_a_tangent_goes_with_its_tensor():
    x = ax.asarray(1.0)
    with ax.ForwardAccumulator(x, 1.0) as accumulator:
        y = x * 2
    references = [value_reference(t) for t in (x, y, accumulator.jvp(x), accumulator.jvp(y))]
    del x, y
    assert [reference() for reference in references] == [None] * 4


def test_each_row_of_a_batch_equals_the_unbatched_result():
    x, directions = ax.asarray(normal((2, 2))), normal((3, 2, 2), seed=1)

    def jvp(tangent, **options):
        with ax.ForwardAccumulator(x, tangent, **options) as accumulator:
            return accumulator.jvp(ax.sum(ax.tanh(x @ x), axis=0))

    assert_close(jvp(directions, batched=True), [np.asarray(jvp(row)) for row in directions], 0)
    with pytest.raises(InvalidArgumentError, match=r"expected float64\[2,2\]"):
        jvp(directions[0], batched=True)
    accumulator = ax.ForwardAccumulator(x, directions, batched=True)
    assert accumulator.jvp(ax.ones(5), zeros=True).shape == (3, 5)
    with pytest.raises(InvalidArgumentError, match="leading axis"):
        accumulator.watch(x, directions[:2])
