import array
import functools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import ALL, assert_matches, shapes

import axletree as ax
from axletree.errors import InvalidArgumentError, ResourceExhaustedError


def nested(depth, width=1, leaf=0):
    return functools.reduce(lambda inner, _: [inner] * width, range(depth), leaf)


@given(npst.arrays(st.sampled_from(ALL), shapes))
def test_lists_go_both_ways(x):
    np.testing.assert_equal(ax.asarray(x).tolist(), x.tolist())
    tensor = ax.asarray(x.tolist(), dtype=getattr(ax, x.dtype.name))
    assert_matches(tensor, np.array(x.tolist(), x.dtype))


@pytest.mark.parametrize(
    "value",
    [True, 1, 1.0, [], [[], []], [True, 2], (1, 2.5), [(1,), [2]], [np.int64(1)], nested(64)],
)
def test_the_default_type_is_numpys(value):
    tensor, expected = ax.asarray(value), np.array(value)
    assert (tensor.dtype.name, tensor.shape) == (expected.dtype.name, expected.shape)
    assert tensor.tolist() == expected.tolist()


@pytest.mark.parametrize("dtype", ALL)
def test_a_given_type_converts(dtype):
    for value in ([-1.5, 0.0, 2.5], np.array([-1.5, 0.0, 2.5])):
        assert_matches(ax.asarray(value, dtype=getattr(ax, dtype)), np.array(value).astype(dtype))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (array.array("i", [1, 2]), np.array([1, 2], "int32")),
        (np.float32(1.5), np.float32(1.5)),
        (np.True_, np.True_),
        (np.array([1, 2], ">f8"), np.array([1.0, 2.0])),
        (np.array([(1, 2), (3, 4)], "i1,i8")["f1"], np.array([2, 4])),
    ],
)
def test_buffers_are_copied(source, expected):
    assert_matches(ax.asarray(source), expected)


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("shape", [(), 3, (2, 0), [2, 3]])
def test_filled_tensors(shape, dtype):
    assert_matches(ax.zeros(shape, dtype=getattr(ax, dtype)), np.zeros(shape, dtype))
    assert_matches(ax.ones(shape, dtype=getattr(ax, dtype)), np.ones(shape, dtype))
    assert_matches(ax.full(shape, 7, dtype=getattr(ax, dtype)), np.full(shape, 7, dtype))


def test_broadcast_to():
    x = np.array([[1], [2]])
    assert_matches(ax.broadcast_to(ax.asarray(x), (3, 2, 4)), np.broadcast_to(x, (3, 2, 4)))
    with pytest.raises(InvalidArgumentError, match=r"\[2, 1\] does not broadcast to \[1, 4\]"):
        ax.broadcast_to(ax.asarray(x), (1, 4))


def test_a_tensor_describes_itself():
    x = ax.asarray([[1, 2, 3]], dtype=ax.int32)
    assert (x.dtype, x.shape, x.ndim, x.size) == (ax.int32, (1, 3), 2, 3)
    assert repr(x) == "Tensor([[1, 2, 3]], dtype=int32)"
    assert repr(ax.ones((50, 50))) == "Tensor(shape=(50, 50), dtype=float64)"


def test_only_scalars_convert_to_python_numbers():
    assert (float(ax.asarray(2.5)), int(ax.asarray(2.5)), bool(ax.asarray(0))) == (2.5, 2, False)
    assert "abc"[ax.asarray(1)] == "b"
    for convert in (float, int, bool, operator.index):
        with pytest.raises(TypeError):
            convert(ax.ones(1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ax.asarray([[1, 2], [3]]), "axis 1 has length 2, but one entry is a list of 1"),
        (lambda: ax.asarray([[1], 2]), "ragged"),
        (lambda: ax.asarray([1, [2]]), "ragged"),
        (lambda: ax.asarray(nested(65)), "rank limit of 64"),
        (lambda: ax.asarray(nested(100_000)), "rank limit of 64"),
        (lambda: ax.asarray([-(2**63), 2**63]), "9223372036854775808 does not fit in int64"),
        (lambda: ax.asarray(memoryview(b"a").cast("c")), "buffer format 'c'"),
        (lambda: ax.asarray([1], copy=False), "copy=False"),
        (lambda: ax.asarray(ax.ones(1), dtype=ax.int32, copy=False), "copy=False"),
        (lambda: ax.zeros((2, -1)), r"zeros: shape \[2, -1\] has a negative length"),
        (lambda: ax.zeros((2**40, 2**40)), "overflows 64 bits"),
        (lambda: ax.zeros(2**64), "overflows 64 bits"),
        (lambda: ax.zeros((1,) * 65), "rank 65"),
    ],
)
def test_bad_values(make, message):
    with pytest.raises(InvalidArgumentError, match=message):
        make()


@pytest.mark.parametrize("before", [[], [1], [[1, 2]]])
def test_a_list_that_contains_itself(before):
    loop = list(before)
    loop.append(loop)
    with pytest.raises(InvalidArgumentError):
        ax.asarray(loop)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ax.asarray("12"),
        lambda: ax.asarray([None]),
        lambda: ax.asarray(1j, dtype=ax.float32),
        lambda: ax.asarray(1, dtype="float32"),
        lambda: ax.zeros(1.5),
        lambda: ax.full(2, [1, 2]),
        lambda: ax.sum([1]),
    ],
)
def test_bad_types(make):
    with pytest.raises(TypeError, match=r"^(asarray|zeros|full|sum): "):
        make()


@pytest.mark.parametrize(
    "make",
    [
        lambda: ax.zeros(2**58),
        lambda: ax.asarray(np.broadcast_to(1.0, 2**58)),
        lambda: ax.asarray(nested(60, width=2)),
        lambda: ax.asarray(nested(60, width=2, leaf=[])),
        lambda: ax.zeros((2**58, 0)).tolist(),
    ],
)
def test_huge_allocations(make):
    with pytest.raises(ResourceExhaustedError):
        make()
