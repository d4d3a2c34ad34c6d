"""The decorator that traces Python code."""

import collections
import copy
import cProfile
import functools
import gc
import inspect
import operator
import pstats
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import axletree as ax
from axletree.errors import FailedPreconditionError, InvalidArgumentError, OutOfRangeError

VECTOR = ax.TensorSpec((None,), ax.float64, "x")


def counting(**options):
    traces = []

    @ax.function(**options)
    def scale(x, factor=2):
        traces.append(x.partial_shape.lengths)
        return x * factor

    return scale, traces


def test_it_is_traced_once_for_each_signature():
    scale, traces = counting()
    for _ in range(2):
        assert scale(ax.ones(2)).tolist() == scale(np.ones(2)).tolist() == [2, 2]
        assert scale(ax.ones(1), factor=3).tolist() == [3]
        assert scale(ax.ones(1, dtype=ax.int32), factor=3).dtype is ax.int32
        assert [str(scale(ax.ones(()), z).tolist()) for z in (0.0, -0.0)] == ["0.0", "-0.0"]
    assert traces == [(2,), (1,), (1,), (), ()]


def test_one_trace_serves_all_that_fits_a_declared_signature():
    scale, traces = counting(signature=[VECTOR])
    assert (scale([1, 2]).tolist(), scale(ax.ones(3)).tolist()) == ([2, 4], [2, 2, 2])
    assert traces == [(None,)]
    with pytest.raises(InvalidArgumentError, match=r"scale: input 'x' has shape \[1, 1\]"):
        scale(ax.ones((1, 1)))
    with pytest.raises(TypeError, match="1 positional"):
        scale([1], 2)


def test_arguments_and_results_nest():
    Pair = collections.namedtuple("Pair", "left right")
    swap = ax.function(lambda pair, extra: {"pair": Pair(*pair[::-1]), "more": [extra["a"], "b"]})
    result = swap(Pair(ax.ones(1), ax.zeros(2)), extra={"a": None})
    assert (result["pair"].left.tolist(), result["more"]) == ([0, 0], [None, "b"])
    endless = []
    endless.append(endless)
    with pytest.raises(InvalidArgumentError, match="limit of 64"):
        swap(endless, {})
    with pytest.raises(InvalidArgumentError, match="type set"):
        swap(set(), {})


def test_effects_run_in_order_on_each_call_even_within_a_call():
    total = ax.Variable(1.0)
    bump = ax.function(lambda variable: variable.assign_add(1.0) is None)

    @ax.function
    def step():
        before = total.read()
        total.assign(total * 10)
        bump(total)
        return before, total

    assert [list(map(float, step())) for _ in range(2)] == [[1, 11], [11, 111]]
    with ax.GradientTape():
        assert list(map(float, step())) == [111, 1111]


def test_gradients_reach_captured_tensors_and_variables():
    weight, offset = ax.Variable(2.0), ax.asarray(5.0)
    inner = ax.function(lambda x: x * weight * offset)
    outer = ax.function(lambda x: ax.function(lambda: inner(x) * x)())
    for value in (3.0, 3.0):
        with ax.GradientTape() as tape:
            tape.watch(offset)
            y = outer(ax.asarray(value))
        assert list(map(float, [y, *tape.gradient(y, [weight, offset])])) == [90, 45, 18]


def test_each_instance_has_its_own_traces_which_go_with_it():
    class Model:
        def __init__(self, factor):
            self.factor = factor

        @ax.function
        def scale(self, x):
            return x * self.factor

    models = [Model(2), Model(3)]
    assert [float(model.scale(ax.ones(()))) for model in models] == [2, 3]
    models.append(copy.copy(models[0]))
    models[-1].factor = 5
    assert float(models[-1].scale(ax.ones(()))) == 5
    first = weakref.ref(models.pop(0))
    gc.collect()
    assert first() is None


