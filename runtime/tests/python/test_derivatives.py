"""Every op's derivatives, in both modes and when traced, against finite differences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import REAL, assert_close, finite_differences, normal

import axletree as ax

small = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
few = settings(max_examples=8)

ANY_SHAPE = [*REAL, "negative", "abs", "square", "erf", "floor", "sign", "sum", "prod"]
OF_A_BLOCK = {
    "activations": lambda x: ax.nn.relu(x - 0.5) * ax.nn.gelu(x) + ax.nn.sigmoid(x),
    "softmax": lambda x: ax.nn.softmax(x, axis=1) * ax.nn.log_softmax(x),
    "layer_norm": lambda x: ax.nn.layer_norm(x, x[0, 0], x[1, 1]),
    "cross_entropy": lambda x: ax.nn.cross_entropy(x, ax.asarray([[0, 1, 1], [1, 0, 0]])),
    "linear": lambda x: ax.nn.linear(x, x[0], x[1, :, 0]),
    "reductions": lambda x: ax.max(x, axis=0) * ax.min(x, axis=(0, 2), keepdims=True) + ax.mean(x),
    "prod": lambda x: ax.prod(x - x[0, 0, 0], axis=1),
    "std": lambda x: ax.std(x, axis=-2, correction=1),
    "shapes": lambda x: ax.reshape(ax.permute_dims(x, (2, 0, 1)), (4, 3)) ** 2,
    "squeeze": lambda x: ax.broadcast_to(ax.squeeze(x[:1, None], 0), (4, 3, 2)) ** 2,
    "slice": lambda x: x[::-1, 1:, 0] ** 3,
    "take": lambda x: x[:, [[2, 0], [2, -1]]] ** 3,
    "concat": lambda x: ax.concat([x, x[:, :1] ** 2], axis=1) ** 2,
    "where": lambda x: ax.where(x > 0.5, x[0] ** 2, ax.clip(x, 0.3, 0.4)),
    "to_device": lambda x: (x * x).to_device("/cpu:1") * x,
}


def inside(shape, seed=0):
    """Values that are in the domain of every function."""
    return np.asarray(np.random.default_rng(seed).uniform(0.1, 0.9, shape))


def pull_back(function, x, weights):
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x, weights, zeros=True)


def push_forward(function, x, direction):
    with ax.ForwardAccumulator(x, direction) as accumulator:
        y = function(x)
    return accumulator.jvp(y, zeros=True)


def check(function, x):
    jacobian, tensor = finite_differences(function, x), ax.asarray(x)
    weights, direction = normal(function(tensor).shape, seed=1), normal(x.shape, seed=2)
    gradient = np.tensordot(weights, jacobian, weights.ndim)
    assert_close(pull_back(function, tensor, weights), gradient, 1e-5)
    tangent = np.tensordot(jacobian, direction, x.ndim)
    assert_close(push_forward(function, tensor, direction), tangent, 1e-5)
    return weights, gradient


@pytest.mark.parametrize("name", ANY_SHAPE)
@few
@given(shape=small)
def test_one_input(name, shape):
    check(getattr(ax, name), inside(shape))


@pytest.mark.parametrize(
    "name", ["add", "subtract", "multiply", "divide", "pow", "remainder", "maximum", "minimum"]
)
@few
@given(shapes=npst.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3, max_dims=3))
def test_two_inputs_that_broadcast(name, shapes):
    check_both(getattr(ax, name), *shapes.input_shapes)


@given(
    shapes=npst.mutually_broadcastable_shapes(
        signature=np.matmul.signature, min_side=0, max_side=3, max_dims=2
    )
)
def test_matmul(shapes):
    check_both(ax.matmul, *shapes.input_shapes)


def check_both(function, first, second):
    x, y = inside(first), inside(second, seed=1)
    check(lambda x: function(x, ax.asarray(y)), x)
    check(lambda y: function(ax.asarray(x), y), y)


@pytest.mark.parametrize("name", OF_A_BLOCK)
@settings(max_examples=2)
@given(seed=st.integers(0, 99))
def test_first_and_second_order_and_with_unknown_lengths(name, seed):
    function, x = OF_A_BLOCK[name], inside((2, 3, 2), seed)
    weights, gradient = check(function, x)
    check(lambda x: pull_back(function, x, weights), x)

    signature = [ax.TensorSpec((None, None, None), ax.float64)]
    tape_inside = ax.function(lambda x: pull_back(function, x, weights), signature=signature)
    assert_close(tape_inside(x), gradient, 1e-5)
    traced = ax.function(function, signature=signature)
    assert_close(pull_back(traced, ax.asarray(x), weights), gradient, 1e-5)


def test_casts_pass_gradients_between_floats_only():
    x = ax.asarray([1.5], dtype=ax.float32)
    gradient = pull_back(lambda x: ax.astype(x, ax.float64) * 2, x, None)
    assert (gradient.dtype, gradient.tolist()) == (ax.float32, [2])
    assert pull_back(lambda x: ax.astype(x, ax.int64) * 2.0, x, None).tolist() == [0]


def reverse_jacobian(function):
    def jacobian(x):
        with ax.GradientTape(persistent=True) as tape:
            tape.watch(x)
            y = function(x)
        seeds = np.eye(y.size).reshape(-1, *y.shape)
        rows = [tape.gradient(y, x, seed, zeros=True) for seed in seeds]
        return ax.reshape(ax.stack(rows), y.shape + x.shape)

    return jacobian


def forward_jacobian(function):
    return lambda x: ax.stack([push_forward(function, x, row) for row in np.eye(len(x))], axis=-1)


def test_jacobians_agree_up_to_third_order():
    x = inside(2)
    reverse = forward = lambda x: ax.tanh(x * x[::-1] ** 2) + ax.nn.softmax(x)
    for _ in range(3):
        expected = finite_differences(reverse, x)
        mixed = forward_jacobian(reverse)
        reverse, forward = reverse_jacobian(reverse), forward_jacobian(forward)
        for jacobian in (reverse, forward, mixed):
            assert_close(jacobian(ax.asarray(x)), expected, 1e-6)
