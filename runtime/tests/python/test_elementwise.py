import itertools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import ALL, FLOATS, INTEGERS, NUMERIC, assert_matches, shapes, whole_numbers

import axletree as ax
from axletree.errors import InvalidArgumentError

OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "pow": operator.pow,
    "equal": operator.eq,
    "not_equal": operator.ne,
}


@pytest.fixture(autouse=True, scope="module")
def quiet_oracle():
    with np.errstate(all="ignore"):
        yield


def edge_values(dtype):
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return np.array([limits.min, -7, -2, -1, 0, 1, 2, 7, limits.max], dtype)
    limits = np.finfo(dtype)
    positive = np.array([0, limits.tiny, 0.1, 0.5, 1, 2, 7.5, 1e10, limits.max, np.inf], dtype)
    return np.concatenate([positive, -positive, np.array([np.nan], dtype)])


def in_domain(name, y):
    if y.dtype.kind == "i" and name == "pow":
        return np.maximum(y, 0)
    if y.dtype.kind == "i" and name in ("floor_divide", "remainder"):
        return np.where(y == 0, 1, y)
    return y


@pytest.mark.parametrize("name", OPERATORS)
@given(data=st.data(), dtype=st.sampled_from(NUMERIC))
def test_operands_broadcast(name, data, dtype):
    pair = data.draw(npst.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=4))
    x, y = (data.draw(whole_numbers(dtype, shape)) for shape in pair.input_shapes)
    y = in_domain(name, y)
    result = getattr(ax, name)(ax.asarray(x), ax.asarray(y))
    assert_matches(result, OPERATORS[name](x, y), rtol=1e-6)


@pytest.mark.parametrize("dtype", NUMERIC)
@pytest.mark.parametrize("name", OPERATORS)
def test_every_pair_of_edge_values(name, dtype):
    x, y = edge_values(dtype)[:, None], in_domain(name, edge_values(dtype))
    result, expected = OPERATORS[name](ax.asarray(x), ax.asarray(y)), OPERATORS[name](x, y)
    if name == "floor_divide" and dtype in FLOATS:
        # NumPy gives NaN for these, where the standard has infinity.
        expected = np.where(np.isinf(x), x / y, expected)
    assert_matches(result, expected, rtol=1e-6 if name == "pow" else 0)
    zeros = expected == 0
    np.testing.assert_array_equal(
        np.signbit(np.asarray(result)[zeros]), np.signbit(expected[zeros])
    )


@pytest.mark.parametrize("dtype", NUMERIC)
def test_unary_operators(dtype):
    x = edge_values(dtype)
    for function in (operator.neg, operator.pos, abs):
        assert_matches(function(ax.asarray(x)), function(x))
    assert_matches(ax.negative(ax.asarray(x)), -x)
    assert_matches(ax.abs(ax.asarray(x)), abs(x))


@pytest.mark.parametrize(("dtype", "scalar"), list(itertools.product(NUMERIC, [3, 2.5, True])))
def test_python_scalars_on_either_side(dtype, scalar):
    x = np.array([1, 2, 3], dtype)
    for function in OPERATORS.values():
        assert_matches(function(ax.asarray(x), scalar), function(x, scalar), rtol=1e-6)
        assert_matches(function(scalar, ax.asarray(x)), function(scalar, x), rtol=1e-6)


@pytest.mark.parametrize("other", [np.array([1, 5], "float32"), np.float32(2)])
def test_numpy_operands_give_tensors(other):
    x = np.array([3, 4], "float32")
    assert_matches(ax.asarray(x) - other, x - other)
    assert_matches(other - ax.asarray(x), other - x)


@pytest.mark.parametrize("kind", [FLOATS, INTEGERS])
def test_types_of_one_kind_promote(kind):
    x, y = (np.array([1, 2], dtype) for dtype in kind)
    assert_matches(ax.asarray(x) + ax.asarray(y), x + y)


@given(data=st.data(), source=st.sampled_from(ALL), target=st.sampled_from(ALL))
def test_astype(data, source, target):
    x = data.draw(whole_numbers(source, data.draw(shapes)))
    assert_matches(ax.astype(ax.asarray(x), getattr(ax, target)), x.astype(target))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_floats_truncate_and_saturate_as_integers(dtype):
    x = ax.asarray([-1.9, 1.9, np.nan, 1e30, -np.inf])
    limits = np.iinfo(dtype)
    assert ax.astype(x, getattr(ax, dtype)).tolist() == [-1, 1, 0, limits.max, limits.min]


def test_any_byte_but_zero_is_true():
    x = ax.asarray(np.array([0, 1, 2, 255], np.uint8).view(bool))
    assert x.tolist() == ax.equal(x, True).tolist() == [False, True, True, True]
    assert ax.sum(x).tolist() == 3


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda: ax.ones((2, 3)) + ax.ones(2), "add: shapes [2, 3] and [2] do not broadcast"),
        (lambda: ax.asarray([7]) // 0, "floor_divide: integer division of 7 by zero"),
        (lambda: ax.asarray([7]) % 0, "remainder: integer division of 7 by zero"),
        (lambda: ax.asarray([2]) ** -1, "pow: integer 2 to the negative power -1"),
        (lambda: -ax.asarray(True), "negative: bool is not supported"),
        (lambda: ax.ones(1, dtype=ax.int32) + 2**31, "add: 2147483648 does not fit in int32"),
        (lambda: ax.ones(1) + 10**5000, "add: an integer of 16610 bits does not fit in float64"),
    ],
)
def test_errors_name_the_op_and_the_values(compute, message):
    with pytest.raises(InvalidArgumentError) as raised:
        compute()
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize(
    "compute",
    [lambda x: x + "1", lambda x: None * x, lambda x: ax.add(x, [1]), lambda x: ax.add(1, 2), hash],
)
def test_other_operands_are_type_errors(compute):
    with pytest.raises(TypeError):
        compute(ax.ones(1))
