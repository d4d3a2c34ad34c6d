"""What programs written for NumPy or PyTorch take for granted."""

import copy
import pickle

import numpy as np
import pytest
from oracle import assert_matches

import axletree as ax


@pytest.mark.parametrize("dtype", ax.DType)
@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_or_pickle_is_equal_and_apart(dtype, duplicate):
    tensor = ax.asarray([[0, 1]], dtype=dtype)
    for original in (tensor, ax.Variable(tensor), ax.Variable(tensor, trainable=False)):
        twin = duplicate(original)
        assert (type(twin), twin.dtype, twin.tolist()) == (type(original), dtype, [[0, 1]])
        assert getattr(twin, "trainable", None) == getattr(original, "trainable", None)
        twin[0, 0] = 1
        assert (twin.tolist(), original.tolist()) == ([[1, 1]], [[0, 1]])
    assert duplicate(dtype) is dtype


def test_a_deep_copy_keeps_an_optimizer_with_its_variables():
    weight = ax.Variable(1.0)
    twin, optimizer = copy.deepcopy((weight, ax.optimizers.SGD([weight], 1.0)))
    optimizer.apply([ax.asarray(0.25)])
    assert (twin.item(), weight.item()) == (0.75, 1)


def test_scalars_format_and_convert():
    loss = ax.asarray(2 / 3, dtype=ax.float32)
    assert (
        f"{loss:.3f} {ax.Variable(7):03d} {ax.ones(1)}" == "0.667 007 Tensor([1.0], dtype=float64)"
    )
    assert (ax.asarray([[3]]).item(), complex(ax.asarray(1j))) == (3, 1j)
    with pytest.raises(ValueError, match="just one element"):
        ax.ones(2).item()
    with pytest.raises(TypeError, match=r"only a tensor of shape \(\)"):
        format(ax.ones(2), ".1f")


def test_masks_count_as_numbers():
    x, mask = ax.asarray([1, 2, 3, 4], dtype=ax.float32), ax.arange(4) != 1
    assert ax.mean(mask).item() == 0.75
    assert_matches(x * mask, np.array([1, 0, 3, 4], "float32"))


def test_nested_lists_of_tensors_are_stacked_and_differentiated():
    x = ax.asarray(2, dtype=ax.float32)
    with ax.GradientTape() as tape:
        tape.watch(x)
        matrix = ax.asarray([[x, 0], (1.5, x * x)])
    assert_matches(matrix, np.array([[2, 0], [1.5, 4]], "float32"))
    assert tape.gradient(matrix, x).item() == 5
    assert ax.asarray([[1, 2], np.arange(2), ax.Variable([3, 4])]).tolist() == [
        [1, 2],
        [0, 1],
        [3, 4],
    ]
    with pytest.raises(ValueError, match="has shape"):
        ax.asarray([ax.ones(2), ax.ones(3)])


def test_clip_keeps_the_type():
    assert_matches(
        ax.clip(ax.ones(1, dtype=ax.float32), ax.asarray(0.0), ax.asarray(0.5)),
        np.array([0.5], "float32"),
    )
    assert_matches(ax.clip(ax.asarray([9], dtype=ax.uint8), -1, 300), np.array([9], "uint8"))
    assert ax.clip(ax.asarray([9], dtype=ax.uint8), ax.asarray(300)).tolist() == [255]


def test_tensors_and_numpy_scalars_count_as_numbers():
    assert ax.arange(ax.asarray(3)).tolist() == [0, 1, 2]
    assert ax.arange(np.int8(100), ax.asarray(101.0), np.float32(0.5)).tolist() == [100, 100.5]
    assert ax.linspace(ax.asarray(0), ax.asarray(1), ax.asarray(3)).tolist() == [0, 0.5, 1]
    assert ax.full(ax.asarray(2), ax.asarray(7)).tolist() == [7, 7]


def test_the_signs_of_a_scalar_zero_stay_apart():
    x = ax.ones(())
    assert [(x / zero).item() for zero in (0.0, -0.0, 0)] == [ax.inf, -ax.inf, ax.inf]


def test_linspace_hits_whole_numbers_and_spans_the_whole_range():
    assert ax.linspace(1, 12, 12).tolist() == list(range(1, 13))
    assert ax.linspace(-1e308, 1e308, 3).tolist() == [-1e308, 0, 1e308]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_shares_no_array(duplicate):
    twin = duplicate(ax.asarray(array := np.ones(1)))
    array[0] = 9
    assert twin.tolist() == [1]
