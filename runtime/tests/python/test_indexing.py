"""Masks and arrays as indices, and assigning through an index."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import assert_matches, normal

import axletree as ax
from axletree.errors import FailedPreconditionError

SHAPE = (3, 2, 4, 2)


@st.composite
def keys(draw):
    """Any mixture of indices, whose arrays broadcast because all pick `count` or one element."""
    count, key, axis = draw(st.integers(1, 2)), [], 0
    while axis < len(SHAPE) and draw(st.integers(0, 5)):
        kind = draw(st.sampled_from(["int", "slice", "new", "array", "mask", "rest"]))
        length, width = SHAPE[axis], 1
        if kind == "int":
            key.append(draw(st.integers(-length, length - 1)))
        elif kind == "slice":
            key.append(draw(st.slices(length)))
        elif kind == "array":
            shape = draw(st.sampled_from([(count,), (1,), (2, 1)]))
            key.append(draw(npst.arrays("int16", shape, elements=st.integers(-length, length - 1))))
        elif kind == "mask":
            width = draw(st.integers(1, min(2, len(SHAPE) - axis)))
            mask = np.zeros(SHAPE[axis : axis + width], bool)
            mask.flat[draw(st.permutations(range(mask.size)))[:count]] = True
            key.append(mask)
        else:
            key.append(None if kind == "new" or any(entry is ... for entry in key) else ...)
            width = 0 if key[-1] is None else None
        if width is None:
            return (*key, draw(st.sampled_from([0, np.array([1]), slice(1)])))
        axis += width
    return tuple(key)


def as_tensors(key):
    return tuple(ax.asarray(entry) if isinstance(entry, np.ndarray) else entry for entry in key)


@settings(max_examples=300)
@given(key=keys())
def test_reading_and_assigning_follow_numpy(key):
    array = normal(SHAPE)
    x, expected = ax.asarray(array, copy=True), array[key]
    assert_matches(x[as_tensors(key)], expected)
    values = normal(expected.shape[1:], seed=1)
    x[key] = array[key] = values
    assert_matches(x, array)


@given(key=keys())
def test_indexing_needs_no_known_lengths(key):
    def code(x):
        y = +x
        y[key] = x[key] * 2
        return y

    traced = ax.function(code, signature=[ax.TensorSpec([None] * 4, ax.float64)])
    assert_matches(traced(normal(SHAPE)), code(ax.asarray(normal(SHAPE))))


def test_a_mask_must_fit():
    x, mask = ax.ones((2, 3)), ax.ones(3, dtype=ax.bool)
    with pytest.raises(IndexError, match=r"mask has shape \[3\], expected \[2\]"):
        x[mask]
    signature = [ax.TensorSpec((None, 3), ax.float64), ax.TensorSpec((None,), ax.bool)]
    with pytest.raises(ValueError, match="has shape"):
        ax.function(lambda x, mask: x[mask], signature=signature)(x, mask[:1])
    assert (x[ax.asarray(True)].shape, x[ax.asarray(False)].shape) == ((1, 2, 3), (0, 2, 3))


def test_assigning_changes_no_other_tensor_or_array():
    array = np.arange(3)
    x = alias = ax.asarray(array)
    others = [
        x[:],
        x[...],
        +x,
        ax.reshape(x, 3),
        ax.floor(x),
        ax.clip(x),
        ax.real(x),
        ax.moveaxis(x, 0, 0),
    ]
    x[x > 0] = 7
    assert alias.tolist() == [0, 7, 7]
    assert [other.tolist() for other in [array, *others]] == [[0, 1, 2]] * 9


def test_a_failed_assignment_changes_nothing():
    x = ax.zeros(2)
    for key, value in [(2, 1), (slice(None), [1, 2, 3]), ([0, 5], 1)]:
        with pytest.raises((IndexError, ValueError)):
            x[key] = value
    assert x.tolist() == [0, 0]


def test_an_operator_in_place_rebinds_a_tensor_and_assigns_to_a_variable():
    x = earlier = ax.ones(2)
    x += 1
    x[0] *= 3
    assert (x.tolist(), earlier.tolist()) == ([6, 2], [1, 1])
    v = variable = ax.Variable([4, 6], dtype=ax.float32)
    v -= ax.ones(2, dtype=ax.float64)
    v *= x
    v[1] += 5
    assert v is variable
    assert v.tolist() == [18, 15]


def test_a_tape_keeps_the_value_that_each_op_saw():
    x = ax.asarray([2.0, 3.0])
    with ax.GradientTape() as tape:
        tape.watch(x)
        y, factor = +x, ax.asarray([1.0, 10.0])
        before = y * y * factor
        y[0], factor[:] = x[1] ** 2, 0
        total = ax.sum(before) + ax.sum(y)
    assert tape.gradient(total, x).tolist() == [4, 60 + 6 + 1]


def test_traced_code_cannot_assign_to_the_callers_tensors():
    outside = ax.zeros(2)
    for code in (lambda x: x.__setitem__(0, 1), lambda x: outside.__setitem__(0, x[0])):
        with pytest.raises(FailedPreconditionError, match="copy the tensor"):
            ax.function(code)(ax.ones(2))
    read = ax.function(lambda: outside * 1)
    assert read().tolist() == [0, 0]
    outside[1] = 5
    assert read().tolist() == [0, 5]


def test_a_mask_of_the_right_size_but_another_shape_is_refused_when_traced():
    def assign(x, mask):
        y = +x
        y[mask] = 0
        return y

    signature = [ax.TensorSpec((None, None), dtype) for dtype in (ax.float64, ax.bool)]
    for code in (assign, lambda x, mask: x[mask]):
        with pytest.raises(ValueError, match="has shape"):
            ax.function(code, signature=signature)(ax.ones((2, 3)), ax.ones((3, 2)) > 0)


def test_a_custom_gradient_keeps_the_value_that_it_saw():
    square, x = ax.custom_gradient(lambda x: (x * x, lambda g: g * 2 * x)), ax.asarray([3.0])
    with ax.GradientTape() as tape:
        tape.watch(x)
        y = square(changed := +x)
        changed[0] = 100
    assert tape.gradient(y, x).tolist() == [6]
