"""Branches and loops, and lengths that are unknown while tracing."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import axletree as ax
from axletree.errors import DeadlineExceededError, FailedPreconditionError, InvalidArgumentError

VECTOR = [ax.TensorSpec((None,), ax.float32)]
COUNT = [ax.TensorSpec((), ax.int64)]


def collatz(n):
    def step(state):
        n = state["n"]
        following = ax.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1)
        return {"steps": state["steps"] + 1, "n": following}

    return ax.while_loop(lambda state: state["n"] > 1, step, {"n": n, "steps": 0})["steps"]


SAVED_COLLATZ = pickle.loads(pickle.dumps(ax.function(collatz).export(*COUNT)))


@given(n=st.integers(1, 30))
def test_a_branch_in_a_loop_is_the_same_eager_traced_and_saved(n):
    steps, rest = 0, n
    while rest > 1:
        steps, rest = steps + 1, 3 * rest + 1 if rest % 2 else rest // 2
    assert collatz(ax.asarray(n)).item() == SAVED_COLLATZ(n)[0].item() == steps


def test_only_the_chosen_branch_runs_and_the_shapes_may_differ():
    pick = ax.function(lambda x: ax.cond(x.shape[0] > 2, lambda: x[2], lambda: x), signature=VECTOR)
    assert (pick([5, 6, 7]).tolist(), pick([5]).tolist()) == (7, [5])


def test_a_loop_fills_a_buffer_without_changing_the_callers():
    def squares(buffer):
        def step(state):
            i, filled = state
            filled[i] = i * i
            return i + 1, filled

        return ax.while_loop(lambda state: state[0] < buffer.shape[0], step, (0, buffer))[1]

    empty = ax.zeros(4, dtype=ax.float32)
    for run in (squares, ax.function(squares, signature=VECTOR)):
        assert (run(empty).tolist(), empty.tolist()) == ([0, 1, 4, 9], [0] * 4)


def test_variables_are_read_and_differentiated_through_both():
    weight = ax.Variable(2.0)
    scale = ax.function(lambda x: x * weight)

    def power(n):
        def step(state):
            return state[0] + 1, ax.cond(n > 0, scale, ax.negative, state[1])

        return ax.while_loop(lambda state: state[0] < n, step, (0, 1.0))[1]

    traced = ax.function(power, signature=COUNT)
    for value, n in [(2.0, 3), (3.0, 4), (3.0, 0)]:
        weight.assign(value)
        with ax.GradientTape() as tape:
            y = traced(n)
        assert (y.item(), tape.gradient(y, weight).item()) == (value**n, n * value ** (n - 1))
    assert traced.export()(2)[0].item() == 9


@pytest.mark.parametrize(
    "code",
    [
        lambda x: ax.cond(x[0, 0] > 0, lambda: (x * 2, ax.linalg.det(x)), lambda: (x, x[0, 0]))[0],
        lambda x: ax.while_loop(
            lambda s: s[0][0, 0] < 2, lambda s: (s[0] * 2, ax.linalg.det(s[0])), (x, 0.0)
        )[0],
    ],
)
def test_an_unused_result_has_no_part_in_the_gradient(code):
    singular = ax.ones((2, 2))
    with ax.GradientTape() as tape:
        tape.watch(singular)
        y = ax.function(code)(singular)
    assert tape.gradient(y, singular).tolist() == [[2, 2], [2, 2]]


def test_a_saved_loop_is_differentiated():
    def cube(x):
        return ax.while_loop(
            lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] * x), (0, ax.ones_like(x))
        )[1]

    loaded = ax.Function.from_bytes(ax.function(cube).export(*VECTOR).to_bytes())
    x = ax.asarray([2, 3], dtype=ax.float32)
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = loaded(x)
    assert tape.gradient(y, x).tolist() == [12, 27]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (
            lambda x: ax.cond(x > 0, lambda: x, lambda: x),
            r"condition is bool\[.\], expected bool\[\]",
        ),
        (
            lambda x: ax.cond(x[0] > 0, lambda: x, lambda: 1),
            r"types \['int64'\], expected \['float32'\]",
        ),
        (lambda x: ax.cond(x[0] > 0, lambda: (x, x), lambda: x), "must be a list of 2"),
        (lambda x: ax.while_loop(ax.any, lambda x: x[1:], x), r"has shape \[1\], expected \[2\]"),
        (lambda x: x if x[0] > 0 else -x, "ax.cond"),
        (lambda x: x if x.shape[0] == 2 else -x, "ax.cond"),
        (lambda x: x if x.shape == (2,) else -x, "ax.cond"),
        (lambda x: x if x.shape[0] in (1, 2) else -x, "ax.cond"),
        (lambda x: x if x.shape[0] in {1, 2} else -x, "ax.cond"),
        (lambda x: x if x.shape[0] else -x, "ax.cond"),
        (lambda x: x[: x.shape[0] - 1], "declare it in the signature"),
    ],
)
def test_what_cannot_be_traced_is_refused(code, reason):
    with pytest.raises(InvalidArgumentError, match=reason):
        ax.function(code, signature=VECTOR)([1, 2])


def test_a_traced_block_cannot_change_state():
    counter = ax.Variable(0)
    with pytest.raises(FailedPreconditionError, match="before or after it"):
        ax.function(lambda p: ax.cond(p, lambda: counter.assign(1), lambda: 0))(ax.asarray(True))
    assert counter.item() == 0


def test_blocks_nest_to_a_limit():
    def nested(levels, x):
        return ax.cond(x > 0, lambda: nested(levels - 1, x), lambda: -x) if levels else x

    assert ax.function(nested)(16, ax.asarray(1)).item() == 1
    with pytest.raises(InvalidArgumentError, match="limit of 16"):
        ax.function(nested)(17, ax.asarray(1))


def test_a_time_limit_ends_an_endless_loop():
    with ax.Graph() as graph:
        endless = ax.while_loop(lambda x: True, lambda x: x, 0)
    with pytest.raises(DeadlineExceededError):
        ax.Session(graph).run(endless, time_limit=0.01)


def test_an_unknown_length_computes_like_a_number():
    def code(x):
        n = x.shape[0]
        assert x.shape == x.shape
        return ax.sum(x) / n, x * (2 / (n - 1)) ** 0.5, ax.asarray(-n // 2), ax.asarray(n >= 3)

    x = ax.asarray([1, 2, 6], dtype=ax.float32)
    for traced, eager in zip(ax.function(code, signature=VECTOR)(x), code(x), strict=True):
        assert (traced.dtype, traced.tolist()) == (eager.dtype, eager.tolist())
