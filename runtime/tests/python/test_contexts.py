"""Immediate execution: contexts and devices."""

import threading

import pytest

import axletree as ax
from axletree.errors import FailedPreconditionError, InvalidArgumentError

CPU = "/job:localhost/replica:0/task:0/device:CPU:"


@pytest.mark.parametrize("asynchronous", [False, True])
def test_both_modes_compute_differentiate_and_refuse_wrong_types_at_once(asynchronous):
    with ax.Context(asynchronous=asynchronous):
        x = ax.asarray([[1.0, 2.0], [3.0, 4.0]])
        with pytest.raises(InvalidArgumentError, match="layer_norm: input 'scale' is int64"):
            ax.nn.layer_norm(x, ax.arange(2), x[0])
        with ax.GradientTape() as tape:
            tape.watch(x)
            y = ax.function(ax.matmul)(x, x)
        assert y.tolist() == [[7, 10], [15, 22]]
        assert tape.gradient(y, x).tolist() == [[7, 11], [9, 13]]


def test_an_asynchronous_failure_appears_later_and_lasts_until_it_is_cleared():
    x = ax.ones((2, 3))
    with ax.Context(asynchronous=True) as context:
        failed = x @ x
        for consequence in (failed.tolist, context.wait, lambda: x + x):
            with pytest.raises(InvalidArgumentError, match="matmul: cannot multiply"):
                consequence()
        context.clear_error()
        assert float(ax.sum(x + x)) == 12


def test_the_end_of_a_block_reports_a_failure_that_nobody_read():
    x = ax.ones((2, 3))
    with pytest.raises(InvalidArgumentError, match="matmul"), ax.Context(asynchronous=True):
        x @ x
    assert float(ax.sum(x)) == 6


def test_every_listed_device_takes_a_copy():
    x = ax.asarray([1.5, -0.0])
    with ax.Context(cpu_devices=3):
        devices = ax.list_devices()
        assert [(d.name, d.type) for d in devices] == [(f"{CPU}{i}", "CPU") for i in range(3)]
        for device in devices:
            copy = x.to_device(device.name)
            assert (copy.device, repr(copy.to_device("/cpu:0"))) == (device.name, repr(x))
        with pytest.raises(InvalidArgumentError, match="/device:CPU:3"):
            x.to_device("/cpu:3")
    others = ax.list_devices()
    assert all(device.memory > 0 for device in devices)
    assert len({device.incarnation for device in devices + others}) == 3 + len(others)


def test_ops_run_on_the_chosen_device_or_where_their_input_is():
    x = ax.ones(2)
    with ax.device("/device:CPU:1"):
        made, moved, called = ax.asarray([1.0]), x + x, ax.function(ax.exp)(x)
        with ax.device(None):
            free = x + x
    on_second = [made, moved, called, -moved, ax.zeros(1, device="/cpu:1")]
    assert {tensor.device for tensor in on_second} == {f"{CPU}1"}
    assert free.device == f"{CPU}0"
    with pytest.raises(InvalidArgumentError, match="'CPU'"):
        ax.device("CPU")


def test_without_automatic_copies_inputs_must_be_on_the_ops_device():
    x = ax.ones(2)
    with ax.Context(automatic_copies=False), ax.device("/cpu:1"):
        with pytest.raises(InvalidArgumentError, match=r"CPU:0, but the op runs on .*CPU:1"):
            x + 1
        assert (x.to_device("/cpu:1") + 1).tolist() == [2, 2]


def test_a_block_holds_for_its_own_thread():
    seen = []
    entered = threading.Event()
    thread = threading.Thread(target=lambda: entered.wait() and seen.append(ax.ones(1).device))
    thread.start()
    with ax.device("/cpu:1"):
        entered.set()
        thread.join()
    assert seen == [f"{CPU}0"]


def test_blocks_must_nest():
    outer = ax.device("/cpu:1")
    with outer, ax.GradientTape(), pytest.raises(FailedPreconditionError, match="order"):
        outer.__exit__(None, None, None)
