"""Reverse mode."""

import gc
import weakref

import numpy as np
import pytest
from oracle import value_reference

import axletree as ax
from axletree.errors import FailedPreconditionError, InternalError, InvalidArgumentError


@pytest.fixture(autouse=True)
def _without_the_collector():
    """Things must be freed at once, and not by a later search for cycles."""
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def x():
    return ax.asarray(3.0)


def watching(*tensors, **options):
    tape = ax.GradientTape(**options)
    tape.watch(tensors)
    return tape


def floats(tensors):
    return [None if tensor is None else float(tensor) for tensor in tensors]


def test_only_what_depends_on_a_watched_float_is_recorded(x):
    other, count = ax.asarray(2.0), ax.asarray(4)
    with watching(x, count) as tape, ax.GradientTape() as second:
        unrelated = other * other
        gone = weakref.ref(unrelated)
        factor = unrelated + 1
        del unrelated
        assert gone() is None
        y = x * factor * ax.astype(count, ax.float64)
    assert floats(tape.gradient(y, [x, other, count])) == [20, None, None]
    assert second.gradient(y, x) is None


def test_trainable_variables_are_watched_when_read():
    weight, frozen, chosen = ax.Variable(2.0), *(ax.Variable(5.0, trainable=False) for _ in "ab")
    with watching(chosen) as tape:
        y = weight * weight * frozen + chosen
        weight.assign(100.0)
    assert floats(tape.gradient(y, [weight, frozen, chosen])) == [20, None, 1]


def test_sources_may_be_intermediate_or_repeated_and_contributions_add_up(x):
    with watching(x, persistent=True) as tape:
        y = x * x
        z = y * y
    assert floats(tape.gradient(z, [x, y, x])) == [108, 18, 108]
    assert floats(tape.gradient([z, y, y], [x, y], [0.5, None, 2.0])) == [72, 12]
    assert float(tape.gradient(z, {"a": (x,)})["a"][0]) == 108


def test_seeds_are_matched_by_key(x):
    with watching(x) as tape:
        targets = {"a": x * 1, "b": x * 100}
    assert float(tape.gradient(targets, x, {"b": 0, "a": 1})) == 1


def test_an_array_operand_may_change_after_its_op(x):
    buffer, total = np.ones(()), 0
    with watching(x) as tape:
        for value in (1, 10):
            buffer[...] = value
            total = total + x * buffer
    assert float(tape.gradient(total, x)) == 11


def test_bad_seeds_are_refused_and_leave_the_tape_usable(x):
    with watching(x) as tape:
        y = x * x
    with pytest.raises(InvalidArgumentError, match=r"seed is float64\[2\], expected float64\[\]"):
        tape.gradient(y, x, ax.ones(2))
    with pytest.raises(InvalidArgumentError, match="seeds must be a list of 1"):
        tape.gradient([y], x, [y, y])
    assert float(tape.gradient(y, x)) == 6


def test_unconnected_sources_and_the_identity(x):
    vector = ax.ones(2)
    with watching(x, vector, persistent=True) as tape:
        y = x * 2
    assert tape.gradient(y, vector) is None
    assert tape.gradient(y, vector, zeros=True).tolist() == [0, 0]
    assert tape.gradient(vector, vector).tolist() == [1, 1]


def logged(log, name, **options):
    @ax.custom_gradient(**options)
    def twice(x):
        def backward(*gradients):
            log.append((name, floats(gradients)))
            return sum(g for g in gradients if g is not None)

        return (x, x), backward

    return twice


def test_each_needed_op_is_visited_once_after_its_consumers(x):
    log = []
    with watching(x) as tape:
        a, b = logged(log, "first")(x)
        c, d = logged(log, "second")(a)
        logged(log, "unused")(a)
        blocked, _ = logged(log, "without gradient")(a)
        y = a + b + c + 2 * d + ax.stop_gradient(blocked)
    assert float(tape.gradient(y, x)) == 5
    assert log == [("second", [1, 2]), ("first", [4, 1])]


@pytest.mark.parametrize(
    ("of_function", "of_caller", "given"),
    [(True, True, 0), (False, True, None), (True, False, None)],
)
def test_an_unused_output_gets_zeros_unless_someone_opts_out(x, of_function, of_caller, given):
    log = []
    with watching(x) as tape:
        y, _ = logged(log, "op", materialize=of_function)(x)
    tape.gradient(y, x, materialize=of_caller)
    assert log == [("op", [1, given])]


