"""Variables, optimizers and random numbers."""

import numpy as np
import pytest
from oracle import assert_close, normal

import axletree as ax
from axletree.errors import InvalidArgumentError


def test_a_variable_changes_but_what_was_read_does_not():
    source = np.ones(2, "float32")
    variable = ax.Variable(source)
    source[0] = 5
    before = variable.read()
    assert variable.assign_add([1, 2]).tolist() == np.asarray(variable).tolist() == [2, 3]
    assert (before.tolist(), (2 * variable)[1].tolist()) == ([1, 1], 6)
    with pytest.raises(InvalidArgumentError, match=r"shape \[3\], expected \[2\]"):
        variable.assign([1, 2, 3])
    with pytest.raises(InvalidArgumentError, match="is float64, expected float32"):
        variable.assign(ax.ones(2))
    with pytest.raises(InvalidArgumentError, match="expected int64, got Python floats"):
        ax.Variable(1).assign(2.7)
    assert (variable.trainable, ax.Variable(1).trainable) == (True, False)


def expected_sgd(gradients):
    velocity = 0
    for gradient in gradients:
        velocity = 0.5 * velocity + gradient
        yield -0.1 * velocity


def expected_adam(gradients):
    m = v = 0
    for t, g in enumerate(gradients, 1):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        yield -0.1 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)


@pytest.mark.parametrize("wrap", [lambda f: f, ax.function], ids=["eager", "traced"])
@pytest.mark.parametrize(
    ("make", "moves"),
    [
        (lambda variables: ax.optimizers.SGD(variables, 0.1, momentum=0.5), expected_sgd),
        (lambda variables: ax.optimizers.Adam(variables, ax.Variable(0.1)), expected_adam),
    ],
)
def test_optimizers_follow_their_formulas(wrap, make, moves):
    moving, still = (ax.Variable(np.zeros(3, "float32")) for _ in range(2))
    apply, gradients = wrap(make([moving, still]).apply), normal((5, 3), "float32")
    for gradient in gradients:
        apply([ax.asarray(gradient), None])
    assert_close(moving, sum(moves(gradients)))
    assert still.tolist() == [0, 0, 0]


def test_a_bad_step_moves_nothing():
    variables = [ax.Variable(1.0), ax.Variable([1.0])]
    optimizer = ax.optimizers.SGD(variables, 1)
    for gradients in ([ax.ones(())], [ax.ones(()), ax.ones(2)]):
        with pytest.raises(InvalidArgumentError, match="SGD: "):
            optimizer.apply(gradients)
    assert float(variables[0]) == 1


def test_a_seed_repeats_eagerly_and_traced_and_each_draw_differs():
    eager, traced = ax.random.Generator(7).normal, ax.function(ax.random.Generator(7).normal)
    draws = [eager(3).tolist() for _ in range(2)]
    assert [traced(3).tolist() for _ in range(2)] == draws
    others = [ax.random.Generator(seed).normal(3).tolist() for seed in (8, None, None)]
    assert len(set(map(tuple, draws + others))) == 5


@pytest.mark.parametrize("dtype", [ax.float32, ax.float64])
def test_distributions(dtype):
    random, quantiles = ax.random.Generator(0), [0.0228, 0.1587, 0.5, 0.8413, 0.9772]
    uniform = np.asarray(random.uniform(200_001, dtype=dtype))
    assert 0 <= uniform.min() < uniform.max() < 1
    np.testing.assert_allclose(np.quantile(uniform, quantiles), quantiles, atol=0.005)
    bell = np.asarray(random.normal(200_001, dtype=dtype))
    np.testing.assert_allclose(np.quantile(bell, quantiles), [-2, -1, 0, 1, 2], atol=0.03)
    assert abs(np.corrcoef(bell[1:], bell[:-1])[0, 1]) < 0.01


def test_whole_numbers():
    random = ax.random.Generator(0)
    counts = np.bincount(np.asarray(random.integers(-2, 3, 50_000)) + 2)
    np.testing.assert_allclose(counts, [10_000] * 5, rtol=0.05)
    assert sorted(random.permutation(100).tolist()) == list(range(100))
    assert len({tuple(random.permutation(3).tolist()) for _ in range(100)}) == 6
    with pytest.raises(InvalidArgumentError, match="from 3 to below 3"):
        random.integers(3, 3)
