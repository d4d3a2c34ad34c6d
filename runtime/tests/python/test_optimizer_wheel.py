"""axletree-optimizer, which is installed and nothing more."""

import collections

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import axletree as ax


def executed(build, value=2.0):
    with ax.Graph() as graph:
        x = graph.placeholder((), ax.float64)
        y = build(x)
    result = ax.Session(graph).run(y, [(x, value)], metadata=(metadata := ax.RunMetadata()))
    ops = collections.Counter(stats.op for each in metadata.stats().values() for stats in each)
    return result.tolist(), dict(ops)


def test_constants_are_folded():
    assert executed(lambda x: x * ax.sum(ax.arange(4.0) + 1)) == (
        20,
        {"constant": 1, "multiply": 1},
    )


def test_equal_nodes_are_merged_and_different_ones_are_not():
    _, ops = executed(lambda x: ax.exp(x * 2) + ax.exp(x * 2) + ax.exp(x * 3))
    assert ops == {"constant": 2, "multiply": 2, "exp": 2, "add": 2}
    first, second = ax.function(lambda x: x + 1), ax.function(lambda x: x + 2)
    result, ops = executed(lambda x: first(x) + first(x) + second(x))
    assert (result, ops["<lambda>"]) == (10, 2)


def test_called_functions_are_optimised_too():
    inner = ax.function(lambda x: x * (ax.asarray(2.0) + 1))
    assert executed(inner) == (6, {"<lambda>": 1, "constant": 1, "multiply": 1})


def test_folding_has_a_budget():
    def build(x):
        chain = ax.ones(10_000)
        for _ in range(200):
            chain = -chain
        return ax.sum(chain) * x

    result, ops = executed(build)
    assert (result, ops["negative"]) == (20_000, 200 - 103)


STEPS = [
    lambda a, b, state: a + b,
    lambda a, b, state: a / b,
    lambda a, b, state: ax.stop_gradient(a) * -0.0,
    lambda a, b, state: a * 0.0,
    lambda a, b, state: ax.where(a > b, ax.exp(a), b),
    lambda a, b, state: ax.function(ax.subtract)(a, b),
    lambda a, b, state: state.assign_add(a),
    lambda a, b, state: state.read(),
    lambda a, b, state: ax.asarray([1.0, -2.0]),
]


@given(st.lists(st.tuples(st.sampled_from(STEPS), *[st.integers(0, 3)] * 2), max_size=30))
def test_any_program_gives_what_it_does_eagerly(steps):
    def program(x, state):
        values = [x, ax.zeros(2), ax.ones(2), x]
        for step, first, second in steps:
            values.append(step(values[-1 - first], values[-1 - second], state))
        return ax.stack(values[::3])

    eager, traced = (
        np.asarray(run(ax.asarray([0.5, -3.0]), ax.Variable([1.0, 1.0])))
        for run in (program, ax.function(program))
    )
    assert eager.tobytes() == traced.tobytes()


def test_state_large_results_and_placed_nodes_stay():
    def build(x):
        counter = ax.Variable(0.0)
        with ax.device("/cpu:1"):
            placed = ax.asarray(1.0) * 1
        return counter.assign_add(1.0) + counter.assign_add(1.0) + ax.sum(ax.ones(10**6)) + placed

    result, ops = executed(build)
    assert result == 1_000_004
    assert [ops[op] for op in ("assign_add_variable", "broadcast_to", "multiply")] == [2, 1, 1]


def test_a_constant_that_fails_does_so_when_it_runs_with_its_stack():
    with pytest.raises(ax.errors.InvalidArgumentError, match=r"(?s)by zero.*in <lambda>"):
        ax.function(lambda: ax.asarray(1) // 0 + 1)()
