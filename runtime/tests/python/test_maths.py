"""Functions of real numbers, comparisons, choices and statistics, against NumPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import (
    ALL,
    FLOATS,
    NUMERIC,
    REAL,
    assert_close,
    assert_matches,
    normal,
    scattered,
    shapes,
)

import axletree as ax

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT = ["floor", "ceil", "trunc", "round", "sign", "square", "isnan", "isinf", "isfinite"]
PAIRED = ["less", "less_equal", "greater", "greater_equal", "maximum", "minimum"]
EDGES = [
    0,
    -0.0,
    1e-310,
    1e-40,
    1e-30,
    0.5,
    1,
    1.5,
    2.5,
    20,
    88,
    100,
    709,
    1e4,
    1e30,
    math.inf,
    math.nan,
]


def arrays(dtypes, shape=shapes):
    return npst.arrays(st.sampled_from(dtypes), shape)


def assert_nearly(tensor, expected):
    assert_matches(tensor, expected, rtol=8 * np.finfo(expected.dtype).eps)


@pytest.mark.parametrize("name", REAL)
@given(x=arrays(FLOATS))
def test_real_functions(name, x):
    assert_nearly(getattr(ax, name)(ax.asarray(scattered(x))), getattr(np, name)(x))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", [*REAL, "erf"])
def test_real_functions_at_the_edges_and_on_several_threads(name, dtype):
    x = np.concatenate([EDGES, np.negative(EDGES), 5 * normal(100_003)]).astype(dtype)
    exact = np.vectorize(math.erf) if name == "erf" else getattr(np, name)
    assert_nearly(getattr(ax, name)(ax.asarray(x)), exact(x.astype("float64")).astype(dtype))


def test_integers_give_float64():
    assert_matches(ax.sqrt(ax.asarray([4, 9])), [2.0, 3.0])


@pytest.mark.parametrize("name", EXACT)
@given(x=arrays(NUMERIC))
def test_exact_functions(name, x):
    assert_matches(getattr(ax, name)(ax.asarray(x)), getattr(np, name)(x))


@st.composite
def broadcastable(draw, *dtypes):
    each = draw(npst.mutually_broadcastable_shapes(num_shapes=len(dtypes), min_side=0, max_side=3))
    return [draw(npst.arrays(*pair)) for pair in zip(dtypes, each.input_shapes, strict=True)]


@pytest.mark.parametrize("name", PAIRED)
@given(pair=st.sampled_from(NUMERIC).flatmap(lambda dtype: broadcastable(dtype, dtype)))
def test_pairs(name, pair):
    assert_matches(getattr(ax, name)(*map(ax.asarray, pair)), getattr(np, name)(*pair))


@given(pair=broadcastable("bool", "bool"))
def test_logic(pair):
    (a, b), (x, y) = pair, map(ax.asarray, pair)
    assert_matches(ax.logical_and(x, y) | ax.logical_not(x), (a & b) | ~a)
    assert_matches(ax.logical_or(x, y) ^ ~y, (a | b) ^ ~b)
    assert_matches(ax.logical_xor(x, y) & True, a ^ b)


@given(operands=st.sampled_from(ALL).flatmap(lambda dtype: broadcastable("bool", dtype, dtype)))
def test_where(operands):
    assert_matches(ax.where(*map(ax.asarray, operands)), np.where(*operands))


def test_clip_and_ordering_operators():
    x = ax.asarray([-2.0, 0.5, 3.0])
    assert ax.clip(x, -1, 1).tolist() == [-1, 0.5, 1]
    assert ax.clip(x, max=0).tolist() == [-2, 0, 0]
    assert ((x > -2) & (x <= 0.5)).tolist() == [False, True, False]
    assert ((x >= 3) | (x < 0)).tolist() == [True, False, True]


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@given(x=arrays(NUMERIC, npst.array_shapes(min_dims=0, max_side=4)), data=st.data())
def test_searching(name, x, data):
    axis = data.draw(st.sampled_from([None, *range(-x.ndim, x.ndim)]))
    options = {"axis": axis, "keepdims": data.draw(st.booleans())}
    assert_matches(getattr(ax, name)(ax.asarray(x), **options), getattr(np, name)(x, **options))


@pytest.mark.parametrize("name", ["any", "all", "var", "std"])
@given(shape=shapes, data=st.data())
def test_statistics(name, shape, data):
    x = normal(shape).round()
    axis = data.draw(st.none() | npst.valid_tuple_axes(len(shape)))
    options = {"axis": axis, "keepdims": data.draw(st.booleans())}
    if name in ("var", "std"):
        options["correction"] = data.draw(st.sampled_from([0, 1]))
    assert_close(getattr(ax, name)(ax.asarray(x), **options), getattr(np, name)(x, **options))


@pytest.mark.parametrize(
    "arguments", [(5,), (0,), (2, 11, 3), (5, -2, -2), (3, 1), (0.5, 2.0, 0.25), (3.0,)]
)
def test_arange(arguments):
    assert_matches(ax.arange(*arguments), np.arange(*arguments))


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda: ax.ones(2) & ax.ones(2), "bitwise_and: .*float64"),
        (lambda: ax.where(ax.ones(2), 1, 2), "where: input 'condition' is float64"),
        (lambda: ax.argmax(ax.ones((2, 0)), axis=1), r"argmax: .*\[2, 0\]"),
        (lambda: ax.arange(0, 1, 0), "arange: cannot count from 0 to 1 by 0"),
        (lambda: ax.arange(2**70), "arange: cannot count"),
    ],
)
def test_errors_name_the_op_and_the_values(compute, message):
    with pytest.raises(ax.errors.InvalidArgumentError, match=message):
        compute()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", [*REAL, "acosh", "floor", "ceil", "trunc", "round"])
@np.errstate(all="ignore")
def test_every_function_holds_to_the_ends_of_its_range(name, dtype):
    info = np.finfo(dtype)
    sizes = np.exp2(np.linspace(np.log2(info.smallest_subnormal), info.maxexp - 1e-3, 3001))
    edges = [
        np.log(float(end)) for end in (info.max, info.smallest_normal, info.smallest_subnormal)
    ]
    near = [edge + np.linspace(-2, 2, 81) for edge in edges]
    ones = 1 + np.outer([-1, 1], np.geomspace(info.eps, 0.5, 60)).ravel()
    x = np.concatenate([sizes, *near, ones, np.arange(64) * np.pi / 2, [0, np.inf, np.nan]]).astype(
        dtype
    )
    x = np.concatenate([x, -x])
    found, expected = (
        np.asarray(getattr(ax, name)(ax.asarray(x))),
        getattr(np, name)(x.astype("float64")).astype(dtype),
    )
    np.testing.assert_allclose(found, expected, rtol=8 * info.eps, atol=2 * info.smallest_subnormal)
    np.testing.assert_array_equal(
        np.signbit(found[expected == 0]), np.signbit(expected[expected == 0])
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_powers_that_fit_the_type_are_exact(dtype):
    most = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(n, k) for n in range(-4000, 4000) for k in range(20) if abs(n) ** k <= most]
    bases, exponents = (
        ax.asarray(np.asarray(column, dtype)) for column in zip(*cases, strict=True)
    )
    assert (bases**exponents).tolist() == [n**k for n, k in cases]
    assert ((bases / 4) ** exponents).tolist() == [n**k / 4**k for n, k in cases]
    roots = ax.asarray(np.arange(1, 256, dtype=dtype))
    assert ((roots * roots) ** 1.5).tolist() == [n**3 for n in range(1, 256)]


@pytest.mark.parametrize(("name", "most_units"), [("pow", 1), ("atan2", 3)])
@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_of_two_numbers_keep_their_last_digits(name, most_units, dtype):
    random, info = np.random.default_rng(0), np.finfo(dtype)
    spread = random.choice([0.5, 5, info.maxexp], 200_000)
    x = (
        2 ** (random.uniform(-1, 1, 200_000) * spread) * random.choice([1, 1, -1], 200_000)
    ).astype(dtype)
    y = random.uniform(-20, 20, 200_000).astype(dtype)
    y[::3] = np.round(y[::3])
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(x.astype(np.longdouble), y.astype(np.longdouble)).astype(dtype)
    result = np.asarray(getattr(ax, name)(ax.asarray(x), ax.asarray(y)))
    is_finite = np.isfinite(exact)
    np.testing.assert_array_equal(result[~is_finite], exact[~is_finite])
    np.testing.assert_array_max_ulp(result[is_finite], exact[is_finite], most_units)


@pytest.mark.parametrize("name", ["pow", "atan2"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_of_two_numbers_at_zeros_and_infinities(name, dtype):
    sizes = [0, 0.5, 1, 3, np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max, np.inf, np.nan]
    edges = np.asarray([sign * size for size in sizes for sign in (1, -1)], dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(edges[:, None], edges)
    result = np.asarray(getattr(ax, name)(ax.asarray(edges[:, None]), ax.asarray(edges)))
    np.testing.assert_allclose(result, expected, rtol=4 * np.finfo(dtype).eps)
    np.testing.assert_array_equal(
        np.signbit(result)[expected == 0], np.signbit(expected)[expected == 0]
    )


def test_sigmoid_and_softmax_reach_the_subnormal_numbers():
    x = ax.asarray([-100, 0], dtype=ax.float32)
    for found in (ax.nn.sigmoid(x), ax.nn.softmax(x)):
        assert found[0].item() == pytest.approx(np.exp(-100), rel=0.05, abs=0)
