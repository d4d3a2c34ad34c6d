"""Blocking queues, on their own and in sessions."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from programs import run

import axletree as ax
from axletree.errors import (
    CancelledError,
    DeadlineExceededError,
    InvalidArgumentError,
    NotFoundError,
    OutOfRangeError,
)


@pytest.fixture
def pool():
    with ThreadPoolExecutor(6) as pool:
        yield pool


def session_with_queue(capacity, shape=()):
    with ax.Graph() as graph:
        ax.FifoQueue(capacity, ax.int64, shape, name="q")
    return ax.Session(graph)


def until_size(queue, size):
    while int(queue.size()) != size:
        time.sleep(0.001)


def test_the_host_reaches_a_queue_by_name():
    session = session_with_queue(1, (2,))
    array = np.array([1, 2])
    session.put("q", array)
    array[0] = 9
    with pytest.raises(DeadlineExceededError):
        session.put("q", array, time_limit=0.01)
    taken = session.take("q")
    with pytest.raises(DeadlineExceededError):
        session.take("q", time_limit=0.01)
    with pytest.raises(NotFoundError, match="'other'"):
        session.take("other")
    with pytest.raises(InvalidArgumentError, match=r"shape \[3\], expected \[2\]"):
        session.put("q", [1, 2, 3])
    del session
    assert taken.tolist() == [1, 2]


def test_each_element_is_delivered_once_and_in_order(pool):
    queue = ax.FifoQueue(5, ax.int64, ())

    def produce(start):
        return max(int(queue.put(n)) for n in range(start, start + 200))

    sizes = pool.map(produce, [0, 200, 400])
    taken = list(pool.map(lambda _: [int(queue.take()) for _ in range(200)], range(3)))
    assert max(sizes) <= 5
    assert sorted(n for numbers in taken for n in numbers) == list(range(600))
    for numbers in taken:
        by_producer = sorted(numbers, key=lambda n: n // 200)
        assert by_producer == sorted(numbers)


def test_batches_larger_than_the_capacity_complete_gradually(pool):
    queue = ax.FifoQueue(2, ax.int64, ())
    put = pool.submit(queue.put_many, range_of(9))
    until_size(queue, 2)
    assert not put.done()
    assert queue.take_many(9).tolist() == range_of(9)
    assert int(put.result()) <= 2


def range_of(count):
    return list(range(count))


def test_after_close_the_rest_can_be_taken_and_nothing_put():
    queue = ax.FifoQueue(5, ax.int64)
    queue.put([1, 2])
    queue.close()
    with pytest.raises(CancelledError):
        queue.put(3)
    assert queue.take().tolist() == [1, 2]
    with pytest.raises(OutOfRangeError):
        queue.take()


def test_a_put_that_was_waiting_at_close_completes(pool):
    queue = ax.FifoQueue(1, ax.int64, ())
    put = pool.submit(queue.put_many, range_of(3))
    until_size(queue, 1)
    queue.close()
    assert [int(queue.take()) for _ in range(3)] == range_of(3)
    assert int(put.result()) <= 1


def test_a_waiting_batch_that_close_leaves_short_gives_its_elements_back(pool):
    queue = ax.FifoQueue(2, ax.int64, ())
    batch = pool.submit(queue.take_many, 4)
    queue.put_many(range_of(3))  # More than fits, so the batch is under way.
    queue.close()
    with pytest.raises(OutOfRangeError):
        batch.result()
    assert queue.take_many(4, up_to=True).tolist() == range_of(3)


def test_closing_a_session_cancels_blocked_calls(pool):
    with ax.Graph() as graph:
        full, empty, started = (ax.FifoQueue(1, ax.int64, (), name=name) for name in "fes")
        with graph.after(started.put(0)):
            blocked = [full.put_many([1, 2]), empty.take()]
    session = ax.Session(graph)
    runs = [pool.submit(session.run, tensor) for tensor in blocked]
    for _ in runs:
        session.take("s")
    session.close()
    assert [type(future.exception()) for future in runs] == [CancelledError] * 2


def test_a_traced_function_and_an_asynchronous_context_use_queues(pool):
    queue = ax.FifoQueue(1, ax.int64, ())
    doubled = pool.submit(ax.function(lambda: queue.take() * 2))
    with ax.Context(asynchronous=True):
        queue.put(ax.asarray(20) + 1)
    assert int(doubled.result()) == 42


def test_a_signal_interrupts_a_wait_and_a_waiting_daemon_does_not_hold_up_exit():
    program = """
import signal, threading, axletree as ax
queue = ax.FifoQueue(1, ax.int64)
threading.Thread(target=queue.take, daemon=True).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    queue.take()
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run(sys.executable, "-c", program) == "interrupted\n"
