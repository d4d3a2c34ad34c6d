"""Shapes, indices and joins, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import ALL, assert_matches, normal, scattered, shapes, whole_numbers

import axletree as ax
from axletree.errors import InvalidArgumentError, OutOfRangeError

arrays = st.tuples(st.sampled_from(ALL), shapes).flatmap(lambda pair: whole_numbers(*pair))
with_axes = arrays.filter(lambda x: x.ndim)


@given(x=arrays, data=st.data())
def test_rearranging(x, data):
    tensor = ax.asarray(scattered(x))
    order = data.draw(st.permutations(range(x.ndim)))
    axis = data.draw(st.integers(-x.ndim - 1, x.ndim))
    assert_matches(ax.permute_dims(tensor, order), x.transpose(order))
    assert_matches(ax.reshape(tensor, x.shape[::-1]), x.reshape(x.shape[::-1]))
    assert_matches(ax.reshape(tensor, -1), x.reshape(-1))
    assert_matches(ax.expand_dims(tensor, axis), np.expand_dims(x, axis))
    assert_matches(ax.squeeze(ax.expand_dims(tensor, axis), axis), x)


@given(x=arrays, data=st.data())
def test_basic_indices(x, data):
    key = data.draw(npst.basic_indices(x.shape, allow_newaxis=True))
    assert_matches(ax.asarray(x)[key], x[key])


@given(ends=st.tuples(*[st.none() | st.integers(-9, 9) | st.sampled_from([2**70, -(2**70)])] * 3))
def test_slices_clip_as_pythons_do(ends):
    if ends[2] != 0:
        assert ax.arange(5)[slice(*ends)].tolist() == list(range(5))[slice(*ends)]


@given(x=with_axes, data=st.data())
def test_gathering(x, data):
    axis = data.draw(st.integers(0, x.ndim - 1))
    length = x.shape[axis]
    shape = data.draw(shapes) if length else (0,)
    dtype = data.draw(st.sampled_from(["int32", "int64"]))
    indices = np.asarray(np.random.default_rng(0).integers(-length, length or 1, shape), dtype)
    expected = x[(slice(None),) * axis + (indices,)]
    assert_matches(ax.take(ax.asarray(x), ax.asarray(indices), axis=axis), expected)
    assert_matches(ax.asarray(x)[(slice(None),) * axis + (ax.asarray(indices),)], expected)


@pytest.mark.parametrize(
    "key", [[2, 0], [], (1, [2, 0]), (None, slice(1, None), [[0], [1]], -1), (..., np.array([3]))]
)
def test_one_array_among_other_indices(key):
    x = normal((3, 4, 5))
    assert_matches(ax.asarray(x)[key], x[key])


@given(x=with_axes, data=st.data())
def test_joining(x, data):
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    parts = [x, np.repeat(x, 2, axis), np.repeat(x, 0, axis)]
    tensors = list(map(ax.asarray, parts))
    assert_matches(ax.concat(tensors, axis=axis), np.concatenate(parts, axis))
    assert_matches(ax.concat(tensors, axis=None), np.concatenate(parts, None))
    assert_matches(ax.stack(tensors[:1] * 3, axis=axis), np.stack([x] * 3, axis))


def test_large_copies_on_several_threads():
    x = normal((67, 33, 129), "float32")
    tensor = ax.asarray(x)
    for order in [(2, 0, 1), (1, 0, 2), (0, 2, 1)]:
        assert_matches(ax.permute_dims(tensor, order), x.transpose(order))
    assert_matches(tensor[::-1, 1:, ::2], x[::-1, 1:, ::2])
    assert_matches(ax.concat([tensor, tensor], axis=1), np.concatenate([x, x], 1))


def test_matrices_and_iteration():
    x = normal((2, 3, 4))
    tensor = ax.asarray(x)
    assert_matches(ax.matrix_transpose(tensor), x.mT)
    assert_matches(tensor[0].T, x[0].T)
    assert_matches(ax.tril(tensor, k=1), np.tril(x, 1))
    assert_matches(ax.triu(tensor), np.triu(x))
    assert_matches(ax.reshape(tensor, (None, -1)), x.reshape(2, 12))
    assert [row.tolist() for row in tensor] == x.tolist()


@pytest.mark.parametrize(
    ("compute", "error", "message"),
    [
        (lambda x: x[2], OutOfRangeError, r"index 2 is outside axis 0 of shape \[2, 3\]"),
        (lambda x: x[0, 0, 0], IndexError, r"3 indices are too many for shape \[2, 3\]"),
        (lambda x: x[:, :, :], IndexError, "too many"),
        (lambda x: x[[0, -3]], OutOfRangeError, "take: .*-3"),
        (lambda x: x[..., ...], IndexError, "ellipsis"),
        (lambda x: x[::0], InvalidArgumentError, "step of zero"),
        (lambda x: x[1.0], TypeError, "got 1.0"),
        (lambda x: ax.reshape(x, (4, -1)), InvalidArgumentError, r"reshape: .*\[2, 3\].*\[4, -1\]"),
        (lambda x: ax.reshape(x, (-2, 3)), InvalidArgumentError, "below -1"),
        (lambda x: ax.permute_dims(x, (0, 0)), InvalidArgumentError, "permute_dims: "),
        (lambda x: ax.squeeze(x, 0), InvalidArgumentError, "squeeze: axis 0 of shape"),
        (lambda x: ax.concat([x, x.T]), InvalidArgumentError, r"concat: input 1 .*\[3, 2\]"),
        (lambda x: ax.concat([]), InvalidArgumentError, "at least one"),
        (lambda x: ax.take(x, ax.asarray([0])), InvalidArgumentError, "needs an axis"),
        (lambda x: list(x[0, 0]), TypeError, "no length"),
    ],
)
def test_errors_name_the_op_and_the_values(compute, error, message):
    with pytest.raises(error, match=message):
        compute(ax.ones((2, 3)))