@pytest.mark.parametrize("recorded", [False, True])
def test_an_error_shows_where_the_node_was_made(recorded):
    @ax.function
    def look_up(indices):
        return ax.ones(3)[indices]

    line = inspect.currentframe().f_lineno - 2
    with ax.GradientTape() if recorded else ax.device(None), pytest.raises(OutOfRangeError) as info:
        look_up(ax.asarray([7]))
    assert f'File "{__file__}", line {line}, in look_up' in str(info.value)
    assert "take: " in str(info.value)


def test_mistakes_while_tracing():
    with pytest.raises(InvalidArgumentError, match="traced tensor has no value"):
        ax.function(lambda x: 1 if x > 0 else 2)(ax.ones(()))
    with pytest.raises(FailedPreconditionError, match="before the call"):
        ax.function(lambda: ax.Variable(1.0))()
    with pytest.raises(InvalidArgumentError, match=r"matmul: .*\[2, 3\] and \[2, 3\]"):
        ax.function(lambda x: x @ x)(ax.ones((2, 3)))
    assert float(ax.sum(ax.ones(2))) == 2


def test_an_unknown_length_serves_only_to_keep_its_own_axis():
    def traced(code):
        return ax.function(code, signature=[VECTOR])([1, 2])

    assert traced(lambda x: ax.reshape(x, (x.shape[0], 1))).shape == (2, 1)
    for misuse in (lambda x: ax.ones(9)[: x.shape[0]], lambda x: ax.reshape(x, (1, x.shape[0]))):
        with pytest.raises(InvalidArgumentError, match="is unknown"):
            traced(misuse)


def test_what_a_trace_would_silently_get_wrong_is_refused():
    with ax.GradientTape() as tape, pytest.raises(FailedPreconditionError, match="stop_gradient"):
        ax.function(tape.paused)()
    with pytest.raises(TypeError, match=r"variable\.read"):
        ax.function(ax.exp, signature=[VECTOR])(ax.Variable([1.0]))


def test_arrays_may_change_after_a_call():
    array, variable = np.ones(1), ax.Variable([0.0])
    store = ax.function(lambda x: variable.assign(x) * array)
    store(array)
    array[0] = 9
    assert (variable.tolist(), store(ax.ones(1)).tolist()) == ([1], [1])


def test_threads_share_a_function():
    scale, _ = counting()
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda n: float(ax.sum(scale(ax.ones(n % 100)))), range(400))
    assert list(sums) == [2 * (n % 100) for n in range(400)]


def test_an_export_stands_alone():
    weight, offset = ax.Variable(2.0), ax.ones(())
    inner = ax.function(lambda x: x * weight + offset)

    @ax.function(signature=[VECTOR])
    def model(x):
        """Scales and shifts."""
        return {"Scaled": inner(x), "nothing": None, "total": ax.sum(x)}

    exported = model.export()
    weight.assign(100.0)
    assert [y.tolist() for y in exported([1, 2])] == [[3, 5], 3]
    assert repr(exported) == "<Function model(x) -> (Scaled, total)>"
    assert (exported.description, exported.is_stateful) == ("Scales and shifts.", False)
    assert exported.inputs[0].shape == VECTOR.shape
    with pytest.raises(FailedPreconditionError, match="changes a variable"):
        ax.function(lambda: weight.assign(1.0)).export()


def test_keywords_keep_their_order():
    def code(**named):
        return ax.stack(list(named.values()))

    traced, one, two = ax.function(code), ax.asarray(1), ax.asarray(2)
    assert (traced(b=one, a=two).tolist(), traced(a=two, b=one).tolist()) == ([1, 2], [2, 1])


class Layer:
    __slots__ = ("parent", "scale")


class Model:
    def __init__(self):
        self.training, self.layers, self.act = True, [Layer()], ax.positive
        self.layers[0].scale, self.layers[0].parent = ax.asarray(2.0), self

    def __call__(self, x):
        return self.act(x * self.layers[0].scale + self.training)

    traced = ax.function(__call__)


