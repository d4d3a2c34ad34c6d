"""Comparing with NumPy."""

import weakref

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import axletree as ax

FLOATS = ["float32", "float64"]
INTEGERS = ["int32", "int64"]
NUMERIC = FLOATS + INTEGERS
ALL = [*NUMERIC, "bool"]
COMPLEXES = ["complex64", "complex128"]
EVERY_INTEGER = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
STANDARD = ["bool", *EVERY_INTEGER, *FLOATS, *COMPLEXES]

# The functions of real numbers that NumPy also has.
REAL = [
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "atanh",
]

shapes = npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)


def whole_numbers(dtype, shape):
    """Arrays whose sums and products are exact in any order, and whose elements mostly differ."""
    return st.integers(0, 2**32).map(
        lambda seed: np.asarray(np.random.default_rng(seed).integers(-9, 10, shape), dtype)
    )


def assert_matches(tensor, expected, rtol=0):
    assert isinstance(tensor, ax.Tensor)
    actual, expected = np.asarray(tensor), np.asarray(expected)
    assert (tensor.dtype.name, tensor.shape) == (expected.dtype.name, expected.shape)
    if rtol and expected.dtype.kind in "fc":
        np.testing.assert_allclose(actual, expected, rtol=rtol, atol=np.finfo(actual.dtype).tiny)
    else:
        np.testing.assert_array_equal(actual, expected)


def normal(shape, dtype="float64", seed=0):
    return np.asarray(np.random.default_rng(seed).normal(size=shape), dtype)


def scattered(array):
    """The same values, spaced out and backwards in memory."""
    if array.ndim == 0:
        return array
    return np.repeat(array[..., ::-1], 2, axis=-1)[..., ::-2]


def assert_close(tensor, expected, tolerance=1e-6):
    assert tensor.shape == np.shape(expected)
    np.testing.assert_allclose(np.asarray(tensor), expected, rtol=tolerance, atol=tolerance)


def finite_differences(function, x, step=1e-6):
    """The Jacobian, with the axes of the result first."""
    x = np.asarray(x)
    jacobian = np.zeros(function(ax.asarray(x)).shape + x.shape)
    for index in np.ndindex(x.shape):
        nudge = np.zeros_like(x)
        nudge[index] = step
        above, below = (function(ax.asarray(np.asarray(x + d))) for d in (nudge, -nudge))
        jacobian[..., *index] = np.asarray(above - below) / (2 * step)
    return jacobian


def value_reference(x):
    """A weak reference that lives as long as the tensor, or a recorder's hold on its value."""
    return weakref.ref(x._notes)
