"""Every op's derivatives, in both modes and when traced, against finite differences."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import REAL, assert_close, finite_differences, normal

import axletree as ax

small = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
few = settings(max_examples=8)

ANY_SHAPE = [
    *REAL,
    "negative",
    "abs",
    "square",
    "erf",
    "floor",
    "sign",
    "sum",
    "prod",
    "reciprocal",
]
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
    "acosh": lambda x: ax.acosh(x + 1),
    "scans": lambda x: ax.cumulative_sum(x, axis=0) * ax.cumulative_prod(x - x[0, 1, 0], axis=1),
    "diff": lambda x: ax.diff(x**2, axis=1, n=2, append=x),
    "sort": lambda x: ax.sort(x, axis=1) ** 2 * ax.roll(ax.flip(x), 1, axis=1),
    "arrays as indices": lambda x: x[[0, 1, 0], :, [1, 1, 1]] ** 3 * ax.sum(x[x > 0.5]),
    "many rows": lambda x: sum(x[i % 2, i % 3] * x[i % 2, [0, 0]] for i in range(9)),
    "assignment": lambda x: assigned(x * x, (slice(None), [2, 0, 2]), x**3),
    "broadcast_arrays": lambda x: ax.multiply(*ax.broadcast_arrays(x[0], ax.tril(x))),
    "vecdot": lambda x: ax.vecdot(x, x**2, axis=1),
    "norms": lambda x: (
        ax.linalg.vector_norm(x, axis=1, ord=3) * ax.linalg.matrix_norm(x, ord="nuc")
    ),
    "solve": lambda x: ax.linalg.solve(gram(x), x.mT) + ax.linalg.inv(gram(x)) @ x.mT,
    "determinants": lambda x: ax.linalg.det(x[:, :2]) * ax.linalg.slogdet(x[:, 1:])[1],
    "cholesky": lambda x: ax.linalg.cholesky(gram(x)),
    "eigh": lambda x: rebuilt(*ax.linalg.eigh(gram(x))),
    "complex": lambda x: (
        ax.abs(ax.exp(as_complex(x)) / ax.conj(as_complex(x[::-1]))) + ax.imag(as_complex(x) ** 3)
    ),
    "branch": lambda x: ax.cond(x[0, 0, 0] > 0.5, lambda: ax.sin(x) * x, lambda: x**3),
    "loop": lambda x: ax.while_loop(
        lambda s: s[0] < 3, lambda s: (s[0] + 1, ax.sin(s[1]) * x + s[2], s[1]), (0, x, x)
    )[1],
    "pooling": lambda x: ax.nn.max_pool2d(x[None], 2, stride=1) * ax.nn.avg_pool1d(x, 2)[:, 1:],
    "convolution": lambda x: (
        ax.nn.conv2d(x[None], ax.reshape(x, (2, 1, 3, 2)), padding=(2, 1), stride=(2, 1), groups=2)
        ** 2
    ),
    "to_device": lambda x: (x * x).to_device("/cpu:1") * x,
}


# These take real or complex matrices of known lengths.
OF_MATRICES = {
    "qr": lambda z: ax.concat(ax.linalg.qr(z), axis=None),
    "wide qr": lambda z: ax.concat(ax.linalg.qr(z.mT), axis=None),
    "complete qr": lambda z: ax.abs(ax.linalg.qr(z, mode="complete").Q),
    "svd": lambda z: ax.concat([ax.abs(part) for part in ax.linalg.svd(z)], axis=None),
    "pinv": lambda z: ax.linalg.pinv(z) + ax.linalg.pinv(z.mT).mT,
    "eig": lambda z: rebuilt(*ax.linalg.eig(z[:2])),
    "eigenvectors": lambda z: ax.abs(ax.linalg.eig(z[:2]).eigenvectors),
    "eigh": lambda z: rebuilt(*ax.linalg.eigh(gram(z))),
    "cholesky": lambda z: ax.linalg.cholesky(gram(z), upper=True),
    "det": lambda z: ax.linalg.det(z[1:]) + ax.linalg.inv(z[:2]),
    "products": lambda z: (
        ax.prod(z, axis=0) * ax.cumulative_prod(z, axis=0) * ax.mean(z) / ax.var(z)
    ),
    "functions": lambda z: (
        ax.sign(z) * ax.log(z + 2) ** z + ax.acosh(z + 1) * ax.asinh(z) - ax.asin(z)
    ),
    "cross": lambda z: (
        ax.linalg.cross(z, z**2, axis=0) * ax.linalg.trace(ax.linalg.matrix_power(z[:2], 3))
    ),
    "tensordot": lambda z: ax.tensordot(ax.tile(z, (1, 2)), ax.repeat(z, 2, axis=1), axes=2),
    "fft": lambda z: ax.fft.ifftn(ax.fft.fft(z, n=3) ** 2, norm="ortho"),
    "real fft": lambda z: (
        ax.fft.irfft(ax.fft.rfft(ax.real(z), axis=0) ** 2, axis=0, n=4) + ax.fft.hfft(z)[0]
    ),
}


def assigned(x, key, value):
    x[key] = value
    return x


def gram(x):
    product = ax.conj(x).mT @ x
    return product + ax.eye(2)


def rebuilt(values, vectors):
    """A function of the matrix, which depends neither on the order nor on the phase of vectors."""
    return vectors * ax.sin(values)[..., None, :] @ ax.linalg.inv(vectors)


def as_complex(x):
    return x + 1j * x[..., ::-1] ** 2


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
    "name",
    [
        "add",
        "subtract",
        "multiply",
        "divide",
        "pow",
        "remainder",
        "maximum",
        "minimum",
        "atan2",
        "hypot",
        "logaddexp",
        "copysign",
    ],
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


@pytest.mark.parametrize("name", OF_MATRICES)
@pytest.mark.parametrize("is_complex", [False, True])
def test_matrices_to_second_order(name, is_complex):
    def function(x):
        y = OF_MATRICES[name](x[0] + 1j * x[1] if is_complex else x[0])
        return ax.stack([ax.real(y), ax.imag(y)])

    x = inside((2, 3, 2), seed=3)
    weights, _ = check(function, x)
    check(lambda x: pull_back(function, x, weights), x)


def both_modes(function, x):
    tensor = ax.asarray(x)
    for run in (function, ax.function(function)):
        yield pull_back(run, tensor, None)
        yield push_forward(run, tensor, ax.ones_like(tensor))


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (lambda x: ax.sqrt(ax.maximum(x, 0)), -1.0),
        (lambda x: ax.log(ax.minimum(x, 0)), 1.0),
        (lambda x: ax.acos(ax.clip(x, -1, 1)), 1 + 1e-9),
        (lambda x: ax.nn.relu(x) ** 0.5, -1.0),
        (lambda x: ax.where(x > 0, ax.sqrt(x), 0), -1.0),
        (lambda x: ax.where(x != 0, ax.sin(x) / x, 1), 0.0),
        (lambda x: ax.where(x < 1, ax.exp(x) * x, 1), 1000.0),
        (lambda x: ax.sqrt(ax.max(ax.stack([x, ax.zeros(())]))), -1.0),
        (lambda x: ax.log(ax.stack([x, ax.ones(())]))[1], 0.0),
        (ax.linalg.vector_norm, 0.0),
    ],
)
def test_a_branch_that_is_not_taken_has_no_part_in_the_derivative(function, x):
    assert [derivative.item() for derivative in both_modes(function, x)] == [0] * 4


@pytest.mark.parametrize("pair", [[1e-30, 1e-30], [1e20, 1e20], [np.inf, 2], [0, 3], [0, np.inf]])
def test_the_gradient_of_a_product_is_the_other_factors(pair):
    x = ax.asarray(pair, dtype=ax.float32)
    for product in (ax.prod, lambda x: ax.cumulative_prod(x)[-1]):
        assert pull_back(product, x, None).tolist() == x[::-1].tolist()


def test_the_third_derivative_of_a_product_at_zeros():
    third = reverse_jacobian(reverse_jacobian(reverse_jacobian(ax.prod)))(ax.zeros(3))
    assert (third[0, 1, 2].item(), ax.sum(third).item()) == (1, 6)


@pytest.mark.parametrize(
    "same",
    [
        lambda x: x[:],
        lambda x: x[...],
        lambda x: x[()],
        ax.positive,
        ax.clip,
        ax.real,
        ax.conj,
        copy.copy,
        ax.function(lambda x: x),
        lambda x: ax.concat([x]),
    ],
)
def test_a_result_that_equals_its_input_has_its_own_gradient(same):
    x = ax.asarray([3.0])
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = same(x)
        z = y * x
    assert [g.tolist() for g in tape.gradient(z, [x, y])] == [[6], [3]]


def test_the_gradient_of_a_loop_over_rows_takes_linear_work():
    def whole_results(rows):
        with ax.Graph() as graph:
            x = graph.placeholder((rows, 4), ax.float64)
            gradient = pull_back(lambda x: sum(ax.sum(row * row) for row in x), x, None)
        metadata = ax.RunMetadata()
        found = ax.Session(graph).run(gradient, [(x, normal((rows, 4)))], metadata=metadata)
        assert_close(found, 2 * normal((rows, 4)))
        (nodes,) = metadata.stats().values()
        return sum(node.op in ("unslice_like", "scatter_add_like") for node in nodes)

    # Only these two ops give a result as large as all the rows.
    assert whole_results(10) == whole_results(40) == 1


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
