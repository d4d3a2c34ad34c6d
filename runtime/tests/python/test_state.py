"""What variables, queues and long runs keep to when something else happens meanwhile."""

import contextlib
import os
import signal
import sys
import threading

import numpy as np
import pytest
from programs import run, until

import axletree as ax
from axletree.errors import DeadlineExceededError


@pytest.mark.parametrize("wrap", [ax.asarray, lambda array: ax.reshape(ax.asarray(array), -1)])
def test_state_keeps_the_value_that_it_was_given(wrap):
    buffer, queue = np.ones(2), ax.FifoQueue(2, ax.float64)
    variables = ax.Variable(ax.zeros(2)), ax.Variable(ax.zeros(2))
    queue.put(wrap(buffer))
    variables[0].assign(wrap(buffer))
    ax.function(variables[1].assign)(wrap(buffer))
    with ax.Graph() as graph:
        ax.FifoQueue(1, ax.float64, name="q")
    session = ax.Session(graph)
    session.put("q", wrap(buffer))
    buffer[:] = 9
    assert [x.tolist() for x in (queue.take(), session.take("q"), *variables)] == [[1, 1]] * 4


def test_a_batch_that_times_out_overfills_nothing_and_loses_nothing():
    queue = ax.FifoQueue(2, ax.int64, ())
    putter = threading.Thread(target=queue.put_many, args=([0, 1, 2, 3],))
    putter.start()
    until(lambda: queue.size() == 2)
    while putter.is_alive():
        with pytest.raises(DeadlineExceededError):
            queue.take_many(5, time_limit=0.05)
        assert queue.size() <= 2
    with pytest.raises(DeadlineExceededError):
        queue.put(4, time_limit=0.01)
    assert [queue.take().item() for _ in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "call",
    ["ax.function(endless)(ax.asarray(0))", "session.run(in_graph)"],
)
def test_ctrl_c_ends_a_long_run(call):
    program = f"""
import os, signal, threading, axletree as ax
endless = lambda x: ax.while_loop(lambda x: x >= 0, lambda x: x * 1, x)
with ax.Graph() as graph:
    in_graph = endless(ax.asarray(0))
session = ax.Session(graph)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run(sys.executable, "-c", program) == "interrupted\n"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_uses_what_other_threads_were_using():
    ones, done = ax.ones(200_000), threading.Event()
    variable, queue = ax.Variable(ones), ax.FifoQueue(1, ax.int64)

    def update():
        while not done.is_set():
            variable.assign_add(ones)

    threads = [threading.Thread(target=update), threading.Thread(target=queue.take)]
    for thread in threads:
        thread.start()
    statuses = []
    for _ in range(10):
        if (child := os.fork()) == 0:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            with contextlib.suppress(BaseException):
                queue.put(7)
                os._exit(int(queue.take() != 7) + int(ax.std(variable.assign_add(ones)) != 0))
            os._exit(9)
        statuses.append(os.waitpid(child, 0)[1])
    done.set()
    queue.put(0)
    for thread in threads:
        thread.join()
    assert statuses == [0] * 10
