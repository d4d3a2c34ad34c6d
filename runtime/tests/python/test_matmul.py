import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import FLOATS, NUMERIC, assert_matches, whole_numbers

import axletree as ax
from axletree.errors import InvalidArgumentError


@pytest.mark.parametrize("dtype", NUMERIC)
@given(data=st.data(), min_side=st.sampled_from([0, 1]))
def test_matmul_matches_numpy(dtype, data, min_side):
    pairs = npst.mutually_broadcastable_shapes(
        signature=np.matmul.signature, min_side=min_side, max_side=4, max_dims=3
    )
    x, y = (data.draw(whole_numbers(dtype, shape)) for shape in data.draw(pairs).input_shapes)
    assert_matches(ax.matmul(ax.asarray(x), ax.asarray(y)), x @ y)


@pytest.mark.parametrize("dtype", [*FLOATS, "int32"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 3, 5), (5,)),
        ((2, 1, 3, 5), (4, 5, 2)),
        ((3, 0), (0, 2)),
        ((130, 257), (257, 190)),
    ],
)
def test_vectors_stacks_and_large_matrices(left, right, dtype):
    random = np.random.default_rng(0)
    x, y = (random.integers(-9, 10, shape).astype(dtype) for shape in (left, right))
    assert_matches(ax.asarray(x) @ ax.asarray(y), x @ y)
    assert_matches(x @ ax.asarray(y), x @ y)


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ((2, 3), (2, 3), "inner lengths 3 and 2 differ"),
        ((), (1,), "each needs at least one axis"),
        ((2, 1, 1), (3, 1, 1), "the leading axes do not broadcast"),
    ],
)
def test_mismatched_shapes(left, right, reason):
    with pytest.raises(InvalidArgumentError) as raised:
        ax.ones(left) @ ax.ones(right)
    assert str(raised.value) == (
        f"matmul: cannot multiply shapes {list(left)} and {list(right)}: {reason}"
    )


def test_a_product_of_empty_matrices_can_overflow():
    with pytest.raises(InvalidArgumentError, match="overflows 64 bits"):
        ax.ones((2**40, 0)) @ ax.ones((0, 2**40))