def test_a_change_to_an_object_is_seen():
    model, x, traces = Model(), ax.asarray(1.0), []
    as_argument = ax.function(lambda model, x: traces.append(None) or model(x))
    runs = [
        lambda: as_argument(model, x),
        lambda: model.traced(x),
        functools.partial(ax.function(model), x),
    ]
    changes = [
        (model, "training", True),
        (model, "training", False),
        (model.layers[0], "scale", x * 5),
        (model, "act", ax.negative),
    ]
    for change in changes:
        setattr(*change)
        assert [run().item() for run in runs * 2] == [model(x).item()] * 6
    assert len(traces) == len(changes)


@pytest.mark.parametrize(
    "use", [lambda tape, x, y: tape.gradient(y, x), lambda tape, x, y: tape.watch(x)]
)
def test_an_outer_tape_is_refused_inside_a_trace(use):
    x = ax.asarray(1.0)
    with ax.GradientTape() as tape:
        tape.watch(x)
        with pytest.raises(ax.errors.FailedPreconditionError, match="make a tape inside it"):
            ax.function(lambda x: use(tape, x, x * x))(x)


def test_under_a_tape_the_python_work_does_not_grow_with_the_function():
    def ops_started_by_python(length):
        weight = ax.Variable(1.0)
        traced = ax.function(lambda: functools.reduce(operator.mul, [weight] * length))
        for _ in range(2):
            profile = cProfile.Profile()
            with profile, ax.GradientTape() as tape:
                gradient = tape.gradient(traced(), weight)
        assert gradient.item() == length
        calls = pstats.Stats(profile).stats.items()
        return sum(count for (_, _, name), (count, *_) in calls if name in ("_run", "apply"))

    assert 0 < ops_started_by_python(2) == ops_started_by_python(30)


def test_under_a_tape_the_effects_of_a_function_happen_once():
    counter, random, x = ax.Variable(0), ax.random.Generator(0), ax.asarray(1.0)
    noisy = ax.function(lambda x: (counter.assign_add(1), x * random.normal())[1])
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = noisy(x)
    assert (tape.gradient(y, x).item(), counter.item()) == (y.item(), 1)


def test_a_change_is_seen_through_methods_partials_and_classes():
    class Scaled(Model):
        factor = 1

        def __call__(self, x):
            return super().__call__(x) * self.factor

    model, x = Scaled(), ax.asarray(1.0)
    apply, bound = (
        ax.function(lambda method: method(x)),
        ax.function(functools.partial(Scaled.__call__, model)),
    )
    inner = ax.function(model)
    for change in [(model, "training", True), (model, "training", False), (Scaled, "factor", 5)]:
        setattr(*change)
        found = apply(model.__call__), bound(x), apply(inner)
        assert [y.item() for y in found] == [model(x).item()] * 3


def test_code_that_changes_its_object_stays_right_and_warns():
    @ax.function
    def count(model):
        model.training += 1
        return ax.asarray(model.training)

    model = Model()
    with pytest.warns(RuntimeWarning, match="traced on every call"):
        found = [count(model).item() for _ in range(10)]
    model.training = 1
    assert [*found, count(model).item()] == [*range(2, 12), 2]


@pytest.mark.parametrize("use", [lambda acc, x: acc.jvp(x * x), lambda acc, x: acc.watch(x, 1.0)])
def test_an_outer_accumulator_is_refused_inside_a_trace(use):
    x = ax.asarray(1.0)
    with ax.ForwardAccumulator(x, 1.0) as outer, pytest.raises(ax.errors.FailedPreconditionError):
        ax.function(lambda x: use(outer, x))(x)


def test_a_tape_does_not_answer_outside_the_trace_that_it_recorded():
    tape, weight = ax.GradientTape(), ax.Variable(3.0)

    @ax.function
    def square():
        with tape:
            return weight * weight

    with pytest.raises(ax.errors.FailedPreconditionError, match="make a tape inside it"):
        tape.gradient(square(), weight)


def test_a_custom_gradient_with_a_tape_of_its_own_is_traced():
    @ax.custom_gradient
    def doubled_slope(x):
        with ax.GradientTape(persistent=True) as inner:
            inner.watch(x)
            y = x * x
        return y, lambda g: 2 * inner.gradient(y, x, g)

    x = ax.asarray(3.0)
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = ax.function(doubled_slope)(x)
    assert tape.gradient(y, x).item() == 12
