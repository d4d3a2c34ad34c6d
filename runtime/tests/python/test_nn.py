"""The pieces of neural networks, against their formulas in NumPy."""

import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import FLOATS, assert_close, normal, shapes

import axletree as ax

rows = st.tuples(shapes, st.integers(1, 70)).map(lambda pair: (*pair[0], pair[1]))
dtypes = st.sampled_from(FLOATS)
TOLERANCE = {"float32": 2e-5, "float64": 1e-12}


def log_softmax(x, axis=-1):
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


@given(shape=shapes, dtype=dtypes)
@example(shape=(300, 401), dtype="float32")
def test_activations(shape, dtype):
    x = np.asarray(4 * normal(shape, dtype))
    tensor, erf = ax.asarray(x), np.vectorize(math.erf, otypes=[float])
    assert_close(ax.nn.relu(tensor), np.maximum(x, 0), 0)
    assert_close(ax.nn.sigmoid(tensor), 1 / (1 + np.exp(-x)), TOLERANCE[dtype])
    assert_close(ax.nn.gelu(tensor), x * (1 + erf(x / math.sqrt(2))) / 2, TOLERANCE[dtype])


@given(shape=rows, dtype=dtypes)
@example(shape=(300, 401), dtype="float32")
def test_rows(shape, dtype):
    x, tolerance = 10 * normal(shape, dtype), TOLERANCE[dtype]
    tensor = ax.asarray(x)
    assert_close(ax.nn.log_softmax(tensor), log_softmax(x), tolerance)
    assert_close(ax.nn.softmax(tensor), np.exp(log_softmax(x)), tolerance)

    labels = np.asarray(np.random.default_rng(0).integers(shape[-1], size=shape[:-1]))
    picked = np.take_along_axis(log_softmax(x), labels[..., None], -1)[..., 0]
    assert_close(ax.nn.cross_entropy(tensor, ax.asarray(labels)), -picked, tolerance)

    scale, bias = normal((2, shape[-1]), dtype)
    centred = x - x.mean(-1, keepdims=True)
    expected = centred / np.sqrt(x.var(-1, keepdims=True) + 0.01) * scale + bias
    normalised = ax.nn.layer_norm(tensor, ax.asarray(scale), ax.asarray(bias), epsilon=0.01)
    assert_close(normalised, expected, tolerance)


@pytest.mark.parametrize("axis", [0, 1, -3, 2])
def test_softmax_along_any_axis(axis):
    x = normal((2, 3, 4))
    assert_close(ax.nn.softmax(ax.asarray(x), axis=axis), np.exp(log_softmax(x, axis)))


@pytest.mark.parametrize("dtype", [ax.float32, ax.float64])
def test_extreme_inputs(dtype):
    x = ax.asarray([1e30, -1e30, -math.inf], dtype=dtype)
    assert ax.nn.softmax(x).tolist() == ax.nn.sigmoid(x).tolist() == [1, 0, 0]
    assert ax.nn.gelu(x[:2]).tolist() == [float(x[0]), 0]
    assert ax.all(ax.isnan(ax.nn.softmax(ax.asarray([1, math.nan], dtype=dtype))))


@given(shape=rows, outputs=st.integers(0, 5), dtype=dtypes)
@example(shape=(3, 100, 401), outputs=130, dtype="float32")
def test_linear(shape, outputs, dtype):
    x, weight = normal(shape, dtype), normal((outputs, shape[-1]), dtype, seed=1)
    bias = normal(outputs, dtype)
    result = ax.nn.linear(*map(ax.asarray, (x, weight, bias)))
    assert_close(result, x @ weight.T + bias, 10 * TOLERANCE[dtype])


@pytest.mark.parametrize(
    ("x", "weight", "bias"),
    [
        ((3,), (2, 3), (2,)),
        ((4, 0), (2, 0), (2,)),
        ((600, 64), (3000, 64), (3000,)),
        ((4, 3), (2, 3), (1,)),
        ((4, 3), (2, 3), (4, 1)),
        ((4, 3), (5, 2, 3), (2,)),
        ((4, 3), (3,), ()),
    ],
)
@pytest.mark.parametrize("bias_dtype", ["float32", "float64"])
def test_linear_broadcasts_and_promotes_its_bias(x, weight, bias, bias_dtype):
    x, weight, bias = normal(x, "float32"), normal(weight, "float32", 1), normal(bias, bias_dtype)
    inputs = list(map(ax.asarray, (x, weight, bias)))
    result = ax.nn.linear(*inputs)
    assert_close(result, x @ (weight.mT if weight.ndim > 1 else weight) + bias, 2e-4)
    np.testing.assert_array_equal(ax.function(ax.nn.linear)(*inputs), result, strict=True)


def linear_gradients(*inputs):
    with ax.GradientTape() as tape:
        tape.watch(inputs)
        total = ax.sum(ax.nn.linear(*inputs) ** 2)
    return tape.gradient(total, inputs)


@pytest.mark.parametrize("shape", [(3,), (4, 3), (2, 4, 3)])
def test_a_traced_linear_has_the_same_gradients(shape):
    inputs = [ax.asarray(normal(each)) for each in (shape, (2, 3), (2,))]
    traced = ax.function(linear_gradients)(*inputs)
    for result, expected in zip(traced, linear_gradients(*inputs), strict=True):
        assert_close(result, np.asarray(expected), 1e-12)


def test_a_bias_has_a_gradient_though_the_input_has_an_unknown_rank():
    @ax.function(signature=[ax.TensorSpec(None, ax.float64), ax.TensorSpec((4,), ax.float64)])
    def slope(x, bias):
        with ax.GradientTape() as tape:
            tape.watch(bias)
            total = ax.sum(ax.nn.linear(x, ax.ones((4, 3)), bias))
        return tape.gradient(total, bias)

    assert slope(ax.ones((2, 3)), ax.ones(4)).tolist() == [2] * 4


def test_errors_name_the_op_and_the_values():
    x = ax.ones((2, 3))
    with pytest.raises(ax.errors.OutOfRangeError, match=r"cross_entropy: .*7"):
        ax.nn.cross_entropy(x, ax.asarray([0, 7]))
    with pytest.raises(ValueError, match=r"cross_entropy: .*\[3\], expected \[2\]"):
        ax.nn.cross_entropy(x, ax.asarray([0, 0, 0]))
    with pytest.raises(ValueError, match=r"layer_norm: the scale .*\[2\], expected \[3\]"):
        ax.nn.layer_norm(x, ax.ones(2), ax.ones(3))
    with pytest.raises(ValueError, match=r"softmax: axis 2 .*\[2, 3\]"):
        ax.nn.softmax(x, axis=2)
