import ctypes
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from oracle import ALL, assert_matches, shapes, whole_numbers

import axletree as ax
from axletree.errors import InvalidArgumentError


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


class Fixed:
    """A producer that always gives the same object."""

    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **_):
        return self.capsule


each_version = pytest.mark.parametrize("offer", [lambda x: x, Legacy], ids=["versioned", "legacy"])


def misaligned():
    x = np.zeros(25, np.uint8)[1:].view(np.float64)
    x[:] = [1, 2, 3]
    return x


@each_version
@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("shape", [(), (3,), (2, 1, 3)])
def test_a_round_trip_shares_memory(offer, dtype, shape):
    x = np.ones(shape, dtype)
    tensor = ax.from_dlpack(offer(x), copy=False)
    assert_matches(tensor, x)
    assert np.shares_memory(np.from_dlpack(offer(tensor)), x)
    assert np.shares_memory(np.asarray(tensor), x)


@given(data=st.data(), dtype=st.sampled_from(ALL), shape=shapes)
def test_any_view_is_imported(data, dtype, shape):
    x = data.draw(whole_numbers(dtype, shape))
    x = x.transpose(data.draw(st.permutations(range(x.ndim))))
    view = np.asarray(x[data.draw(npst.basic_indices(x.shape, allow_newaxis=True))])
    assert_matches(ax.from_dlpack(view), view)


@pytest.mark.parametrize(
    "x", [np.arange(6.0)[::-2], np.eye(2, 3).T, np.broadcast_to(1, (2, 2)), misaligned()]
)
def test_other_layouts_are_copied_unless_that_is_forbidden(x):
    assert_matches(ax.from_dlpack(x), x)
    for convert in (ax.from_dlpack, ax.asarray):
        with pytest.raises(InvalidArgumentError, match="copy=False"):
            convert(x, copy=False)


def test_empty_arrays_need_no_copy():
    x = np.ones((4, 0, 3)).T
    assert_matches(ax.from_dlpack(x, copy=False), x)


def test_read_only_memory_is_shared_and_stays_read_only():
    x = np.frombuffer(bytes(16))
    back = np.asarray(ax.from_dlpack(x))
    assert np.shares_memory(back, x)
    assert not back.flags.writeable


def test_copies_are_made_on_request():
    x = np.arange(3.0)
    tensor = ax.asarray(x)
    writable = [np.array(tensor), np.from_dlpack(tensor, copy=True)]
    tensors = [
        ax.from_dlpack(x, copy=True),
        ax.asarray(x, copy=True),
        ax.asarray(tensor, copy=True),
    ]
    assert all(copy.flags.writeable for copy in writable)
    for copy in map(np.asarray, writable + tensors):
        assert copy.tolist() == x.tolist()
        assert not np.shares_memory(copy, x)


@each_version
def test_memory_lives_until_its_last_user_is_gone(offer):
    x = np.arange(3.0)
    alive = weakref.ref(x)
    tensor = ax.from_dlpack(offer(x))
    back, unconsumed = np.from_dlpack(offer(tensor)), offer(tensor).__dlpack__()
    del x, tensor
    assert back.tolist() == [0, 1, 2]
    del back
    assert alive() is not None
    del unconsumed
    assert alive() is None


@pytest.mark.parametrize("make", [lambda: np.ones(4)[::2], lambda: np.ones(0)])
def test_memory_that_is_not_shared_is_let_go(make):
    x = make()
    alive, size = weakref.ref(x), x.size
    tensor = ax.from_dlpack(x)
    del x
    assert alive() is None
    assert tensor.size == size


def test_a_long_chain_of_owners_is_freed():
    x = np.ones(1)
    alive = weakref.ref(x)
    for _ in range(100_000):
        x = np.from_dlpack(ax.from_dlpack(x))
    del x
    assert alive() is None


def test_a_capsule_is_consumed_once():
    producer = Fixed(np.ones(1).__dlpack__())
    assert ax.from_dlpack(producer).tolist() == [1]
    with pytest.raises(BufferError, match="not an unused DLPack capsule"):
        ax.from_dlpack(producer)


@pytest.mark.parametrize(
    ("offset", "value", "message"),
    [(0, 2, "version 2"), (40, 2, "device type 2"), (48, -1, "rank -1"), (48, 65, "rank 65")],
)
def test_unusable_capsules(offset, value, message):
    capsule = np.ones(1).__dlpack__(max_version=(1, 0))
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    ctypes.c_int32.from_address(get_pointer(capsule, b"dltensor_versioned") + offset).value = value
    with pytest.raises(BufferError, match=message):
        ax.from_dlpack(Fixed(capsule))


@pytest.mark.parametrize(
    "exchange",
    [
        lambda: ax.from_dlpack(np.ones(1, "longdouble" if np.longdouble().itemsize > 8 else "S1")),
        lambda: ax.from_dlpack(Fixed(None)),
        lambda: ax.ones(1).__dlpack__(stream=1),
        lambda: ax.ones(1).__dlpack__(dl_device=(2, 0)),
    ],
)
def test_unsupported_exchanges(exchange):
    with pytest.raises(BufferError):
        exchange()
