"""Running a graph."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import axletree as ax
from axletree.errors import DeadlineExceededError, FailedPreconditionError, InvalidArgumentError


@pytest.fixture
def graph():
    with ax.Graph() as graph:
        yield graph


def test_fetches_come_in_order_and_only_what_is_needed_runs(graph):
    x, unfed = graph.placeholder((None,), ax.float32), graph.placeholder((), ax.float32, "unfed")
    counter = ax.Variable(0)
    double, bump, count = x * 2, counter.assign_add(1), counter.read()
    session = ax.Session(graph)
    results = session.run([double, count, double], [(x, [1, 2])])
    assert [result.tolist() for result in results] == [[2, 4], 0, [2, 4]]
    assert session.run(targets=[bump]) == ()
    assert int(session.run({"count": count})["count"]) == 1
    assert int(ax.Session(graph).run(count)) == 0
    with pytest.raises(InvalidArgumentError, match="placeholder 'unfed' is needed"):
        session.run(unfed + 1)


def test_any_tensor_can_be_fed_once(graph):
    two = ax.asarray(2.0)
    square = two * two
    y, session = square + two, ax.Session(graph)
    assert [float(session.run(y, feeds)) for feeds in ([], [(two, 3)], [(square, 3)])] == [6, 12, 5]
    with pytest.raises(InvalidArgumentError, match="twice"):
        session.run(y, [(two, 1), (two, 2)])
    with pytest.raises(InvalidArgumentError, match=r"has shape \[2\], expected \[\]"):
        session.run(y, [(two, [1, 2])])


def test_a_traced_run_has_statistics_for_each_device_and_the_same_results(graph):
    x = ax.asarray(2.0)
    with ax.device("/cpu:1"), graph.named('a "name"\\\n'):
        y = x * x
    session, metadata = ax.Session(graph), ax.RunMetadata()
    assert float(session.run(y, metadata=metadata)) == float(session.run(y)) == 4
    ran = {name: [(s.node, s.op) for s in stats] for name, stats in metadata.stats().items()}
    first, second = (device.name for device in session.list_devices())
    assert ran == {first: [("constant", "constant")], second: [('a "name"\\\n', "multiply")]}
    events = json.loads(metadata.chrome_trace())["traceEvents"]
    assert all(event["ts"] >= 0 <= event["dur"] for event in events if event["ph"] == "X")
    with pytest.raises(InvalidArgumentError, match="not empty"):
        session.run(y, metadata=metadata)


@pytest.mark.parametrize(("of_session", "of_run"), [(0.02, None), (None, 0.02), (1e9, 0)])
def test_a_time_limit_ends_a_blocked_run(graph, of_session, of_run):
    taken = ax.FifoQueue(1, ax.int64, name="numbers").take()
    with ax.Session(graph, time_limit=of_session) as session:
        with pytest.raises(DeadlineExceededError):
            session.run(taken, time_limit=of_run)
        # Had the take gone on waiting, it would get this.
        session.put("numbers", 5, time_limit=60)
        assert int(session.take("numbers", time_limit=60)) == 5


def test_concurrent_runs(graph):
    x, counter = graph.placeholder((), ax.int64), ax.Variable(0)
    y, bump, session = x * x, counter.assign_add(1), ax.Session(graph)

    def work(n):
        return {int(session.run(y, [(x, n)], targets=[bump])) for _ in range(1000)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [{0}, {1}, {4}, {9}]
    assert int(session.run(counter.read())) == 4000


def test_a_session_keeps_its_graph_and_sees_it_grow():
    graph = ax.Graph()
    session = ax.Session(graph)
    with graph:
        y = ax.asarray(1) + 1
        with ax.device("/device:CPU:9"):
            lost = -y
    del graph
    assert int(session.run(y)) == 2
    with pytest.raises(InvalidArgumentError, match="unknown device '/device:CPU:9'"):
        session.run(lost)
    session.close()
    with pytest.raises(FailedPreconditionError, match="closed"):
        session.run(y)


def test_training_in_a_graph(graph):
    weight = ax.Variable(0.0)
    with ax.GradientTape() as tape:
        loss = (weight - 3) ** 2
    updates = ax.optimizers.SGD([weight], 0.25).apply(tape.gradient(loss, [weight]))
    session = ax.Session(graph)
    assert [float(session.run(loss, targets=updates)) for _ in range(3)] == [9, 2.25, 0.5625]
