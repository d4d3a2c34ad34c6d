import pytest
from hypothesis import given
from hypothesis import strategies as st

from axletree import PartialShape
from axletree.errors import InvalidArgumentError

partial = st.builds(PartialShape, st.none() | st.lists(st.none() | st.integers(0, 2), max_size=2))


def test_unknown_rank_is_the_default_and_is_not_a_scalar():
    assert (PartialShape().rank, PartialShape([]).rank) == (None, 0)
    assert PartialShape() != PartialShape([])
    assert PartialShape([-1, 2]) == PartialShape([None, 2])


@pytest.mark.parametrize("lengths", [[-2], [2**32, 2**31], [2**32, None, 2**32], [2**64]])
def test_impossible_lengths(lengths):
    with pytest.raises(InvalidArgumentError):
        PartialShape(lengths)


def test_only_a_complete_shape_has_a_size_and_converts():
    assert (PartialShape([2, 3]).size, PartialShape([2, 0]).to_tuple()) == (6, (2, 0))
    for shape in (PartialShape(), PartialShape([0, None])):
        assert (shape.is_complete, shape.size) == (False, -1)
        with pytest.raises(InvalidArgumentError, match="not fully known"):
            shape.to_tuple()


def test_compatible_is_weaker_than_identical():
    shape = PartialShape([None, 2])
    others = [None, [3, 2], [3, None], [3, 3], [2]]
    assert list(map(shape.is_compatible, others)) == [True, True, True, False, False]
    assert shape not in map(PartialShape, others)


def test_merging_and_concatenating():
    assert PartialShape([None, 0, 1]).merge([1, None, 1]) == PartialShape([1, 0, 1])
    assert PartialShape([1, None]).concatenate([2]) == PartialShape([1, None, 2])


@given(first=partial, second=partial)
def test_laws(first, second):
    assert first.merge(None) == PartialShape().merge(first) == first
    assert first.concatenate(None) == PartialShape().concatenate(first) == PartialShape()
    if first.is_compatible(second):
        assert first.merge(second) == second.merge(first) == first.merge(second).merge(first)
    else:
        with pytest.raises(InvalidArgumentError, match="conflict"):
            first.merge(second)


def test_printing_and_lists():
    assert [str(PartialShape(s)) for s in ([-1, -1, 10], [], None)] == [
        "[?,?,10]",
        "[]",
        "<unknown>",
    ]
    assert PartialShape.are_compatible([[1], None], [[None], [2, 3]])
    assert not PartialShape.are_compatible([[1]], [[1], [1]])
    assert not PartialShape.are_compatible([[1], [2]], [[1], [1]])
