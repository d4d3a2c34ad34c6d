import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import FLOATS, NUMERIC, assert_matches, shapes, whole_numbers

import axletree as ax
from axletree.errors import InvalidArgumentError, ResourceExhaustedError

NAMES = ["sum", "prod", "mean", "max", "min"]


def axes_of(rank):
    single = st.integers(-rank, rank - 1) if rank else st.nothing()
    return st.none() | single | npst.valid_tuple_axes(rank)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", NUMERIC)
@given(data=st.data(), shape=shapes, keepdims=st.booleans())
def test_reductions_match_numpy(name, dtype, data, shape, keepdims):
    x = data.draw(whole_numbers(dtype, shape))
    if name == "prod" and dtype in FLOATS:
        x = np.asarray(1 + x / 64)
    options = {"axis": data.draw(axes_of(len(shape))), "keepdims": keepdims}
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = getattr(np, name)(x, **options)
    except ValueError:
        with pytest.raises(InvalidArgumentError, match=f"{name}: axis . of shape .* is empty"):
            getattr(ax, name)(ax.asarray(x), **options)
    else:
        assert_matches(getattr(ax, name)(ax.asarray(x), **options), expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["sum", "max", "min"])
@pytest.mark.parametrize("length", [7, 8, 9, 1024, 1025, 10_001])
def test_long_rows(name, length):
    x = np.random.default_rng(length).integers(-(2**62), 2**62, (3, length))
    assert_matches(getattr(ax, name)(ax.asarray(x), axis=1), getattr(np, name)(x, axis=1))


@pytest.mark.parametrize("axis", [0, 1])
def test_float32_sums_keep_small_terms(axis):
    x = np.ones((1001, 1001), "float32")
    x[0, 0] = 2**24
    assert ax.sum(ax.asarray(x), axis=axis).tolist()[0] == 2**24 + 1000


@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("axis", [0, 1])
def test_nan_and_infinity_win(name, axis):
    x = np.where(np.eye(20, 21), np.nan, -np.inf if name == "max" else np.inf)
    assert_matches(getattr(ax, name)(ax.asarray(x), axis=axis), getattr(np, name)(x, axis=axis))


def test_dtype_chooses_the_type_of_a_total():
    x = np.array([2**31 - 1, 1], "int32")
    assert_matches(ax.sum(ax.asarray(x), dtype=ax.int32), x.sum(dtype="int32"))
    assert_matches(ax.prod(ax.asarray(x), dtype=ax.float64), x.prod(dtype="float64"))


@pytest.mark.parametrize(
    ("axis", "message"),
    [
        (2, r"sum: shape \[2, 3\] has no axis 2"),
        (-3, "has no axis -3"),
        ((1, -1), "axis 1 is given twice"),
        (2**70, "overflows 64 bits"),
    ],
)
def test_bad_axes(axis, message):
    with pytest.raises(InvalidArgumentError, match=message):
        ax.sum(ax.ones((2, 3)), axis=axis)


@pytest.mark.parametrize("axis", [None, 0, -1, 2, True, 2**63, -(2**63), 1.0, np.int8(1), (), [1]])
@pytest.mark.parametrize("keepdims", [False, True, 1, None])
def test_a_with_block_changes_neither_results_nor_errors(axis, keepdims):
    def outcome():
        try:
            return ax.max(ax.asarray([[1, 5], [3, 2]]), axis=axis, keepdims=keepdims).tolist()
        except (TypeError, ax.errors.Error) as error:
            return repr(error)

    plain = outcome()
    with ax.GradientTape():
        assert outcome() == plain


def test_an_empty_input_can_ask_for_too_large_a_result():
    with pytest.raises(ResourceExhaustedError, match="sum: cannot allocate"):
        ax.sum(ax.ones((0, 2**58)), axis=0)


@pytest.mark.parametrize("shape", [(70_000,), (3, 20_000), (300, 300), (9000, 3), (5, 70, 3, 130)])
@pytest.mark.parametrize("dtype", ["float32", "int8", "int64"])
def test_long_axes_are_reduced_in_pieces(shape, dtype):
    array = np.random.default_rng(0).integers(-99, 100, shape).astype(dtype)
    array.flat[[-2, -1]] = (np.nan, 120) if dtype == "float32" else (120, -120)
    x = ax.asarray(array)
    for axis in (None, 0, -1):
        for name in ("sum", "max", "min", "argmax", "argmin", "all", "count_nonzero"):
            assert_matches(getattr(ax, name)(x, axis=axis), getattr(np, name)(array, axis=axis))
    every_other = tuple(range(len(shape)))[::2]
    assert_matches(ax.sum(x, axis=every_other), array.sum(axis=every_other))
