"""axletree-optimizer, which is installed and nothing more."""

import collections

import pytest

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
