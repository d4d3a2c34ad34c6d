"""Element types: promotion, conversion, and the floats of 16 bits."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import COMPLEXES, EVERY_INTEGER, STANDARD, assert_matches, normal

import axletree as ax

SHARED = [*STANDARD, "float16"]
HALVES = [ax.float16, ax.bfloat16]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (ax.bool, ax.float32, ax.float32),
        (ax.bool, ax.uint8, ax.uint8),
        (ax.int64, ax.float16, ax.float16),
        (ax.uint8, ax.int8, ax.int16),
        (ax.uint64, ax.int8, ax.float64),
        (ax.float16, ax.bfloat16, ax.float32),
        (ax.bfloat16, ax.complex64, ax.complex64),
        (ax.float64, ax.complex64, ax.complex128),
        (ax.bool, 2, ax.int64),
        (ax.int8, 2.0, ax.float64),
        (ax.bfloat16, 2.0, ax.bfloat16),
        (ax.float32, 2j, ax.complex64),
        (ax.int8, 2j, ax.complex128),
    ],
)
def test_promotion(first, second, expected):
    other = ax.ones(1, dtype=second) if isinstance(second, ax.DType) else second
    x = ax.ones(1, dtype=first)
    assert (x * other).dtype is (other * x).dtype is ax.result_type(first, second) is expected


def test_promotion_does_not_depend_on_the_order():
    for dtypes in itertools.combinations(ax.DType, 3):
        assert len({ax.result_type(*order) for order in itertools.permutations(dtypes)}) == 1


@pytest.mark.parametrize("name", SHARED)
@given(data=st.data())
def test_every_type_goes_through_lists_buffers_and_dlpack(name, data):
    array = data.draw(npst.arrays(name, 3))
    swapped = array.astype(array.dtype.newbyteorder())
    for source in (array, memoryview(array), swapped):
        assert_matches(ax.asarray(source), array)
    assert_matches(ax.asarray(ax.asarray(array).tolist(), dtype=ax.DType[name]), array)


@pytest.mark.parametrize("source", SHARED)
def test_conversion_between_every_pair_of_types(source):
    array = np.array([0, 1, 2.75, 100]).astype(source)
    for target in SHARED:
        if source in COMPLEXES and target not in ["bool", *COMPLEXES]:
            with pytest.raises(TypeError, match="use real or abs"):
                ax.astype(ax.asarray(array), ax.DType[target])
        else:
            assert_matches(ax.astype(ax.asarray(array), ax.DType[target]), array.astype(target))


@pytest.mark.parametrize("name", EVERY_INTEGER)
def test_integers_wrap_around_and_numbers_must_fit(name):
    info = ax.iinfo(ax.DType[name])
    assert (info.min, info.max) == (np.iinfo(name).min, np.iinfo(name).max)
    x = ax.asarray([info.max], dtype=info.dtype)
    assert ((x + 1).item(), (x * x).item()) == (info.min, 1)
    for number in (info.min - 1, info.max + 1):
        with pytest.raises(ValueError, match=f"{number} does not fit in {name}"):
            ax.asarray([0, number], dtype=info.dtype)


def test_an_unsigned_index_never_counts_from_the_end():
    with pytest.raises(IndexError):
        ax.ones(3)[ax.asarray([2**64 - 1], dtype=ax.uint64)]


def test_finfo():
    for name in ("float16", "float32", "float64", *COMPLEXES):
        theirs, ours = np.finfo(name), ax.finfo(ax.DType[name])
        assert ours[:5] == (theirs.bits, theirs.eps, theirs.max, theirs.min, theirs.smallest_normal)
    assert ax.finfo(ax.bfloat16)[1:3] == (2**-7, float.fromhex("0x1.fep127"))


@np.errstate(all="ignore")
def test_float16_rounds_as_numpy_does_at_and_beside_every_tie():
    every = np.arange(2**16, dtype="uint16").view("float16")
    assert_matches(ax.astype(ax.asarray(every), ax.float32), every.astype("float32"))
    for wide in ("float32", "float64"):
        ties = np.append(
            (every[:-1].astype(wide) + every[1:].astype(wide)) / 2, np.array([65520, 1e9], wide)
        )
        for values in (ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)):
            assert_matches(ax.astype(ax.asarray(values), ax.float16), values.astype("float16"))


def test_bfloat16_rounds_to_the_nearest_and_to_even():
    numbers = [1 + 2**-8, 1 + 3 * 2**-8, 1 + 2**-8 + 2**-40, 3.4e38, -0.0, np.nan]
    found = ax.asarray(numbers, dtype=ax.bfloat16).tolist()
    assert list(map(repr, found)) == list(
        map(repr, [1.0, 1 + 2**-6, 1 + 2**-7, np.inf, -0.0, np.nan])
    )
    barely_nan = ax.asarray(np.array([0x7F800001], "uint32").view("float32"))
    assert ax.isnan(ax.astype(barely_nan, ax.bfloat16)).item()


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_accumulate_in_float32(dtype):
    ones = ax.ones(4096, dtype=dtype)
    for total in (ax.sum(ones), ones @ ones, ax.cumulative_sum(ones)[-1]):
        assert (total.dtype, total.item()) == (dtype, 4096)
    assert ax.std(ax.asarray([-512, 512], dtype=dtype)).item() == 512


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize(
    "function",
    [
        ax.exp,
        ax.nn.softmax,
        ax.sort,
        lambda x: x * x,
        lambda x: ax.nn.layer_norm(x, x, x),
        lambda x: x[x > 0],
    ],
)
def test_an_op_on_halves_is_that_on_float32_rounded_once(dtype, function):
    x = ax.astype(ax.asarray(normal(9)), dtype)
    expected = ax.astype(function(ax.astype(x, ax.float32)), dtype)
    assert (function(x).dtype, function(x).tolist()) == (dtype, expected.tolist())


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_train(dtype):
    weight = ax.Variable(ax.ones(2**17, dtype=dtype))
    optimizer = ax.optimizers.Adam([weight], 0.25)
    with ax.GradientTape() as tape:
        loss = ax.mean(weight) * 2
    (gradient,) = tape.gradient(loss, [weight])
    assert (gradient.dtype, gradient[0].item()) == (dtype, 2**-16)
    optimizer.apply([gradient])
    assert weight[0].item() == pytest.approx(0.75, abs=1e-3)


def test_bfloat16_goes_through_dlpack():
    x = ax.asarray([1.5, -3], dtype=ax.bfloat16)
    back = ax.from_dlpack(x, device="/cpu:1", copy=True)
    assert (back.dtype, back.tolist(), back.device[-5:]) == (ax.bfloat16, [1.5, -3], "CPU:1")