@pytest.mark.parametrize("persistent", [False, True])
def test_an_ordinary_tape_answers_once_and_a_persistent_one_until_it_is_gone(x, persistent):
    with watching(x, persistent=persistent) as tape:
        saved = x * 2
        y = saved * saved
    saved = value_reference(saved)
    assert tape.persistent is persistent
    assert float(tape.gradient(y, x)) == 24
    if persistent:
        assert saved() is not None
        assert float(tape.gradient(y, x)) == 24
        del tape
    else:
        with pytest.raises(FailedPreconditionError, match="persistent"):
            tape.gradient(y, x)
    assert saved() is None


def test_an_ordinary_tape_frees_as_it_goes(x):
    @ax.custom_gradient
    def probe(x):
        return x, lambda g: g * (later() is None)

    with watching(x) as tape:
        later = probe(x) * 2
        y = later * later
    later = value_reference(later)
    assert float(tape.gradient(y, x)) == 24


def test_dropping_a_result_frees_its_history(x):
    with watching(x, persistent=True) as tape:
        first = x * 2
        y = ax.sin(first * first)
    first = value_reference(first)
    assert first() is not None
    del y
    assert (first(), tape.gradient(x, x).item()) == (None, 1)


@pytest.mark.parametrize("differentiate", [False, True])
def test_a_long_chain_needs_no_recursion(x, differentiate):
    with watching(x) as tape:
        y = first = -x
        for _ in range(20_001):
            y = -y
    first = value_reference(first)
    assert not differentiate or float(tape.gradient(y, x)) == 1
    del y
    assert first() is None


def test_outer_tapes_record_gradients(x):
    with watching(x) as outer:
        with watching(x) as middle:
            with watching(x) as inner:
                y = x * x * x
            first = inner.gradient(y, x)
        second = middle.gradient(first, x)
    assert floats([first, second, outer.gradient(second, x)]) == [27, 18, 6]


def test_a_persistent_tape_records_its_own_gradients(x):
    with watching(x, persistent=True) as tape:
        derivatives = [x**3]
        for _ in range(3):
            derivatives.append(tape.gradient(derivatives[-1], x))
    assert floats(derivatives) == [27, 27, 18, 6]


def test_recording_stops_and_resumes(x):
    with watching(x) as tape:
        y = x * x
        with tape.paused():
            paused = x * 10
        with pytest.raises(FailedPreconditionError, match="already recording"), tape:
            pass
    between = x * 100
    with tape:
        z = y + paused + between + x
    assert float(tape.gradient(z, x)) == 7


def gradient_of(function, x):
    with watching(x) as tape:
        y = function(x)
    return tape.gradient(y, x)


def with_backward(backward):
    @ax.custom_gradient
    def my_op(x):
        return x * 2, backward

    return my_op


@pytest.mark.parametrize("wrap", [lambda f: f, ax.function], ids=["eager", "traced"])
@pytest.mark.parametrize(
    ("backward", "error", "message"),
    [
        (lambda g: (g, g), InternalError, r"my_op: .* 2 gradient\(s\) for 1 input"),
        (lambda g: {}["mine"], KeyError, "mine"),
        (lambda g: ax.ones(2), InvalidArgumentError, r"my_op: a gradient is float64\[2\]"),
        (None, InvalidArgumentError, "my_op.*no backward function"),
    ],
)
def test_faulty_backward_functions(x, wrap, backward, error, message):
    with pytest.raises(error, match=message):
        gradient_of(wrap(with_backward(backward)), x)


@pytest.mark.parametrize("function", [ax.floor, ax.stop_gradient, with_backward(lambda g: None)])
def test_what_is_not_differentiable_gives_no_gradient(x, function):
    assert gradient_of(function, x) is None


@ax.custom_gradient
def steep_exp(x):
    y = ax.exp(x)
    return y, lambda g: 10 * g * y


def reloaded(function):
    saved = ax.function(function).export(ax.TensorSpec((), ax.float64)).to_bytes()
    return lambda x: ax.Function.from_bytes(saved)(x)[0]


@pytest.mark.parametrize("wrap", [lambda f: f, ax.function, reloaded])
def test_a_custom_gradient_survives_tracing_and_saving(wrap):
    function, zero = wrap(lambda x: 2 * steep_exp(x)), ax.asarray(0.0)
    assert float(gradient_of(function, zero)) == 20
    assert float(gradient_of(lambda x: gradient_of(function, x), zero)) == 20
    assert float(ax.function(lambda x: gradient_of(function, x))(zero)) == 20
